// Which rules a name matches. It remembers recent names, so each thread needs its own.
#pragma once

#include "model/rules/rules.h"
#include "sanitise/redact/topic.h"

typedef struct Names Names;

typedef struct {
    // The best match of each kind, or NULL. The user's come before the defaults. Only the user's
    // `keep` stands here; a default one just holds back other defaults.
    const Rule *rule[RULE_KEEP + 1];
    Topic topic;      // what it says of the values under it
    bool is_password; // a person, and no generator, chooses what goes by it

    bool needs_label;     // see labels.h
    bool needs_neighbour; // see neighbours.h
    bool ends_pointer;    // some JSON Pointer rule could end with this name
    bool names_something; // it has a rule or a topic, or ends a pointer
    bool matters;         // any of the above
    bool is_watched;
} NameMatch;

// Picks names that the caller wants to hear of, whatever the rules say.
typedef bool (*NameWatch)(Span name);

// `watch` may be NULL.
Names *names_new(NameWatch watch);
void names_free(Names *names);

// Give it every rule before the first match. `rule` must outlive it.
void names_add(Names *names, const Rule *rule);

// Valid until the next call.
const NameMatch *names_match(Names *names, Span name);

// The same for a name that stands beside a value, which a sentence is not.
const NameMatch *names_match_label(Names *names, Span label);

// A default that takes all, made to take only text: for a name that is not quite the rule's own.
// Any other rule is returned as it is. `names` owns the copy.
const Rule *names_weaken(Names *names, const Rule *rule);

bool names_have_pointers(const Names *names);

// The first `keys` or `keep` rule that is a JSON Pointer and matches; or NULL.
const Rule *names_match_pointer(const Names *names, RuleKind kind, Span pointer);

enum {
    LONGEST_FOLDED = 64
};

// The last letters and digits of `name`, in lower case, in `folded`.
Span name_fold(Span name, char folded[LONGEST_FOLDED]);
