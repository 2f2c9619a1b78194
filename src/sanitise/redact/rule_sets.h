// The [redact] rules that apply to one request. Each thread needs its own.
#pragma once

#include "decode/values/name_filter.h"
#include "sanitise/redact/names.h"

typedef struct {
    unsigned number; // from 0, which is the set without any scoped rule
    Names *names;
    bool has_pointers;
    NameFilter filter;
    const Rule *formats[FORMAT_COUNT];
    unsigned wanted_formats; // a bit for each of those
    GPtrArray *keeps;        // the user's `keep` rules
} RuleSet;

typedef struct RuleSets RuleSets;

// `rules` must outlive it.
RuleSets *rule_sets_new(const Rules *rules, NameWatch watch);
void rule_sets_free(RuleSets *sets);

// `sets` owns it. `request` may be NULL.
RuleSet *rule_set_for(RuleSets *sets, const Message *request);
