#include "formats/pcap/packet.h"

#include <arpa/inet.h>
#include <pcap/dlt.h>

enum {
    ETHER_IPV4 = 0x0800,
    ETHER_IPV6 = 0x86dd,
    ETHER_VLAN = 0x8100,
    ETHER_VLAN_OUTER = 0x88a8,
    ETHER_VLAN_OUTER_OLD = 0x9100,
    VLAN_TAG_SIZE = 4,
    IPV4_HEADER_SIZE = 20,
    IPV6_HEADER_SIZE = 40,
    IPV6_EXTENSION_MIN = 8,
    IPV4_MORE_FRAGMENTS = 0x2000,
    IPV4_FRAGMENT_OFFSET = 0x1fff,
    IPV6_MORE_FRAGMENTS = 0x0001,
    IPV6_FRAGMENT_OFFSET = 0xfff8,
    TCP_HEADER_SIZE = 20,
    TCP_FLAGS_END = 14,
    NO_ETHER_TYPE = -1
};

typedef struct {
    int link;
    int type_at; // where its header holds an EtherType
    size_t size;
} LinkHeader;

// A loopback header's family numbers differ between systems, so IP's own version is used instead.
static const LinkHeader link_headers[] = {
    {DLT_EN10MB, 12, 14},         {DLT_LINUX_SLL, 14, 16},      {DLT_LINUX_SLL2, 0, 20},
    {DLT_NULL, NO_ETHER_TYPE, 4}, {DLT_LOOP, NO_ETHER_TYPE, 4}, {DLT_RAW, NO_ETHER_TYPE, 0},
    {DLT_IPV4, NO_ETHER_TYPE, 0}, {DLT_IPV6, NO_ETHER_TYPE, 0}};

// What is left of a packet. Reading past the captured bytes gives zeros.
typedef struct {
    Span bytes;
    size_t length; // on the wire; at least bytes.len
    const char *frame;
    Fragment *fragment; // set with PACKET_FRAGMENT
} Rest;

static unsigned byte_at(const Rest *rest, size_t at) {
    return (unsigned char)span_at(rest->bytes, at);
}

static unsigned number16_at(const Rest *rest, size_t at) {
    return byte_at(rest, at) << 8 | byte_at(rest, at + 1);
}

static uint32_t number32_at(const Rest *rest, size_t at) {
    return number16_at(rest, at) << 16 | number16_at(rest, at + 2);
}

// Each step gives PACKET_TCP for as long as the packet may still be that.
static PacketKind need(const Rest *rest, size_t size) {
    return size > rest->length      ? PACKET_MALFORMED
           : size > rest->bytes.len ? PACKET_CUT
                                    : PACKET_TCP;
}

static PacketKind skip(Rest *rest, size_t size) {
    if (size > rest->length)
        return PACKET_MALFORMED;
    rest->bytes = span_from(rest->bytes, MIN(size, rest->bytes.len));
    rest->length -= size;
    return PACKET_TCP;
}

// Drops the link's padding. Segmentation offload leaves IP's length at 0.
static void limit_to(Rest *rest, size_t length) {
    if (!length)
        return;
    rest->length = length;
    rest->bytes.len = MIN(rest->bytes.len, length);
}

static const LinkHeader *find_link(int link) {
    for (size_t i = 0; i < G_N_ELEMENTS(link_headers); i++) {
        if (link_headers[i].link == link)
            return &link_headers[i];
    }
    return NULL;
}

bool packet_link_is_known(int link) {
    return find_link(link) != NULL;
}

static PacketKind take_link(Rest *rest, const LinkHeader *header) {
    size_t size = header->size;
    unsigned type = ETHER_IPV4;
    if (header->type_at != NO_ETHER_TYPE)
        type = number16_at(rest, (size_t)header->type_at);
    while (type == ETHER_VLAN || type == ETHER_VLAN_OUTER || type == ETHER_VLAN_OUTER_OLD) {
        type = number16_at(rest, size + 2);
        size += VLAN_TAG_SIZE;
    }
    PacketKind kind = need(rest, size + 1);
    if (kind != PACKET_TCP)
        return kind;
    return type == ETHER_IPV4 || type == ETHER_IPV6 ? skip(rest, size) : PACKET_NOT_IP;
}

