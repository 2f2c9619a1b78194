#include "formats/pcap/packet_file.h"

#include "core/base/error.h"
#include "formats/pcap/pcapng_format.h"
#include "formats/pcap/pcapng_reader.h"

#include <errno.h>
#include <pcap/pcap.h>
#include <unistd.h>

#define PCAP_MAGIC 0xa1b2c3d4

enum {
    FILTER_SNAP_LENGTH = 256 * 1024
};

struct PacketFile {
    pcap_t *pcap; // one of these two
    PcapngReader *pcapng;
    const char *filter;
    GHashTable *programs; // the filter, compiled for each link type and byte order
    off_t offset;         // in a pcap file, of the frame in hand
    bool damaged;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcap_t, pcap_close)

bool packet_file_has_magic(Span start) {
    // The others are for nanoseconds, and an old Linux variant.
    static const uint32_t magics[] = {PCAP_MAGIC, PCAPNG_SECTION, 0xa1b23c4d, 0xa1b2cd34};
    uint32_t magic = 0;
    memcpy(&magic, start.ptr, MIN(start.len, sizeof magic));
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++) {
        if (magic == magics[i] || magic == GUINT32_SWAP_LE_BE(magics[i]))
            return true;
    }
    return false;
}

static void free_program(void *program) {
    pcap_freecode(program);
    g_free(program);
}

// Takes over `stream`.
static pcap_t *open_stream(FILE *stream, char reason[PCAP_ERRBUF_SIZE]) {
    g_strlcpy(reason, g_strerror(errno), PCAP_ERRBUF_SIZE);
    pcap_t *pcap = stream ? pcap_fopen_offline(stream, reason) : NULL;
    if (stream && !pcap)
        (void)fclose(stream);
    return pcap;
}

PacketFile *packet_file_open(int fd, const char *label, const char *filter, GError **error) {
    g_autoptr(PacketFile) file = g_new0(PacketFile, 1);
    file->filter = filter;
    file->programs = g_hash_table_new_full(NULL, NULL, NULL, free_program);
    FILE *stream = fdopen(dup(fd), "rb");
    uint32_t magic = 0;
    if (stream)
        rewind(stream);
    char reason[PCAP_ERRBUF_SIZE];
    const char *fault = NULL;
    if (stream && pread(fd, &magic, sizeof magic, 0) > 0 && magic == PCAPNG_SECTION) {
        file->pcapng = pcapng_reader_new(stream);
        fault = pcapng_reader_damage(file->pcapng, &file->offset);
    } else if (!(file->pcap = open_stream(stream, reason))) {
        fault = reason;
    }
    if (fault) {
        (void)fail_with(error, "%s has no readable pcap or pcapng header: %s", label, fault);
        return NULL;
    }
    return g_steal_pointer(&file);
}

static int64_t time_of(const struct pcap_pkthdr *header) {
    // libpcap reads a pcap file's seconds as signed, which ends in 2038.
    int64_t seconds = header->ts.tv_sec < 0 ? (uint32_t)header->ts.tv_sec : header->ts.tv_sec;
    return MIN(seconds, FRAME_LATEST_SECOND - 1) * G_USEC_PER_SEC +
           CLAMP(header->ts.tv_usec, 0, G_USEC_PER_SEC);
}

bool packet_file_next(PacketFile *file, Frame *frame) {
    if (file->pcapng)
        return pcapng_reader_next(file->pcapng, frame);
    file->offset = ftello(pcap_file(file->pcap));
    struct pcap_pkthdr *header;
    const u_char *bytes;
    int result = pcap_next_ex(file->pcap, &header, &bytes);
    file->damaged = result == PCAP_ERROR;
    if (result != 1)
        return false;
    *frame = (Frame){.link = pcap_datalink(file->pcap),
                     .bytes = {(const char *)bytes, header->caplen},
                     .wire_length = header->len,
                     .time_us = time_of(header)};
    return true;
}

const char *packet_file_damage(const PacketFile *file, off_t *offset) {
    if (file->pcapng)
        return pcapng_reader_damage(file->pcapng, offset);
    *offset = file->offset;
    return file->damaged ? pcap_geterr(file->pcap) : NULL;
}

// An empty file of that link type. pcap_open_dead would not do: for a loopback link, it compiles
// this system's number for IPv6, and a file gets those of every system, in its own byte order.
static pcap_t *open_stand_in(struct pcap_file_header *header, int link, bool swapped,
                             char *reason) {
    *header = (struct pcap_file_header){.magic = PCAP_MAGIC,
                                        .version_major = PCAP_VERSION_MAJOR,
                                        .version_minor = PCAP_VERSION_MINOR,
                                        .snaplen = FILTER_SNAP_LENGTH,
                                        .linktype = (bpf_u_int32)link};
    if (swapped)
        *header =
            (struct pcap_file_header){.magic = GUINT32_SWAP_LE_BE(header->magic),
                                      .version_major = GUINT16_SWAP_LE_BE(header->version_major),
                                      .version_minor = GUINT16_SWAP_LE_BE(header->version_minor),
                                      .snaplen = GUINT32_SWAP_LE_BE(header->snaplen),
                                      .linktype = GUINT32_SWAP_LE_BE(header->linktype)};
    return open_stream(fmemopen(header, sizeof *header, "rb"), reason);
}

static struct bpf_program *compile(PacketFile *file, int link, bool swapped, GError **error) {
    char reason[PCAP_ERRBUF_SIZE];
    struct pcap_file_header header;
    g_autoptr(pcap_t) stand_in = file->pcap ? NULL : open_stand_in(&header, link, swapped, reason);
    pcap_t *pcap = file->pcap ?: stand_in;
    g_autofree struct bpf_program *program = g_new0(struct bpf_program, 1);
    if (!pcap || pcap_compile(pcap, program, file->filter, 1, PCAP_NETMASK_UNKNOWN) != 0) {
        (void)fail_with(error, "--filter '%s' is not a BPF expression for %s packets: %s",
                        file->filter, packet_file_link_name(link),
                        pcap ? pcap_geterr(pcap) : reason);
        return NULL;
    }
    return g_steal_pointer(&program);
}

bool packet_file_chooses(PacketFile *file, const Frame *frame, GError **error) {
    if (!file->filter)
        return true;
    bool swapped = file->pcapng && pcapng_reader_is_swapped(file->pcapng);
    void *key = GINT_TO_POINTER(frame->link * 2 + swapped);
    struct bpf_program *program = g_hash_table_lookup(file->programs, key);
    if (!program && (program = compile(file, frame->link, swapped, error)))
        g_hash_table_insert(file->programs, key, program);
    struct pcap_pkthdr header = {.caplen = (bpf_u_int32)frame->bytes.len,
                                 .len = (bpf_u_int32)frame->wire_length};
    return program && pcap_offline_filter(program, &header, (const u_char *)frame->bytes.ptr);
}

const char *packet_file_link_name(int link) {
    return pcap_datalink_val_to_description_or_dlt(link);
}

void packet_file_free(PacketFile *file) {
    if (file->pcap)
        pcap_close(file->pcap);
    g_clear_pointer(&file->pcapng, pcapng_reader_free);
    g_hash_table_unref(file->programs);
    g_free(file);
}
