// Which recorded message each of a host's stands for. It is decided as each comes, since the next
// thing to send may depend on it. A message takes the likest free one of its kind, and of equals
// the earliest; but never the answer to another call.
#pragma once

#include "core/message/transaction.h"
#include "model/flow/bindings.h"

typedef struct MessageMatcher MessageMatcher;

// It borrows both. The recorded messages have their recurrence.
MessageMatcher *message_matcher_new(const Transaction *recorded, const Bindings *bindings);
void message_matcher_free(MessageMatcher *matcher);

// Sets the `counterpart` and the `recurrence` of a message from the host. Recorded messages are due
// if their event is before `next_client_event`: the client has done all that came before them.
void message_matcher_place(MessageMatcher *matcher, StreamMessage *message,
                           uint64_t next_client_event);

bool message_matcher_has(const MessageMatcher *matcher, size_t position);

// The recorded message has been paired by other means.
void message_matcher_take(MessageMatcher *matcher, size_t position);

// It is no longer waited for, so a message takes it only if it is liker than those that are.
void message_matcher_give_up(MessageMatcher *matcher, size_t position);
