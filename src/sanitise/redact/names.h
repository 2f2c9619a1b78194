// Which rules a name matches. It remembers recent names, so each thread needs its own.
#pragma once

#include "model/rules/rules.h"

typedef struct Names Names;

typedef struct {
    // The first match of each kind, or NULL. The user's come before the defaults. Only the user's
    // `keep` stands here; a default one just holds back other defaults.
    const Rule *rule[RULE_KEEP + 1];
    bool ends_pointer; // some JSON Pointer rule could end with this name
    bool matters;      // any of the above
} NameMatch;

Names *names_new(const Rules *rules);
void names_free(Names *names);

// Valid until the next call.
const NameMatch *names_match(Names *names, Span name);

bool names_have_pointers(const Names *names);

// The first `keys` or `keep` rule that is a JSON Pointer and matches; or NULL.
const Rule *names_match_pointer(const Names *names, RuleKind kind, Span pointer);

enum {
    LONGEST_FOLDED = 64
};

// The last letters and digits of `name`, in lower case, in `folded`.
Span name_fold(Span name, char folded[LONGEST_FOLDED]);
