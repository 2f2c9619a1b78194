// One captured frame to the TCP segment in it. No I/O. Checksums are not checked: a capture made
// on the sending host holds packets before the network card has filled them in.
#pragma once

#include "core/base/span.h"

// Without padding, so that it can be compared and hashed as bytes.
typedef struct {
    uint8_t address[16]; // an IPv4 address fills the first four
    uint16_t port;
    uint16_t ip_version;
} Peer;

enum {
    TCP_FLAG_FIN = 0x01,
    TCP_FLAG_SYN = 0x02,
    TCP_FLAG_RST = 0x04,
    TCP_FLAG_PSH = 0x08,
    TCP_FLAG_ACK = 0x10
};

typedef struct {
    Peer from;
    Peer to;
    uint32_t seq;
    uint32_t ack;
    uint8_t flags;
    Span payload;  // as much as was captured; a part of the frame
    size_t length; // of the payload on the wire
    int64_t time_us;
} Segment;

typedef enum {
    PACKET_TCP,
    PACKET_NOT_IP,
    PACKET_NOT_TCP,
    PACKET_FRAGMENT, // of an IP packet
    PACKET_CUT,      // within its headers
    PACKET_MALFORMED,
    PACKET_KIND_COUNT
} PacketKind;

// `link` is one of libpcap's DLT_ numbers.
bool packet_link_is_known(int link);

// `wire_length` is the frame's size before the snap length cut it. With PACKET_TCP, all of
// `segment` is set but its time.
PacketKind packet_decode(int link, Span frame, size_t wire_length, Segment *segment);

// The same for all fragments of one packet. Without padding, like Peer.
typedef struct {
    Peer from;
    Peer to;
    uint32_t id;
} FragmentKey;

// Its spans are parts of the frame.
typedef struct {
    FragmentKey key;
    Span head;        // the link's header and IP's, up to IPv6's fragment header
    size_t ip_at;     // in `head`
    size_t type_at;   // in `head`: the byte that announces IPv6's fragment header
    uint8_t protocol; // what that header announces
    size_t offset;
    bool is_last;
    Span bytes;    // as much as was captured
    size_t length; // on the wire
} Fragment;

// Of a frame that decodes as PACKET_FRAGMENT.
Fragment packet_fragment(int link, Span frame, size_t wire_length);

// Appends the head that a packet of `length` bytes would have had, had it not been split.
void fragment_append_whole_head(GString *out, const Fragment *first, size_t length);

// Appends 127.0.0.1:80 or [::1]:80.
void peer_append(GString *out, const Peer *peer);

// The reverse. False for anything else, such as a host name.
bool peer_parse(Span text, Peer *peer);
