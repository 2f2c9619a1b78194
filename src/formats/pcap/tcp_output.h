// Where reassembled events go, and what is counted on the way.
#pragma once

#include "wire/capture/event.h"

// Given OPEN, DATA, GAP, FIN, RESET, CONNECT_FAILED and CLOSE, without `number`, `offset` and
// `totals`. Connections are numbered from 1 as they open. Spans last until it returns.
typedef void (*ReassemblySink)(const CaptureEvent *event, void *context);

typedef struct {
    uint64_t connections;
    uint64_t joined_late; // connections that began before the capture did
    uint64_t gaps;        // of known size
    uint64_t missing_bytes;
    uint64_t first_gap_connection;
    uint64_t repeats;   // segments with no new byte: retransmissions and keep-alive probes
    uint64_t conflicts; // segments that repeat a position with other bytes
} ReassemblyTotals;

// What all connections share.
typedef struct {
    ReassemblySink sink;
    void *context;
    ReassemblyTotals totals;
    size_t held; // bytes of memory that wait
} TcpOutput;
