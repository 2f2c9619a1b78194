#include "formats/pcap/pcapng_view.h"

#include "core/base/span.h"
#include "formats/pcap/pcapng_format.h"

#include <pcap/dlt.h>

enum {
    // Every block has its type, its length and one more word; an interface then has its snap
    // length.
    LENGTH_AT = 4,
    BODY_AT = 8,
    SNAP_LENGTH_AT = 12,
    HEAD_SIZE = 16
};

struct PcapngView {
    FILE *file;
    bool big_endian;
    GArray *links; // of the section's interfaces
    int link;
    // The block in hand:
    off_t offset;
    size_t length;
    size_t served;
    unsigned char head[HEAD_SIZE];
    size_t head_len;
};

static uint32_t number_at(const PcapngView *view, size_t at, size_t size) {
    uint32_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | view->head[at + (view->big_endian ? i : size - 1 - i)];
    return number;
}

static void disguise_interface(PcapngView *view) {
    int link = (int)number_at(view, BODY_AT, 2);
    link = link == PCAPNG_LINK_RAW ? DLT_RAW : link;
    g_array_append_val(view->links, link);
    memset(view->head + BODY_AT, 0, HEAD_SIZE - BODY_AT); // a snap length of 0 is no limit
    view->head[BODY_AT + view->big_endian] = PCAPNG_LINK_ETHERNET;
}

static void note_packet(PcapngView *view, uint32_t interface) {
    view->link = interface < view->links->len ? g_array_index(view->links, int, interface) : -1;
}

static void read_head(PcapngView *view, size_t until) {
    view->head_len += fread(view->head + view->head_len, 1, until - view->head_len, view->file);
}

// A block that is cut or malformed is served as it is, for libpcap to name the fault.
static void begin_block(PcapngView *view) {
    view->offset += (off_t)view->length;
    view->served = view->head_len = 0;
    memset(view->head, 0, sizeof view->head);
    read_head(view, SNAP_LENGTH_AT);
    uint32_t type = number_at(view, 0, 4);
    if (type == PCAPNG_SECTION) {
        view->big_endian ^= number_at(view, BODY_AT, 4) != PCAPNG_BYTE_ORDER_MAGIC;
        g_array_set_size(view->links, 0);
    }
    view->length = MAX(number_at(view, LENGTH_AT, 4), view->head_len);
    if (type == PCAPNG_INTERFACE && view->length >= HEAD_SIZE) {
        read_head(view, HEAD_SIZE);
        disguise_interface(view);
    } else if (type == PCAPNG_PACKET || type == PCAPNG_OLD_PACKET) {
        note_packet(view, number_at(view, BODY_AT, type == PCAPNG_PACKET ? 4 : 2));
    } else if (type == PCAPNG_SIMPLE_PACKET) {
        note_packet(view, 0);
    }
}

// Never goes past the end of a block, so stdio's buffer cannot run ahead of libpcap.
static ssize_t serve(void *cookie, char *bytes, size_t size) {
    PcapngView *view = cookie;
    if (view->served == view->length)
        begin_block(view);
    size = MIN(size, view->length - view->served);
    size_t count = 0;
    if (view->served < view->head_len) {
        count = MIN(size, view->head_len - view->served);
        memcpy(bytes, view->head + view->served, count);
    }
    count += fread(bytes + count, 1, size - count, view->file);
    view->served += count;
    return ferror(view->file) ? -1 : (ssize_t)count;
}

static int close_view(void *cookie) {
    g_autofree PcapngView *view = cookie;
    g_array_unref(view->links);
    return fclose(view->file);
}

FILE *pcapng_view_open(FILE *file, PcapngView **view) {
    *view = g_new(PcapngView, 1);
    **view = (PcapngView){.file = file, .links = g_array_new(FALSE, FALSE, sizeof(int))};
    FILE *shown =
        fopencookie(*view, "rb", (cookie_io_functions_t){.read = serve, .close = close_view});
    if (!shown)
        close_view(g_steal_pointer(view));
    return shown;
}

int pcapng_view_link(const PcapngView *view) {
    return view->link;
}

off_t pcapng_view_block_offset(const PcapngView *view) {
    return view->offset;
}
