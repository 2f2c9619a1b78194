#include "formats/pcap/fragments.h"

#include "formats/pcap/packet.h"

enum {
    UNIT = 8, // every fragment but the last is a multiple of it
    LARGEST_PACKET = UINT16_MAX,
    // A sender uses its ids again, so a packet is forgotten after this long, or this many
    // fragments.
    LIFETIME_US = 30 * G_USEC_PER_SEC,
    LIFETIME_FRAGMENTS = 1024
};

// It stays once it is whole, since `tcpdump -i any` may show each fragment twice.
typedef struct {
    FragmentKey key;
    Span key_bytes;
    int64_t time_us;
    uint64_t serial;
    GString *head; // of the first fragment, once that has come
    Fragment first;
    int link;
    GString *bytes;
    size_t length; // 0 until the last fragment has come
    GByteArray *has_unit;
    size_t unit_count;
    uint64_t unused;
    bool is_whole;
} Datagram;

struct Fragments {
    GHashTable *by_key;
    GQueue datagrams; // oldest first; it owns them
    uint64_t serial;
    uint64_t unused;
    GString *frame;
};

Fragments *fragments_new(void) {
    Fragments *fragments = g_new0(Fragments, 1);
    fragments->by_key = span_table_new(NULL, NULL);
    fragments->frame = g_string_new(NULL);
    return fragments;
}

static void datagram_free(void *data) {
    Datagram *datagram = data;
    g_string_free(datagram->head, TRUE);
    g_string_free(datagram->bytes, TRUE);
    g_byte_array_unref(datagram->has_unit);
    g_free(datagram);
}

static void forget_old(Fragments *fragments) {
    for (Datagram *oldest; (oldest = g_queue_peek_head(&fragments->datagrams)) &&
                           fragments->serial - oldest->serial > LIFETIME_FRAGMENTS;) {
        if (g_hash_table_lookup(fragments->by_key, &oldest->key_bytes) == oldest)
            g_hash_table_remove(fragments->by_key, &oldest->key_bytes);
        datagram_free(g_queue_pop_head(&fragments->datagrams));
    }
}

static bool has_unit(const Datagram *datagram, size_t unit) {
    return unit < datagram->has_unit->len && datagram->has_unit->data[unit];
}

static bool agrees(const Datagram *datagram, const Fragment *fragment) {
    size_t end = fragment->offset + fragment->length;
    if (fragment->is_last ? datagram->bytes->len > end || (datagram->length ?: end) != end
                          : datagram->length && end > datagram->length)
        return false;
    for (size_t i = 0; i < fragment->bytes.len; i++) {
        size_t at = fragment->offset + i;
        if (has_unit(datagram, at / UNIT) &&
            span_at(span_of_buffer(datagram->bytes), at) != fragment->bytes.ptr[i])
            return false;
    }
    return true;
}

static Datagram *find_datagram(Fragments *fragments, const Fragment *fragment, int64_t time_us) {
    Datagram *datagram = g_hash_table_lookup(
        fragments->by_key, &(Span){(const char *)&fragment->key, sizeof fragment->key});
    if (datagram && ABS(time_us - datagram->time_us) <= LIFETIME_US && agrees(datagram, fragment))
        return datagram;
    datagram = g_new(Datagram, 1);
    *datagram = (Datagram){.key = fragment->key,
                           .key_bytes = {(const char *)&datagram->key, sizeof datagram->key},
                           .time_us = time_us,
                           .serial = fragments->serial,
                           .head = g_string_new(NULL),
                           .bytes = g_string_new(NULL),
                           .has_unit = g_byte_array_new()};
    g_hash_table_replace(fragments->by_key, &datagram->key_bytes, datagram);
    g_queue_push_tail(&fragments->datagrams, datagram);
    return datagram;
}

static size_t units_in(size_t length) {
    return (length + UNIT - 1) / UNIT;
}

static void keep_bytes(Datagram *datagram, const Fragment *fragment) {
    size_t end = fragment->offset + fragment->bytes.len;
    if (fragment->is_last)
        datagram->length = fragment->offset + fragment->length;
    if (datagram->bytes->len < end)
        g_string_set_size(datagram->bytes, end);
    memcpy(datagram->bytes->str + fragment->offset, fragment->bytes.ptr, fragment->bytes.len);
    size_t end_unit = end == datagram->length ? units_in(end) : end / UNIT;
    while (datagram->has_unit->len < end_unit)
        g_byte_array_append(datagram->has_unit, &(guint8){false}, 1);
    for (size_t unit = fragment->offset / UNIT; unit < end_unit; unit++) {
        datagram->unit_count += !has_unit(datagram, unit);
        datagram->has_unit->data[unit] = true;
    }
}

static void make_frame(Fragments *fragments, const Datagram *datagram, Span bytes, size_t length,
                       Frame *frame) {
    GString *made = g_string_truncate(fragments->frame, 0);
    fragment_append_whole_head(made, &datagram->first, length);
    frame->link = datagram->link;
    frame->wire_length = made->len + length;
    span_append(made, bytes);
    frame->bytes = span_of_buffer(made);
}

Joined fragments_add(Fragments *fragments, Frame *frame) {
    Fragment fragment = packet_fragment(frame->link, frame->bytes, frame->wire_length);
    fragments->serial++;
    forget_old(fragments);
    if (fragment.offset + fragment.length > LARGEST_PACKET) {
        fragments->unused++;
        return JOINED_NOTHING;
    }
    Datagram *datagram = find_datagram(fragments, &fragment, frame->time_us);
    if (datagram->is_whole)
        return JOINED_NOTHING;
    keep_bytes(datagram, &fragment);
    if (!fragment.offset) {
        span_append(g_string_truncate(datagram->head, 0), fragment.head);
        datagram->first = fragment;
        datagram->first.head = span_of_buffer(datagram->head);
        datagram->link = frame->link;
    }
    datagram->is_whole = datagram->length && datagram->unit_count == units_in(datagram->length);
    if (datagram->is_whole) {
        fragments->unused -= datagram->unused;
        make_frame(fragments, datagram, span_of_buffer(datagram->bytes), datagram->length, frame);
        return JOINED_WHOLE;
    }
    if (!fragment.offset) {
        make_frame(fragments, datagram, fragment.bytes, fragment.length, frame);
        return JOINED_START;
    }
    datagram->unused++;
    fragments->unused++;
    return JOINED_NOTHING;
}

uint64_t fragments_unused(const Fragments *fragments) {
    return fragments->unused;
}

void fragments_free(Fragments *fragments) {
    g_hash_table_unref(fragments->by_key);
    g_queue_clear_full(&fragments->datagrams, datagram_free);
    g_string_free(fragments->frame, TRUE);
    g_free(fragments);
}
