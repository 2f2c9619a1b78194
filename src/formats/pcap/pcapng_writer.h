// TCP segments as the blocks of a pcapng file, with raw IP as its link type. No I/O.
#pragma once

#include "formats/pcap/packet.h"

enum {
    PCAPNG_PAYLOAD_MAX = 32 * 1024
};

// The section header and its one interface.
void pcapng_append_start(GString *out);

// Both peers are of one IP version, and `time_us` is since the epoch. `comment` may be absent.
void pcapng_append_segment(GString *out, const Segment *segment, Span comment);
