// Packet decoding and TCP reassembly. The input's first byte is the link type, and its second sets
// the window. Each frame then has a byte for its captured length, and one for how much was cut off.
// Events must come in a connection's order, and hold no more data than the segments did.
#include "fuzz.h"

#include "formats/pcap/fragments.h"
#include "formats/pcap/reassembly.h"

typedef struct {
    GByteArray *is_open; // by connection, from 1
    size_t unspent_bytes;
} EventCheck;

static void check_event(const CaptureEvent *event, void *context) {
    EventCheck *check = context;
    if (event->type == CAPTURE_OPEN)
        g_byte_array_append(check->is_open, &(guint8){true}, 1);
    g_assert(event->connection >= 1 && event->connection <= check->is_open->len);
    g_assert(check->is_open->data[event->connection - 1]);
    if (event->type == CAPTURE_CLOSE)
        check->is_open->data[event->connection - 1] = false;
    if (event->type == CAPTURE_DATA) {
        g_assert(event->data.len <= check->unspent_bytes);
        check->unspent_bytes -= event->data.len;
        g_free(exact_copy(event->data));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // Link types past 255 are reached through the second byte's low bit.
    int link = size >= 2 ? data[0] | (data[1] & 1) << 8 : -1;
    if (!packet_link_is_known(link))
        return 0;
    g_autoptr(GByteArray) is_open = g_byte_array_new();
    EventCheck check = {.is_open = is_open};
    g_autoptr(Reassembly) reassembly = reassembly_new((size_t)data[1] * 32, check_event, &check);
    g_autoptr(Fragments) fragments = fragments_new();
    for (size_t at = 2; at + 2 + (at < size ? data[at] : 0) <= size; at += 2U + data[at]) {
        g_autofree char *bytes = exact_copy((Span){(const char *)data + at + 2, data[at]});
        Frame frame = {link, {bytes, data[at]}, data[at] + data[at + 1], (int64_t)at};
        Segment segment;
        if (packet_decode(link, frame.bytes, frame.wire_length, &segment) == PACKET_FRAGMENT)
            fragments_add(fragments, &frame);
        if (packet_decode(link, frame.bytes, frame.wire_length, &segment) != PACKET_TCP)
            continue;
        segment.time_us = (int64_t)at;
        check.unspent_bytes += segment.payload.len;
        reassembly_add(reassembly, &segment);
    }
    g_assert(reassembly_finish(reassembly).connections == is_open->len);
    return 0;
}
