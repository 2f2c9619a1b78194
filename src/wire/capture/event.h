// What a capture holds: events on numbered connections. docs/capture-format.md is the reference.
#pragma once

#include "core/base/span.h"

// The numbers are the file format's.
typedef enum {
    CAPTURE_OPEN = 1,           // `endpoints`
    CAPTURE_DATA = 2,           // `data`, which begins at `offset` of the stream `direction`
    CAPTURE_FIN = 3,            // the stream `direction` ended after `offset` bytes; `is_tls_cut`
    CAPTURE_RESET = 4,          // the sender of `direction` reset, after `offset` bytes
    CAPTURE_CONNECT_FAILED = 5, // `data` is the reason
    CAPTURE_GAP = 6,            // `missing` bytes of `direction`, from `offset` on, were not seen
    CAPTURE_CLOSE = 7,          // a connection's last event, which says nothing of why; `totals`
    CAPTURE_NOTE = 8,           // an anomaly (`kind`, `data`) of the latest message of `direction`
    CAPTURE_END = 9,            // the capture's last event; no connection
    CAPTURE_TLS_FAILED = 10,    // with the sender of `direction`; `data` is the reason
    // Made by the reader, and never stored: events are missing here, of unknown connections. It
    // has no connection, and the number and time of the event before it.
    CAPTURE_LOSS = 256
} CaptureEventType;

// Named by the sender. Usable as an index.
typedef enum {
    CAPTURE_FROM_CLIENT = 0,
    CAPTURE_FROM_SERVER = 1
} CaptureDirection;

// After a gap of unknown size, offsets go on as if nothing were missing.
#define CAPTURE_MISSING_UNKNOWN UINT64_MAX

// Addresses are HOST:PORT or [IPV6]:PORT. What is not known is absent.
typedef struct {
    Span client;
    Span listen;
    Span upstream;
    Span scheme;          // that the client spoke
    Span upstream_scheme; // absent unless it is another
    bool exact;           // the bytes came off a wire, and were not rebuilt
} CaptureEndpoints;

// An event owns nothing. Where events were lost, a connection may lack its OPEN or its CLOSE, and
// an `offset` or a total may lie beyond the bytes seen so far: the difference is what was lost.
typedef struct {
    CaptureEventType type;
    CaptureDirection direction;
    uint64_t number;     // from 1, through all parts; loss leaves the others' numbers alone
    uint64_t connection; // from 1
    int64_t time_us;     // since the capture's start, and never negative
    uint64_t offset;
    Span data;
    Span kind;
    uint64_t missing;
    bool is_tls_cut;    // no close_notify came before the FIN
    uint64_t totals[2]; // each stream's final offset, by direction
    CaptureEndpoints endpoints;
} CaptureEvent;

static inline CaptureDirection capture_opposite(CaptureDirection direction) {
    return direction == CAPTURE_FROM_CLIENT ? CAPTURE_FROM_SERVER : CAPTURE_FROM_CLIENT;
}
