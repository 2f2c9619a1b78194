// How an answer reaches its client, whichever version of HTTP that speaks.
#pragma once

#include "core/base/arena.h"
#include "core/message/message.h"

// Each is given `stream`. All but `flush` only queue, so none of them ends the exchange.
typedef struct {
    // With FRAMING_LENGTH, `body_len` bytes follow; with FRAMING_NONE, none; else any number. After
    // a 101 they are the WebSocket's frames.
    void (*send_head)(void *stream, const Message *head);
    void (*send_data)(void *stream, Span bytes);
    void (*finish)(void *stream, const Headers *trailers);
    void (*abort)(void *stream);
    // For whoever queued from a timer or another socket. The exchange may be gone afterwards.
    void (*flush)(void *stream);
} LinkMethods;

typedef struct {
    const LinkMethods *methods;
    void *stream;
} ClientLink;

static inline void link_send_head(ClientLink link, const Message *head) {
    link.methods->send_head(link.stream, head);
}

static inline void link_send_data(ClientLink link, Span bytes) {
    link.methods->send_data(link.stream, bytes);
}

static inline void link_finish(ClientLink link, const Headers *trailers) {
    link.methods->finish(link.stream, trailers ?: &(Headers){0});
}

static inline void link_abort(ClientLink link) {
    link.methods->abort(link.stream);
}

// An answer of ofcap's own: the text with that status, or to a gRPC call with `grpc_status`.
void link_send_text(ClientLink link, const Message *request, int status, int grpc_status,
                    Span text);

// Ends a gRPC call whose head has been sent. In gRPC-Web, trailers are a frame of the body.
void link_finish_call(ClientLink link, const Message *head, const Headers *trailers);

// The trailers of a gRPC call that fails, in `arena`.
Headers call_failure(Arena *arena, int grpc_status, Span text);
