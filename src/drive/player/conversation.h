// One step whose answer is a series of messages, while it is being played: it pairs the host's
// messages with the recorded ones, learns the host's values from them, answers heartbeats, and
// sends the client's. It knows nothing of framing, nor of when a message is due.
#pragma once

#include "drive/player/binder.h"
#include "drive/player/carry.h"

// What the conversations of one run share. It borrows everything.
typedef struct {
    const Carrier *carrier;
    const Binder *binder;
    bool is_exact;
    uint64_t next_client_event; // the recorded event of the next thing that a client will do
    int64_t heard_us;           // when a recorded message last came, on the wall clock
    unsigned late_count;        // messages that came after they were given up
} ConversationContext;

// The connection's side of it. Neither may call back into the conversation or the player.
typedef struct {
    void (*send)(void *context, const StreamMessage *message); // NULL if the client cannot
    void (*leave)(void *context);                              // the step must then end soon
    void *context;
    void (*end)(void *context); // the client has no more to send; NULL but in gRPC
} StreamLink;

typedef struct Conversation Conversation;

Conversation *conversation_new(ConversationContext *context, size_t position);
void conversation_free(Conversation *conversation);

// For the connection. Whether the head of the host's answer has come, and messages follow it.
bool conversation_is_accepted(const Conversation *conversation, const Transaction *so_far);

// Whether the player ends it, so that it must not time out. Otherwise the host does.
bool conversation_is_left_by_client(const Conversation *conversation);

// Lets the client send before the answer has begun, as gRPC's may.
void conversation_open(Conversation *conversation, StreamLink link);

// That link is gone, though the request may yet be sent again.
void conversation_unlink(Conversation *conversation);

// Call whenever more of an accepted answer has come. `body` is its content so far, dechunked. The
// link is used until conversation_end.
void conversation_hear(Conversation *conversation, StreamLink link, const Transaction *so_far,
                       Span body);

// For the player, as are the rest. `answer` is decompressed, or NULL. Its messages are given their
// counterparts. Returns whether the answer's head has been learnt from already.
bool conversation_end(Conversation *conversation, Transaction *answer);

// Whether the host ended it before it had said all.
bool conversation_was_broken_off(const Conversation *conversation);

bool conversation_awaits_resend(const Conversation *conversation);
bool conversation_has_begun(const Conversation *conversation);
bool conversation_is_open(const Conversation *conversation);
bool conversation_has_ended(const Conversation *conversation);

// `message` is a position among the recorded ones.
bool conversation_has_heard(const Conversation *conversation, size_t message);

// Whether something else has come that could be the message, much changed.
bool conversation_has_stand_in(const Conversation *conversation, size_t message);

// Takes the stand-in for it, if there is one. Returns whether there was.
bool conversation_stop_waiting(Conversation *conversation, size_t message);

void conversation_send(Conversation *conversation, size_t message);
void conversation_end_request(Conversation *conversation);
void conversation_leave(Conversation *conversation);
