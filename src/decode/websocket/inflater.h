// One direction's permessage-deflate: RFC 7692.
#pragma once

#include "core/base/span.h"

typedef struct Inflater Inflater;

// With `keeps_context`, a message may refer to those before it.
Inflater *inflater_new(bool keeps_context);
void inflater_free(Inflater *inflater);

// Appends the content of one whole message to `out`. Returns why it cannot, or NULL.
const char *inflater_read(Inflater *inflater, Span compressed, size_t limit, GString *out);

// A compressed message has gone unread, and with it the context.
void inflater_skip(Inflater *inflater);
