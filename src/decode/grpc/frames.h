// gRPC's messages in a body: each has a byte of flags and four of length before it. In gRPC-Web the
// last frame holds the trailers, and the body may be in base64. No I/O.
#pragma once

#include "core/message/transaction.h"

enum {
    GRPC_MESSAGE_LIMIT = 1000000 // in one call
};

// Adds to the transaction each message of `content` that is whole, from the offset `at` on, and
// returns where the next one starts. Call it again as the content grows. A compressed message stays
// so until transaction_decompress.
size_t grpc_read_messages(Transaction *transaction, StreamMessage model, Span content, size_t at);

// Empties the side's body, of which `at` bytes have been read as messages, and notes what is left
// over. A body that does not even start like a message stays.
void grpc_end_messages(Transaction *transaction, Sender from, size_t at);

// Both of those, for each side that is gRPC and still has a body.
void grpc_split_bodies(Transaction *transaction);

void grpc_append_frame(GString *out, Span body, bool is_compressed);

// Whether the client's messages took turns with anything else, so that its request cannot go out
// whole.
bool grpc_request_is_streamed(const Transaction *transaction);

// Whether one of the client's messages is withheld.
bool grpc_request_is_withheld(const Transaction *transaction);

// Whether it is gRPC-Web in its text form.
bool grpc_is_in_base64(const Message *message);

// `frames` as the body of `head`, in `arena`: in base64 if its type says so.
Span grpc_body_of_frames(Arena *arena, const Message *head, Span frames);

// For what knows nothing of messages: makes them the bodies again, uncompressed. One that is
// withheld withholds its body.
void grpc_join_bodies(Transaction *transaction);
