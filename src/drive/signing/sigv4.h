// AWS Signature Version 4, in an Authorization header or in a presigned query.
#pragma once

#include "core/base/arena.h"
#include "core/message/message.h"

bool sigv4_is_signed(const Message *request);

// Moves the request's date to now and signs it again, with the access key, region, service and
// signed headers that it names. The old signature may be a placeholder; those may not. Call it
// last, after digests_update. `content` is the body as sent.
//
// False, with nothing changed, if it cannot: a part is missing or redacted, or each chunk of the
// body has a signature. Otherwise only the header values or query that change are assigned, with
// bytes in `arena`. The caller owns the list of headers.
bool sigv4_sign(Arena *arena, Message *edited, Span content, Span secret_key, int64_t now_us);
