// Finds known secrets wherever they stand: plain, under up to three layers of escaping, or broken
// over lines.
#pragma once

#include "decode/values/walk.h"
#include "sanitise/redact/secrets.h"

typedef struct {
    Secret *secret;
    Spot spot;
    Span text; // as found: the secret's value, unless line breaks stand in it. Valid during the
               // visit.
} Echo;

// A place may be given more than once, and places come in no set order.
typedef void (*EchoVisitor)(const Echo *echo, void *context);

// Whether a short secret that stands as a word at `at` of `text` counts there.
typedef bool (*ShortEchoTest)(const Secret *secret, Span text, size_t at, void *context);

typedef struct {
    const Secrets *secrets;
    ShortEchoTest takes_short; // NULL to pass short secrets over
    EchoVisitor visit;
    void *context;
} EchoSearch;

void echo_search(const EchoSearch *search, Layer *layer);

// Whether the field has a long run that is no known secret, and so may be a key, hex or base64.
bool holds_unknown_run(const Secrets *secrets, const Field *field);

// Whether any secret that is not short stands in the bytes.
bool holds_echo(const Secrets *secrets, Span bytes);
bool field_holds_echo(const Secrets *secrets, const Field *field);
