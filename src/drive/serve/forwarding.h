// Asks --upstream first, and passes its answer on unless it declines.
#pragma once

#include "core/message/status.h"
#include "drive/serve/link.h"
#include "drive/serve/server.h"
#include "drive/serve/upstream_call.h"

// The owner sets the first group, and zeroes the rest.
typedef struct {
    MockServer *server;
    ClientLink link;
    Transaction *live; // whose messages grow as they come, and whose arena it may use
    ServedClient *client;
    const ServedStep *step; // that the request matches; may be NULL
    bool is_only_similar;
    bool takes_turns;

    UpstreamCall *call;
    int status;          // once the upstream has answered
    const char *failure; // why it did not, in the live transaction's arena
    bool has_sent_head;
    size_t content_passed;
    size_t messages_passed;
    size_t messages_sent;
} Forwarding;

typedef enum {
    FORWARDING_GOES_ON,
    FORWARDING_ENDED,   // the client has all that it will get
    FORWARDING_DECLINED // the client has nothing yet
} ForwardingState;

// Call forwarding_run from `changed`, and whenever the client has sent more.
void forwarding_start(Forwarding *forwarding, void (*changed)(void *context), void *context);
ForwardingState forwarding_run(Forwarding *forwarding);
void forwarding_stop(Forwarding *forwarding);

static inline bool forwarding_has_succeeded(const Forwarding *forwarding) {
    return status_as_http(forwarding->status) < 400;
}
