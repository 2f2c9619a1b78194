// What the recorded server said of itself and its connection, and `serve` must say otherwise.
#pragma once

#include "core/message/transaction.h"

// What the client calls this server: its Host, if that is a host and a port and nothing else.
Span own_address(const Transaction *live);

// Edits the list in place. A coding goes if the client does not take it, or `is_streamed`.
void own_headers_adapt(Arena *arena, Headers *headers, const Transaction *live, bool is_tls,
                       bool is_streamed);

// Whether it can be written as one field in any version of HTTP.
bool header_is_sound(Header header);

// That, and it is not about the connection or the framing, which are for the link to write.
bool header_is_passed_on(const Message *head, Header header);
