// The messages of one answer, by the recorded messages that they stand for, with their locations.
//
//   messages.3.body /text        in a WebSocket's or a gRPC call's message
//   response.body line 7         in an event, which is a part of the body
//   messages.3 message(chat)     the message itself: whether it comes, and in which order
//   messages message(chat)       one that stands for no recorded message
#pragma once

#include "core/message/transaction.h"
#include "decode/document/message.h"
#include "model/flow/location.h"

#define NO_MESSAGE SIZE_MAX

// All of it lives in its arena.
typedef struct {
    Arena *arena;
    const Transaction *transaction;
    size_t limit;
    size_t *positions;   // for each recorded message, that of its counterpart here, or NO_MESSAGE
    const Node **events; // of an event stream, in the tree of its whole body; else NULL
    Location body;
    size_t tail; // from this position on, no message but a close has a counterpart
} MessageView;

// Whether its step is compared message by message. `recorded` is as the script keeps it.
bool is_conversation(const Transaction *recorded);

// Whether those messages are its body, which is then not compared as a whole.
bool body_is_conversation(const Transaction *recorded);

// `transaction` may be NULL, and then has no message.
MessageView *message_view_new(Arena *arena, const Transaction *transaction,
                              const Transaction *recorded, size_t limit);

// Whether it is a server's, and no heartbeat.
static inline bool message_is_compared(const StreamMessage *message) {
    return message->from == SENDER_SERVER && message->recurrence != RECURRENCE_HEARTBEAT;
}

// The root is NULL if it is withheld, or if `position` is NO_MESSAGE.
MessageDocument message_view_parse(const MessageView *view, size_t position);

// `recorded` is a position among the recorded messages, or NO_MESSAGE.
const Location *location_of_message(Arena *arena, size_t recorded, const StreamMessage *message);
const Location *message_view_locate(const MessageView *view, size_t recorded, const Node *root);

// What stands before a message's JSON, as a value beside the message itself.
const Node *prefix_node(Arena *arena, Span prefix);
const Location *location_of_prefix(Arena *arena, const Location *message, const Node *prefix);

// Whether it does not end by itself, so that a client must leave it.
bool conversation_is_endless(const Transaction *recorded);

// Whether the recorded client may have left before the server had said all.
bool was_left_in_mid_flow(const Transaction *recorded);

// Whether the recorded message came after the client's close, and so only just made it.
bool message_raced_close(const Transaction *recorded, size_t position);

// Whether the host ended, with no close message, a conversation in which the recorded client was
// the one to leave, after listening for a while.
bool was_dropped_by_host(const Transaction *recorded, const Transaction *answer);
const Location *location_of_ending(void);
