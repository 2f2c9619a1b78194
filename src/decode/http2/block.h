// A header block, through HPACK. Every block must be read, wanted or not, since each may change the
// table that the next one refers to.
#pragma once

#include "decode/http2/fields.h"
#include "decode/http2/state.h"

// Adds the fields of a fragment, up to `room` bytes in all. False if HPACK cannot decode it.
bool block_feed(Http2Block *block, Span fragment, bool is_last, size_t room);

// What its fields would take in a transaction.
size_t block_size(const Http2Block *block);

// Its fields in order, pseudo-headers too, copied into the transaction.
BlockFields block_fields(const Http2Block *block, Transaction *transaction);

// Forgets the fields, and keeps the table.
void block_reset(Http2Block *block);
void block_clear(Http2Block *block);
