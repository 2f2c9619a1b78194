// The wrong passwords and tokens that `explore` sends. They are nobody's secret, so redaction
// leaves them: a saved recording then shows what is wrong with it, and needs nothing from
// secrets.env.
#pragma once

#include "core/base/arena.h"

// It may go on with any number of x, and with whatever is no ASCII letter or digit.
#define MADE_UP_PASSWORD "ofcap-made-up"

enum {
    SHORTEST_MADE_UP_TOKEN = 10 // letters and digits
};

// A token with the length, the punctuation and the vendor's prefix of `token`, if that is long
// enough to be known again; else MADE_UP_PASSWORD.
Span made_up_token(Arena *arena, Span token);

bool is_made_up(Span text);
