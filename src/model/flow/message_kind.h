// What a message of a stream is about, in a word that is the same in every run: "chat" for both
// {"type":"chat"} and 42["chat"]. It is to a message what an operation is to a request.
#pragma once

#include "core/message/transaction.h"
#include "decode/document/message.h"

// Failing such a name, it is the prefix, an object's first keys, or the message's type. The result
// lives in `arena` or in the message.
Span message_kind(Arena *arena, const StreamMessage *message, MessageDocument document);

// The same, for a caller that has no other use for the document.
Span message_kind_of(Arena *arena, const StreamMessage *message);
