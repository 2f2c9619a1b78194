// Guesses about ids, from how a value looks.
#pragma once

#include "core/base/span.h"

enum {
    SHORTEST_POSSIBLE_ID = 4 // for text_could_be_id
};

// Made by a program, as ord_8f3k2a is; no programmer would call a field that.
bool text_looks_generated(Span text);

// Could well be an id if a response issued it: it has digits, and is not a version or a name with
// a number, such as v3, fifa14 or 2fa.
bool text_could_be_id(Span text);

// v3, v1beta1 or 1.2.
bool text_is_version(Span text);

// Letters, and then one or two digits or a year, as in fifa14.
bool text_is_numbered_name(Span text);

// As in 2024-01-05.
bool text_is_date(Span text);

// False only if no part of the text looks generated. It is much quicker than looking at each.
bool text_may_hold_generated(Span text);
