// text/event-stream: where its events end, and when each came.
#pragma once

#include "core/message/transaction.h"

// `response` may be NULL.
bool message_is_event_stream(const Message *response);

// Takes the next whole event off `rest`, with its blank line; absent if there is none. A comment
// by itself is no event.
Span event_stream_take(Span *rest);

// Whether a decoder should note its events: they can be told apart as they come.
bool event_stream_is_plain(const Message *response);

// Notes `now` for each event that has ended in `body`, which is all that has come so far.
void event_stream_note(Transaction *transaction, Span body, Moment now);

// Gives the response's events as the transaction's messages, for a replay.
void event_stream_to_messages(Transaction *transaction);

// Whether it has been given them.
static inline bool transaction_has_events(const Transaction *transaction) {
    return transaction->message_count && transaction->messages[0].type == MESSAGE_EVENT;
}
