// TCP segments to the events of a capture. No I/O.
//
// Segments wait in a queue of bounded size, and leave it in the order in which they came. As one
// leaves, whatever must precede it is passed on first: the earlier bytes of its stream, and the
// bytes of the other stream that it acknowledges. Any of those that the queue lacks are a gap.
// So there are no timers, and requests keep their order across connections.
#pragma once

#include "formats/pcap/packet.h"
#include "formats/pcap/tcp_output.h"

typedef struct Reassembly Reassembly;

enum {
    REASSEMBLY_WINDOW = 64 * 1024 * 1024
};

// `window` is the memory, in bytes, that waiting segments may take.
Reassembly *reassembly_new(size_t window, ReassemblySink sink, void *context);

// The payload is copied.
void reassembly_add(Reassembly *reassembly, const Segment *segment);

// Passes on all that still waits. Nothing may be added afterwards.
ReassemblyTotals reassembly_finish(Reassembly *reassembly);

void reassembly_free(Reassembly *reassembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reassembly, reassembly_free)
