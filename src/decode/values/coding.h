// Content codings: gzip, deflate, br and zstd.
#pragma once

#include "core/message/transaction.h"

// Decompresses each body as its headers say, and keeps the original as `encoded_body`. A body that
// cannot be decoded within `limit` bytes is withheld, with an anomaly. The bodies of a gRPC call
// become its messages, which have that limit together.
void transaction_decompress(Transaction *transaction, size_t limit);

// The bytes that it would decompress, if all are in gzip or deflate just once; else 0. Other
// codings can make any amount out of a few bytes.
size_t transaction_deflated_size(const Transaction *transaction);

// The content of a compressed gRPC message that follows `head`; absent if it cannot be had.
Span grpc_decompress(Arena *arena, const Message *head, Span body, size_t limit);

// Appends a gRPC message in its frame, compressed as the grpc-encoding of `head` says.
void grpc_append_message(GString *out, const Message *head, Span body);

// As much of `encoded` as decompresses, though it is cut short; absent if it is broken.
Span message_decompress_start(Arena *arena, const Message *message, Span encoded, size_t limit);

// Whether the message's headers name any coding other than chunked and identity.
bool message_is_compressed(const Message *message);

// Of the body as it was sent, or -1 if that is not known. Unless the transaction is `exact`,
// body_len is the size of the content, and 0 also where the imported file gave none.
int64_t message_wire_size(const Message *message, bool exact);

// `content` compressed as the message's headers say, in `arena`. Absent for an unknown coding.
Span message_compress(Arena *arena, const Message *message, Span content);

// Whether they start like a gzip, zlib or zstd file.
bool bytes_are_compressed(Span bytes);

// As much of `bytes` as decompresses within `limit`, if they start like a gzip, zlib or zstd file;
// else NULL. The caller frees it. `past_limit` says that more lies beyond, by size or by nesting.
GString *decompress_by_content(Span bytes, size_t limit, bool *past_limit);