static void take_addresses(const Rest *rest, size_t at, size_t size, Segment *segment) {
    memcpy(segment->from.address, rest->bytes.ptr + at, size);
    memcpy(segment->to.address, rest->bytes.ptr + at + size, size);
    segment->from.ip_version = segment->to.ip_version = size == 4 ? 4 : 6;
}

static size_t position_of(const Rest *rest) {
    return (size_t)(rest->bytes.ptr - rest->frame);
}

// `rest` stands at the fragment's own bytes, and `found` has what its headers say.
static PacketKind take_fragment(const Rest *rest, const Segment *segment, Fragment found) {
    found.key.from = segment->from;
    found.key.to = segment->to;
    found.head.ptr = rest->frame;
    found.bytes = rest->bytes;
    found.length = rest->length;
    *rest->fragment = found;
    return PACKET_FRAGMENT;
}

static PacketKind take_ipv4(Rest *rest, Segment *segment) {
    limit_to(rest, number16_at(rest, 2));
    PacketKind kind = need(rest, IPV4_HEADER_SIZE);
    if (kind != PACKET_TCP)
        return kind;
    if (byte_at(rest, 9) != IPPROTO_TCP)
        return PACKET_NOT_TCP;
    take_addresses(rest, 12, 4, segment);
    size_t size = (byte_at(rest, 0) & 0xf) * 4;
    if (size < IPV4_HEADER_SIZE)
        return PACKET_MALFORMED;
    unsigned place = number16_at(rest, 6);
    if (!(place & (IPV4_MORE_FRAGMENTS | IPV4_FRAGMENT_OFFSET)))
        return skip(rest, size);
    if ((kind = need(rest, size)) != PACKET_TCP)
        return kind;
    Fragment found = {.key.id = number16_at(rest, 4),
                      .head.len = position_of(rest) + size,
                      .ip_at = position_of(rest),
                      .offset = (size_t)(place & IPV4_FRAGMENT_OFFSET) * 8,
                      .is_last = !(place & IPV4_MORE_FRAGMENTS)};
    skip(rest, size);
    return take_fragment(rest, segment, found);
}

// The size of the extension header of this type that `rest` begins with; 0 if it is none.
static size_t ipv6_extension_size(const Rest *rest, unsigned type) {
    switch (type) {
    case IPPROTO_HOPOPTS:
    case IPPROTO_ROUTING:
    case IPPROTO_DSTOPTS:
        return (byte_at(rest, 1) + 1) * 8;
    case IPPROTO_AH:
        return (byte_at(rest, 1) + 2) * 4;
    case IPPROTO_FRAGMENT:
        return IPV6_EXTENSION_MIN;
    default:
        return 0;
    }
}

// `rest` stands at the fragment header.
static PacketKind take_ipv6_fragment(Rest *rest, const Segment *segment, size_t ip_at,
                                     size_t type_at) {
    unsigned place = number16_at(rest, 2);
    Fragment found = {.key.id = number32_at(rest, 4),
                      .head.len = position_of(rest),
                      .ip_at = ip_at,
                      .type_at = type_at,
                      .protocol = (uint8_t)byte_at(rest, 0),
                      .offset = place & IPV6_FRAGMENT_OFFSET,
                      .is_last = !(place & IPV6_MORE_FRAGMENTS)};
    if (found.protocol != IPPROTO_TCP && !ipv6_extension_size(rest, found.protocol))
        return PACKET_NOT_TCP;
    skip(rest, IPV6_EXTENSION_MIN);
    return take_fragment(rest, segment, found);
}

static PacketKind take_ipv6(Rest *rest, Segment *segment) {
    PacketKind kind = need(rest, IPV6_HEADER_SIZE);
    if (kind != PACKET_TCP)
        return kind;
    take_addresses(rest, 8, 16, segment);
    size_t ip_at = position_of(rest);
    size_t type_at = ip_at + 6;
    unsigned type = byte_at(rest, 6);
    size_t length = number16_at(rest, 4);
    skip(rest, IPV6_HEADER_SIZE);
    limit_to(rest, length);
    for (size_t size; (size = ipv6_extension_size(rest, type));) {
        if ((kind = need(rest, size)) != PACKET_TCP)
            return kind;
        if (type == IPPROTO_FRAGMENT &&
            number16_at(rest, 2) & (IPV6_FRAGMENT_OFFSET | IPV6_MORE_FRAGMENTS))
            return take_ipv6_fragment(rest, segment, ip_at, type_at);
        type_at = position_of(rest);
        type = byte_at(rest, 0);
        skip(rest, size);
    }
    return type == IPPROTO_TCP ? PACKET_TCP : PACKET_NOT_TCP;
}

