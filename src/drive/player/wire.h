// One connection to a host, in clear or over TLS: what is written and read goes into the replay's
// capture and through the HTTP parser. It knows nothing of steps.
#pragma once

#include "decode/decoder/decoder.h"
#include "decode/http2/opening.h"
#include "wire/capture/writer.h"
#include "wire/net/connector.h"

#include <uv.h>

// What the wires of one run share.
typedef struct {
    uv_loop_t *loop;
    Address *address;
    CaptureWriter *capture;
    int64_t start_us; // on the monotonic clock
    uint64_t events;
    uint64_t away_ms;  // see wires_note_time_away
    char *tls_failure; // the first; the owner frees it
    size_t open_count;
    struct Wire *latest; // to have been opened; NULL once it is closed
} Wires;

typedef struct Wire {
    Decoder *decoder;
    HttpConnection *http; // the decoder's
    GString *frames;      // of HTTP/2, from the host, for whoever takes them
    uint64_t queued;      // bytes, in all
    uint64_t written;
    uint64_t received;
    bool ended; // by the host
    bool was_reset;
    // Private:
    Wires *wires;
    Transport transport;
    uv_poll_t poll;
    bool awaits_room;
    char first_bytes[HTTP2_FRAME_HEADER];
    GString *out;
    size_t out_start;
    uint64_t connection;
    void (*changed)(void *context);
    void *context;
} Wire;

// Connects for that recorded request, whose Host is the name that TLS asks for. `protocols` is the
// ALPN list to offer, such as ALPN_HTTP2 ALPN_HTTP1; transport_protocol gives the host's choice.
Connector *wires_connect(Wires *wires, const Transaction *recorded, Span protocols,
                         ConnectorDone done, void *context);

// Puts a connection that failed in the capture, as its ConnectorDone told of it.
void wires_note_failure(Wires *wires, int cause, const char *tls_failure);

// Takes over the transport. `changed` is called from the loop after anything was read or written.
Wire *wire_open(Wires *wires, Transport transport, void (*changed)(void *context), void *context);

// From now on, this is the `changed` that is called.
void wire_pass_to(Wire *wire, void (*changed)(void *context), void *context);

// The first few that the host has sent, which tell its version of HTTP.
static inline Span wire_first_bytes(const Wire *wire) {
    return (Span){wire->first_bytes, MIN(wire->received, sizeof wire->first_bytes)};
}

// The bytes are copied, and go out with the next flush.
void wire_queue(Wire *wire, Span bytes);
void wire_flush(Wire *wire);

// For time that was spent outside the loop, during which no host could be heard. Every wait that
// has begun lasts that much longer.
void wires_note_time_away(Wires *wires, uint64_t ms);

// The clock of those waits' deadlines: the loop's, without the time away.
static inline uint64_t wires_waited_ms(const Wires *wires) {
    return uv_now(wires->loop) - wires->away_ms;
}

// If just one wire is open, and without TLS, reads it as the loop would, which saves asking whether
// there is anything to read. Returns whether there was.
bool wires_read_sole(Wires *wires);

// The offset from which the host has certainly read nothing.
uint64_t wire_unheard_from(const Wire *wire);

// It is freed later, by the loop.
void wire_close(Wire *wire);

int64_t wires_now_us(const Wires *wires);
