// The digests of its own body that a client puts in a request's headers.
#pragma once

#include "core/base/arena.h"
#include "core/message/message.h"

// Wherever a header holds an MD5, SHA-1, SHA-256 or SHA-512 of `recorded_content`, in hex or
// base64, it gets that of `content`; likewise a CRC32 in a header that is named for it. Both are
// bodies as sent, after any compression. A digest that was wrong stays wrong. A placeholder in a
// standard header, such as Content-MD5, gets the digest that the header calls for.
//
// Only values that change are assigned, with bytes in `arena`. The caller owns the list of headers.
void digests_update(Arena *arena, Message *edited, Span recorded_content, Span content);

// Whether a placeholder in that header is filled so.
bool digest_header_is_standard(Span name);
