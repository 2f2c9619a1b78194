// One request to --upstream, on a connection of its own.
#pragma once

#include "drive/player/wire.h"

typedef struct UpstreamCall UpstreamCall;

// `bytes` is the request as HTTP/1.1, and lasts as long as the call, as does `live`. With
// `is_open`, a gRPC call's messages follow. `changed` is called later, from the loop, and may free
// the call.
UpstreamCall *upstream_call_start(Wires *wires, const Transaction *live, Span bytes, bool is_open,
                                  void (*changed)(void *context), void *context);
void upstream_call_free(UpstreamCall *call);

// Frames of gRPC or of a WebSocket. `is_last` ends a gRPC call's request.
void upstream_call_send(UpstreamCall *call, Span frames, bool is_last);

// Valid until the loop runs again.
typedef struct {
    const Transaction *transaction; // NULL until the response's head has ended
    Span content;                   // so far, and as it travels
    bool has_ended;                 // whole or not
    const char *failure;            // why there is no head and will be none; else NULL
} UpstreamAnswer;

UpstreamAnswer upstream_call_answer(UpstreamCall *call);
