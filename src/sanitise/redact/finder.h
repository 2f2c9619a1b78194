// Finds the secrets that stand by their name or in their place. Each thread needs its own.
#pragma once

#include "decode/values/walk.h"
#include "model/rules/rules.h"

typedef struct Finder Finder;

typedef struct {
    const Value *value;
    Span secret; // a part of the value's text; never empty
    const Rule *rule;
    bool may_echo; // false for a cookie that may be a mere setting
} Find;

typedef void (*FindVisitor)(const Find *find, void *context);

// Rules that no file gives.
extern const Rule COOKIE_RULE, URL_PASSWORD_RULE, DIGEST_RULE, ECHO_RULE;

// `rules` must outlive it.
Finder *finder_new(const Rules *rules);
void finder_free(Finder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finder, finder_free)

// One find may lie inside another. Returns false if the
// field holds JSON that is nested past the limit.
bool finder_search(Finder *finder, const Field *field, FindVisitor visit, void *context);

// Whether `keep` names the value, or something that it stands in.
bool finder_keeps(Finder *finder, const Value *value);

// Whether this rule has met its name without replacing anything: it is a `keep`, or a JSON Pointer
// took the value first.
bool finder_has_met(const Finder *finder, const Rule *rule);
