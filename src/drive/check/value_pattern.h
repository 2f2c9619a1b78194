// A value with holes for what varies in it: {"id": "{{uuid}}", "made": "{{now}}", "n": 3}.
#pragma once

#include "core/base/arena.h"
#include "model/flow/run.h"

enum {
    ANY_TIME = 0
};

typedef struct {
    const Span *others; // the same value in other runs
    size_t other_count;
    Span words;     // that are known to vary, each followed by a line feed
    bool may_vary;  // in other ways, so any word that looks made up is a hole
    int64_t now_us; // a time within two days of this is a hole; or ANY_TIME
} ValueVariation;

// `value` with {{port}} and {{state}} for the host's own. Those are no holes: they match
// themselves.
Span value_without_host(Arena *arena, Span value, const HostFacts *host);

Span value_pattern_make(Arena *arena, Span value, ValueVariation variation);

bool value_pattern_matches(Span pattern, Span value);
