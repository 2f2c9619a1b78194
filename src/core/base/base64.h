// Base64 as traffic has it. GLib's decoder knows one alphabet, and drops bytes without the padding.
#pragma once

#include "core/base/span.h"

// The text may be of either alphabet and need not be padded. Bytes outside the alphabet, such as
// line breaks, are passed over.
void base64_decode_append(GString *out, Span text);

// The same as a new string.
GString *base64_decode(Span text);

// In the alphabet for URLs, with padding; for g_free.
char *base64url_encode(Span bytes);