static PacketKind take_ip(Rest *rest, Segment *segment) {
    unsigned version = byte_at(rest, 0) >> 4;
    return version == 4   ? take_ipv4(rest, segment)
           : version == 6 ? take_ipv6(rest, segment)
                          : PACKET_NOT_IP;
}

static PacketKind take_tcp(Rest *rest, Segment *segment) {
    PacketKind kind = need(rest, TCP_FLAGS_END);
    if (kind != PACKET_TCP)
        return kind;
    segment->from.port = (uint16_t)number16_at(rest, 0);
    segment->to.port = (uint16_t)number16_at(rest, 2);
    segment->seq = number32_at(rest, 4);
    segment->ack = number32_at(rest, 8);
    segment->flags = (uint8_t)byte_at(rest, 13);
    size_t size = (byte_at(rest, 12) >> 4) * 4;
    if (size < TCP_HEADER_SIZE || skip(rest, size) != PACKET_TCP)
        return PACKET_MALFORMED;
    segment->payload = rest->bytes;
    segment->length = rest->length;
    return PACKET_TCP;
}

static PacketKind decode(int link, Span frame, size_t wire_length, Segment *segment,
                         Fragment *fragment) {
    const LinkHeader *header = find_link(link);
    if (!header)
        return PACKET_NOT_IP;
    *segment = (Segment){0};
    Rest rest = {.bytes = frame,
                 .length = MAX(wire_length, frame.len),
                 .frame = frame.ptr,
                 .fragment = fragment};
    PacketKind kind = take_link(&rest, header);
    if (kind == PACKET_TCP)
        kind = take_ip(&rest, segment);
    return kind == PACKET_TCP ? take_tcp(&rest, segment) : kind;
}

PacketKind packet_decode(int link, Span frame, size_t wire_length, Segment *segment) {
    Fragment unused;
    return decode(link, frame, wire_length, segment, &unused);
}

Fragment packet_fragment(int link, Span frame, size_t wire_length) {
    Segment unused;
    Fragment fragment = {0};
    PacketKind kind = decode(link, frame, wire_length, &unused, &fragment);
    g_assert(kind == PACKET_FRAGMENT);
    return fragment;
}

// A length that does not fit is 0, as after segmentation offload.
static void put_number16(char *at, size_t number) {
    uint16_t big_endian = htons(number > UINT16_MAX ? 0 : (uint16_t)number);
    memcpy(at, &big_endian, sizeof big_endian);
}

void fragment_append_whole_head(GString *out, const Fragment *first, size_t length) {
    span_append(out, first->head);
    char *head = out->str + out->len - first->head.len;
    size_t ip_length = first->head.len - first->ip_at + length;
    if (first->key.from.ip_version == 4) {
        put_number16(head + first->ip_at + 2, ip_length);
        put_number16(head + first->ip_at + 6, 0);
    } else {
        put_number16(head + first->ip_at + 4, ip_length - IPV6_HEADER_SIZE);
        head[first->type_at] = (char)first->protocol;
    }
}

void peer_append(GString *out, const Peer *peer) {
    char text[INET6_ADDRSTRLEN];
    inet_ntop(peer->ip_version == 4 ? AF_INET : AF_INET6, peer->address, text, sizeof text);
    g_string_append_printf(out, peer->ip_version == 4 ? "%s:%u" : "[%s]:%u", text, peer->port);
}

bool peer_parse(Span text, Peer *peer) {
    const char *colon = text.len ? memrchr(text.ptr, ':', text.len) : NULL;
    if (!colon)
        return false;
    Span host = span_slice(text, 0, (size_t)(colon - text.ptr));
    uint64_t port;
    if (!span_to_uint64(span_from(text, host.len + 1), &port) || port > UINT16_MAX)
        return false;
    bool bracketed = span_at(host, 0) == '[';
    host = span_slice(host, bracketed, span_until(host, 0, "%]"));
    g_autofree char *name = g_strndup(host.ptr, host.len);
    Peer parsed = {.port = (uint16_t)port, .ip_version = bracketed ? 6 : 4};
    if (inet_pton(bracketed ? AF_INET6 : AF_INET, name, parsed.address) != 1)
        return false;
    *peer = parsed;
    return true;
}
