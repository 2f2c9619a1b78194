// The client's half of HTTP/2 on a wire: nghttp2 writes its frames, and keeps flow control,
// SETTINGS and PING. What the host answers is read by the wire's decoder, as from any capture.
#pragma once

#include "drive/player/wire.h"

typedef struct Http2Session Http2Session;

// A request on its way. Its owner keeps it in place until the stream is closed or cancelled.
typedef struct {
    uint32_t id;
    const Message *request; // as translate_to_http2 gives it
    size_t sent;            // of its body
    size_t allowed;         // how much of the body may go so far; SIZE_MAX for all, and the end
    bool was_refused;       // the host has said that it did not act on it
} Http2Request;

// `upgraded` is the HTTP/1.1 request that has become stream 1, or NULL.
Http2Session *http2_session_new(Wire *wire, const Message *upgraded);
void http2_session_free(Http2Session *session);

// Takes in what the wire has received, and sends what there is to send. False once the session is
// over, by the host's GOAWAY or by its fault.
bool http2_session_run(Http2Session *session);

// Whether the host's SETTINGS have come.
bool http2_session_is_open(const Http2Session *session);

// Whether it would take another request, beside that many.
bool http2_session_has_room(const Http2Session *session, size_t open);

// These go out with the next run. Submitting sets the id.
void http2_session_submit(Http2Session *session, Http2Request *outgoing);
void http2_session_allow(Http2Session *session, Http2Request *outgoing, size_t allowed);
void http2_session_cancel(Http2Session *session, uint32_t id);
void http2_session_go_away(Http2Session *session);

// The id of a stream that the host has promised, once; else 0.
uint32_t http2_session_take_promise(Http2Session *session);
