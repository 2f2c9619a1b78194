// Requests played to a host as HTTP/1, one after another. It connects when there is something to
// send, and again if the host has closed. A request that the host may have acted on is never sent
// twice.
#pragma once

#include "drive/player/conversation.h"
#include "drive/player/wire.h"
#include "model/flow/run.h"

typedef struct {
    Arena arena; // for `bytes`
    size_t position;
    Transaction *recorded;
    bool is_sanitised; // `recorded` is also what the answer is compared with
    Span bytes;
    uint64_t offset;            // on the wire
    int64_t added_us;           // the caller's
    unsigned handovers;         // that brought the run no further
    Conversation *conversation; // the player's; NULL for a plain answer
    bool is_streamed; // its bytes are only the head of a gRPC call, whose messages follow in their
                      // turns
    GString *said;    // those so far, in their frames; NULL until it has been sent
    bool has_said_all;
    uint64_t shorter_ms; // a timeout of its own, for the answer; or 0
} PendingRequest;

static inline uint64_t pending_timeout_ms(const PendingRequest *pending, uint64_t usual_ms) {
    return MIN(pending->shorter_ms ?: usual_ms, usual_ms);
}

static inline void pending_free(PendingRequest *pending) {
    arena_clear(&pending->arena);
    transaction_free(pending->recorded);
    if (pending->said)
        g_string_free(pending->said, TRUE);
    g_free(pending);
}

enum {
    MOST_HANDOVERS = 4 // of one request
};

// Takes over requests that the host has certainly not acted on, to play them in another way. With
// them may come a wire that has spoken nothing, or one that the first of them has upgraded.
typedef struct {
    void (*take)(void *context, GQueue *requests, Wire *wire);
    void *context;
} Handover;

// For what is left over once a connection has taken its share, which may happen any number of
// times. Leaves the queue empty.
static inline void hand_over_rest(Handover handover, GQueue *requests, Wire *wire) {
    GQueue taken = *requests;
    g_queue_init(requests);
    handover.take(handover.context, &taken, wire);
}

// The same after an attempt that failed, of which a request has only so many.
static inline void hand_over(Handover handover, GQueue *requests, Wire *wire) {
    for (GList *node = requests->head; node; node = node->next)
        ((PendingRequest *)node->data)->handovers++;
    hand_over_rest(handover, requests, wire);
}

// Whether the host speaks a version of HTTP.
typedef enum {
    SUPPORT_UNKNOWN,
    SUPPORT_YES,
    SUPPORT_NO
} Support;

// What the channels of one run share. The hooks must not call back into a channel, but for
// `settled`.
typedef struct {
    Wires wires;
    uint64_t timeout_ms;
    void *context;
    // Each time that more has come of an answer that has a head and has not ended.
    void (*begun)(void *context, const PendingRequest *pending, const Transaction *so_far,
                  Span body);
    // `transaction` is the callee's, and NULL if nothing was sent. It may take
    // `pending->recorded` too. `cause` is an errno value, with ENDING_UNREACHABLE.
    void (*ended)(void *context, PendingRequest *pending, Transaction *transaction, Ending ending,
                  int cause);
    void (*overran)(void *context, size_t position, uint64_t surplus);
    void (*settled)(void *context); // last in each turn of the loop that did anything
    bool was_reached;
    Support http1;
    Support http2;
    uint64_t reuses;
    uint64_t closes_after; // the number of answers after which the host last closed unannounced
} Channels;

// Tells the `ended` hook, and frees the request.
void channels_end(Channels *all, PendingRequest *pending, Transaction *transaction, Ending ending,
                  int cause);

// The same for each request of the queue, which is left empty.
void channels_end_unreachable(Channels *all, GQueue *unsent, int cause);

typedef struct Channel Channel;

Channel *channel_new(Channels *all, Handover handover);

// For a new channel. It takes over the wire, which has spoken nothing.
void channel_adopt(Channel *channel, Wire *wire);

// Takes over the request, which is from g_new, and its transaction. It goes out with the next
// flush, or once connected.
void channel_add(Channel *channel, PendingRequest *pending);
void channel_flush(Channel *channel);

// Whether all that was added has gone out, so that what is sent next comes after it.
bool channel_is_clear(const Channel *channel);

// Whether all that was added has ended.
bool channel_is_idle(const Channel *channel);

// Nothing more will be added. The channel frees itself once its requests have ended.
void channel_release(Channel *channel);
