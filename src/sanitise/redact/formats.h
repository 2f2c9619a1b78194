// Values that give themselves away by how they look: JWTs, private keys, API keys, Basic
// credentials, password hashes, e-mail addresses and random words.
#pragma once

#include "decode/values/walk.h"
#include "model/rules/rules.h"

// `found` is a part of the text of `value`, the innermost value that holds it. In free text, that
// is a nameless mention of the whole field.
typedef void (*FormatVisitor)(const Value *value, Span found, Format format, void *context);

// Those that are secrets whatever the rules say.
#define SECRET_FORMATS ((1U << FORMAT_EMAIL) - 1)

// Such as "a JWT".
const char *format_description(Format format);

// `wanted` has bit 1 << format for each format to look for.
void formats_search(const Field *field, unsigned wanted, FormatVisitor visit, void *context);

// The first such value in `text`, other than a random word; or absent.
Span formats_find(Span text, unsigned wanted, Format *format);

// Decodes the base64 of Basic credentials to "user:password", for g_free. NULL if it is not that.
char *basic_credentials(Span encoded);
