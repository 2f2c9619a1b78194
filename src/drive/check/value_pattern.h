// A value with holes for what varies in it: {"id": "{{uuid}}", "made": "{{time}}", "n": 3}.
#pragma once

#include "core/base/arena.h"

enum {
    ANY_TIME = 0
};

typedef struct {
    const Span *others; // the same value in other runs
    size_t other_count;
    bool may_vary;  // in ways that those do not show, so any word that looks made up is a hole
    int64_t now_us; // a time within two days of this is a hole; or ANY_TIME
} ValueVariation;

Span value_pattern_make(Arena *arena, Span value, ValueVariation variation);

bool value_pattern_matches(Span pattern, Span value);
