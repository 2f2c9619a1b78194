// One client's connection and the upstream connection that stands for it. Bytes are copied both
// ways and into the event_buffer, and nothing looks at them.
//
//   a side...             the other side gets                   the capture gets
//   sends bytes           the same bytes, at once               DATA
//   sends FIN             FIN, and may go on sending            FIN
//   resets                the bytes before it, then a reset     RESET
//   sends FIN and resets  the bytes, FIN, then a reset          FIN, RESET
//   stops reading         no room to send
//   cannot be reached     a reset                               CONNECT_FAILED
//
// With TLS on a side, the bytes are the plain ones. A plain side gives and gets FIN for each end.
//
//   sends close_notify    close_notify and FIN, and may go on   FIN
//   sends only FIN        only FIN, and may go on               FIN
//   fails its handshake   an alert, or the end                  TLS_FAILED
//   fails later           the bytes before it, then a reset     TLS_FAILED, RESET
#pragma once

#include "wire/tee/event_buffer.h"
#include "wire/tee/notices.h"
#include "wire/tee/resolver.h"
#include "wire/tee/route.h"

typedef struct {
    enum {
        TLS_TROUBLE_HANDSHAKE,
        TLS_TROUBLE_SESSION,
        TLS_TROUBLE_SLOW,
        TLS_TROUBLE_UNEXPECTED // on a side that was said to be plain
    } kind;
    CaptureDirection side;
    const char *failure; // with the first two
} TlsTrouble;

// What all relays share. The owner sets the first group and zeroes the rest.
typedef struct {
    uv_loop_t *loop;
    EventBuffer *event_buffer;
    Resolver *resolver;
    void *owner;
    void (*on_dialled)(void *owner, const Address *upstream, int cause); // 0 or an errno value
    void (*on_tls_trouble)(void *owner, const Route *route, TlsTrouble trouble);
    void (*on_closed)(void *owner);

    GQueue open;
    uint64_t count;    // of all that there have been
    uint64_t bytes[2]; // by CaptureDirection
    size_t held_bytes; // read, and waiting for a slow side
} Relays;

// Takes over `fd`, a client that has just been accepted on `local`. The route outlives the relay.
void relay_start(Relays *relays, int fd, const SocketAddress *client, const SocketAddress *local,
                 const Route *route);

// The upstream's name has been looked up. If it has moved, those that have no connection yet try
// the new place.
void relays_take_answer(Relays *relays, Address *upstream);

// Whether no connection is visibly in the middle of something.
bool relays_at_rest(const Relays *relays);

// A side that is still owed bytes gets a reset, so that it cannot take what it has for the whole.
void relays_close_all(Relays *relays);
