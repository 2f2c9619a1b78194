// Addresses in a value, which change with the port that the server or the client listens on.
#pragma once

#include "core/message/transaction.h"

// A text around its first URL's scheme and authority.
typedef struct {
    Span before;
    Span authority; // absent if it has no URL
    Span after;
} SplitUrl;

SplitUrl url_split(Span text);

// Whether the authority is the one that the request was sent to, or either side of its recorder.
bool address_is_of_server(const Transaction *transaction, Span authority);

// Such as 127.0.0.1:49152, where a client waits for a redirect.
bool address_is_local(Span authority);

// `text` with `to` for each URL's authority that is `from`, in `arena`; its very bytes if none is.
Span addresses_replace(Arena *arena, Span text, Span from, Span to);
