// Bytes as JSON strings.
#pragma once

#include "core/json/escape.h"

// These two append the quotes too, and take an absent span for an empty one.

// Each byte becomes the code point of the same number.
void json_quote_latin1(GString *out, Span bytes, JsonEscaping escaping);

// Bytes that are not UTF-8 are taken for Latin-1.
void json_quote_text(GString *out, Span bytes, JsonEscaping escaping);

// For a string that is written in pieces, without quotes. Each piece holds whole characters.
void json_escape_utf8(GString *out, Span piece, JsonEscaping escaping);

// The same for a piece that is known to be ASCII, which spares a look at it.
void json_escape_ascii(GString *out, Span piece, JsonEscaping escaping);
