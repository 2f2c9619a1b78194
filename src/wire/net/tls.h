// One TLS session on a non-blocking socket, which stays the caller's. tls_client.h and tls_server.h
// make them. Nothing that can be read is ever kept back, so polling the socket is enough, with one
// exception: tls_end_is_waiting.
#pragma once

#include "core/base/span.h"

#include <sys/types.h>

typedef struct Tls Tls;

enum {
    TLS_RECORD_MAX = 16 * 1024,
    TLS_RECEIVE_ROOM_MIN = 2 * TLS_RECORD_MAX
};

typedef enum {
    HANDSHAKE_DONE,
    HANDSHAKE_WAITS,  // for bytes, and for room too if tls_unsent says so
    HANDSHAKE_PAUSED, // a listener has the client's hello, and awaits tls_server_answer
    HANDSHAKE_FAILED
} HandshakeState;

HandshakeState tls_handshake(Tls *tls);

// The protocol that ALPN agreed on, such as "h2"; empty if none.
Span tls_protocol(const Tls *tls);

// As recv, with at least TLS_RECEIVE_ROOM_MIN of room. It gives 0 both after close_notify and after
// a cut, which is a FIN without one, and EPROTO if the session has failed.
ssize_t tls_receive(Tls *tls, char *place, size_t room);

// Whether the stream ended or failed right after the bytes that were last received.
bool tls_end_is_waiting(const Tls *tls);
bool tls_was_notified(const Tls *tls);

// As send. What it takes may be left unsent, and then it takes no more until that is flushed.
ssize_t tls_send(Tls *tls, Span bytes);
size_t tls_unsent(const Tls *tls);
// Returns 0 or an errno value.
int tls_flush(Tls *tls);

// While it is, tls_send takes nothing, and what is awaited is the peer's bytes.
bool tls_is_renegotiating(const Tls *tls);

// Sends FIN after all that was taken, with close_notify before it if `notifies`. Receiving goes on.
// Returns 0 or an errno value.
int tls_end(Tls *tls, bool notifies);

// How many of the last bytes that were taken lie wholly in the last `tail` bytes of ciphertext,
// sent or not. It may say too few.
size_t tls_taken_within(const Tls *tls, size_t tail);

void tls_free(Tls *tls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tls, tls_free)
