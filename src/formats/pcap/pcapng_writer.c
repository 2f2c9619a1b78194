#include "formats/pcap/pcapng_writer.h"

#include "formats/pcap/pcapng_format.h"

#include <netinet/in.h>

enum {
    OPTION_COMMENT = 1,
    SNAP_LENGTH = 256 * 1024,
    IPV4_HEADER_SIZE = 20,
    IPV6_HEADER_SIZE = 40,
    TCP_HEADER_SIZE = 20,
    HOP_LIMIT = 64,
    DONT_FRAGMENT = 0x4000
};

// A segment size, and the largest window scale, so that no analyser sees a full window.
#define SYN_OPTIONS SPAN("\x02\x04\x80\x00\x01\x03\x03\x0e")

static void put_little(GString *out, uint64_t number, size_t size) {
    for (size_t i = 0; i < size; i++)
        g_string_append_c(out, (char)(number >> 8 * i));
}

static void put_big(GString *out, uint64_t number, size_t size) {
    while (size--)
        g_string_append_c(out, (char)(number >> 8 * size));
}

static void pad(GString *out, size_t block) {
    put_little(out, 0, -(out->len - block) % 4);
}

static size_t begin_block(GString *out, uint32_t type) {
    size_t block = out->len;
    put_little(out, type, 4);
    put_little(out, 0, 4);
    return block;
}

// A block's length stands at both its ends.
static void end_block(GString *out, size_t block) {
    put_little(out, out->len + 4 - block, 4);
    memcpy(out->str + block + 4, out->str + out->len - 4, 4);
}

void pcapng_append_start(GString *out) {
    size_t block = begin_block(out, PCAPNG_SECTION);
    put_little(out, PCAPNG_BYTE_ORDER_MAGIC, 4);
    put_little(out, 1, 2); // version 1.0
    put_little(out, 0, 2);
    put_little(out, UINT64_MAX, 8); // the section's length is not given
    end_block(out, block);

    block = begin_block(out, PCAPNG_INTERFACE);
    put_little(out, PCAPNG_LINK_RAW, 4);
    put_little(out, SNAP_LENGTH, 4);
    end_block(out, block);
}

// Sets the checksum at `field` to cover the bytes from `start` on, and `sum` besides (RFC 1071).
static void set_checksum(GString *out, size_t start, size_t field, uint64_t sum) {
    const uint8_t *bytes = (const uint8_t *)out->str;
    // A GString ends with a NUL, which pads an odd length.
    for (size_t at = start; at < out->len; at += 2)
        sum += (unsigned)bytes[at] << 8 | bytes[at + 1];
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    out->str[field] = (char)(~sum >> 8);
    out->str[field + 1] = (char)~sum;
}

// Returns where the two addresses begin, with which the header ends.
static size_t put_ip_header(GString *out, const Segment *segment, size_t tcp_size) {
    size_t start = out->len;
    bool is_v4 = segment->from.ip_version == 4;
    if (is_v4) {
        put_big(out, 0x4500, 2);
        put_big(out, IPV4_HEADER_SIZE + tcp_size, 2);
        put_big(out, DONT_FRAGMENT, 4);
        put_big(out, HOP_LIMIT, 1);
        put_big(out, IPPROTO_TCP, 1);
        put_big(out, 0, 2);
    } else {
        put_big(out, 0x60000000, 4);
        put_big(out, tcp_size, 2);
        put_big(out, IPPROTO_TCP, 1);
        put_big(out, HOP_LIMIT, 1);
    }
    size_t addresses = out->len;
    span_append(out, (Span){(const char *)segment->from.address, is_v4 ? 4 : 16});
    span_append(out, (Span){(const char *)segment->to.address, is_v4 ? 4 : 16});
    if (is_v4)
        set_checksum(out, start, start + 10, 0);
    return addresses;
}

static void put_packet(GString *out, const Segment *segment, Span options, size_t tcp_size) {
    size_t addresses = put_ip_header(out, segment, tcp_size);
    put_big(out, segment->from.port, 2);
    put_big(out, segment->to.port, 2);
    put_big(out, segment->seq, 4);
    put_big(out, segment->ack, 4);
    put_big(out, (TCP_HEADER_SIZE + options.len) / 4 << 4, 1);
    put_big(out, segment->flags, 1);
    put_big(out, UINT16_MAX, 2); // the window
    size_t checksum = out->len;
    put_big(out, 0, 4);
    span_append(out, options);
    span_append(out, segment->payload);
    set_checksum(out, addresses, checksum, IPPROTO_TCP + tcp_size);
}

void pcapng_append_segment(GString *out, const Segment *segment, Span comment) {
    Span options = segment->flags & TCP_FLAG_SYN ? SYN_OPTIONS : SPAN_ABSENT;
    size_t tcp_size = TCP_HEADER_SIZE + options.len + segment->payload.len;
    size_t size = tcp_size + (segment->from.ip_version == 4 ? IPV4_HEADER_SIZE : IPV6_HEADER_SIZE);
    size_t block = begin_block(out, PCAPNG_PACKET);
    put_little(out, 0, 4); // the interface
    put_little(out, (uint64_t)segment->time_us >> 32, 4);
    put_little(out, (uint64_t)segment->time_us, 4);
    put_little(out, size, 4); // as captured, and on the wire
    put_little(out, size, 4);
    put_packet(out, segment, options, tcp_size);
    pad(out, block);
    if (comment.len) {
        comment.len = MIN(comment.len, UINT16_MAX);
        put_little(out, OPTION_COMMENT, 2);
        put_little(out, comment.len, 2);
        span_append(out, comment);
        pad(out, block);
        put_little(out, 0, 4); // the end of the options
    }
    end_block(out, block);
}
