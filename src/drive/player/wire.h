// One TCP connection to a host: what is written and read goes into the replay's capture and through
// the HTTP parser. It knows nothing of steps.
#pragma once

#include "decode/http1/connection.h"
#include "wire/capture/writer.h"
#include "wire/net/address.h"

#include <uv.h>

// What the wires of one run share.
typedef struct {
    uv_loop_t *loop;
    Address *address;
    CaptureWriter *capture;
    int64_t start_us; // on the monotonic clock
    uint64_t events;
} Wires;

typedef struct Wire {
    HttpConnection *http;
    uint64_t queued; // bytes, in all
    uint64_t written;
    uint64_t received;
    bool ended; // by the host
    bool was_reset;
    // Private:
    Wires *wires;
    int fd;
    uv_poll_t poll;
    bool awaits_room;
    GString *out;
    size_t out_start;
    uint64_t connection;
    void (*changed)(void *context);
    void *context;
} Wire;

// Takes over `fd`. `changed` is called from the loop after anything was read or written.
Wire *wire_open(Wires *wires, int fd, void (*changed)(void *context), void *context);

// The bytes are copied, and go out with the next flush.
void wire_queue(Wire *wire, Span bytes);
void wire_flush(Wire *wire);

// The offset from which the host has certainly read nothing.
uint64_t wire_unheard_from(const Wire *wire);

// It is freed later, by the loop.
void wire_close(Wire *wire);

int64_t wires_now_us(const Wires *wires);
