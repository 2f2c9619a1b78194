// Between a URL, as other tools hold a request, and a target with an address, as ofcap does.
#pragma once

#include "core/message/transaction.h"

// Its spans are parts of the text that was parsed, or literals.
typedef struct {
    Span scheme;    // http or https, also for a WebSocket's ws or wss
    Span authority; // without user info
    Span target;    // path and query, without a fragment; may lack its leading slash
} Url;

// False unless it is an absolute URL of those schemes, with a plain authority.
bool url_parse(Span text, Url *url);

// Appends HOST:PORT, with the scheme's port if the URL names none.
void url_append_address(GString *out, const Url *url);

// Appends `target` with each byte that can stand in neither a URL nor a request line as %XX.
void url_append_target(GString *out, Span target);

// Appends scheme://authority, with the first of `preferred`, the transaction's upstream and its
// listener that is a plain authority.
void url_append_origin(GString *out, const Transaction *transaction, Span preferred);
