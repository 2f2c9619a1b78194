// One message of a stream as a document.
//
//   close   an object of "code" and "reason"
// event   a list of it alone, as an event stream is read
//   gRPC    as in protobuf.h
//   other   as a body without a type. JSON may stand behind a short prefix, as in socket.io's
//           42["chat","hi"], and before SignalR's record separator
#pragma once

#include "core/message/transaction.h"
#include "decode/document/document.h"

typedef struct {
    Span prefix; // empty if there is none
    Node *root;  // NULL if the message is withheld
} MessageDocument;

MessageDocument message_parse(Arena *arena, const StreamMessage *message, size_t limit);

// The same, with the names that the transaction's method gives to a gRPC message's fields. The
// message is one of the transaction's, or stands for one.
MessageDocument message_parse_in(Arena *arena, const Transaction *transaction,
                                 const StreamMessage *message, size_t limit);
