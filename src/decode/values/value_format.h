// The form that a generated value has, which can be told and compared without keeping the value.
#pragma once

#include "core/base/span.h"

// From the narrowest to the widest: a value has the first that it fits.
typedef enum {
    VALUE_FORMAT_NONE,
    VALUE_FORMAT_UUID,
    VALUE_FORMAT_JWT,
    VALUE_FORMAT_BCRYPT,
    VALUE_FORMAT_CRYPT, // another password hash that names its method, such as $argon2id$...
    VALUE_FORMAT_DIGITS,
    VALUE_FORMAT_HEX,
    VALUE_FORMAT_BASE64, // of either alphabet, padded or not
    VALUE_FORMAT_COUNT
} ValueFormat;

// Words and short values have none, even if their letters are those of hex or base64.
ValueFormat value_format_of(Span text);

// Whether a generator of that format could have made `text`. Random hex may be all digits by
// chance, so test a new value with this, and not by comparing value_format_of.
bool value_fits_format(Span text, ValueFormat format);

// "uuid", "jwt", "bcrypt", "crypt", "digits", "hex" or "base64"; NULL for none.
const char *value_format_name(ValueFormat format);

// VALUE_FORMAT_NONE for a name that is absent or unknown.
ValueFormat value_format_named(Span name);

static inline const char *value_format(Span text) {
    return value_format_name(value_format_of(text));
}

// The length of the JWT or the password hash that `text` starts with, or 0.
size_t jwt_length(Span text);
size_t password_hash_length(Span text);
