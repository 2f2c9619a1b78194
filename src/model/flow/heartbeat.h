// Tells the messages that come with time from those that come because of what a client did.
#pragma once

#include "core/message/transaction.h"

// Whether it opens or polls a session of Engine.IO, which socket.io runs on. It may be NULL.
bool request_is_engine_io(const Message *request);

// Whether it says so itself: a ping frame, {"type":"heartbeat"}, or Engine.IO's 2.
bool looks_like_heartbeat(const Transaction *transaction, const StreamMessage *message, Span kind);

// What the protocol requires in answer to a heartbeat; its body is absent if nothing is known to
// be.
StreamMessage heartbeat_answer(const Transaction *transaction, const StreamMessage *heartbeat);

// Equal for the messages of one series: the kind, and the wording if that is only a type.
Span message_series(Arena *arena, const StreamMessage *message, Span kind);

// Sets the `recurrence` of each recorded message. `actions_us` is sorted, and holds the time since
// the epoch of each request and each client's message in the recording.
void heartbeats_mark(Transaction *transaction, const GArray *actions_us);
