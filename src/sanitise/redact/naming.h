// Which rule a value falls under by its name, its JSON Pointer, or a name that stands beside it.
#pragma once

#include "sanitise/redact/rule_sets.h"

typedef struct {
    RuleSet *set;
    GHashTable *met; // rules that have met their name, though they replaced nothing
    GString *scratch;
} Namer;

typedef struct {
    const Rule *rule; // or NULL
    Topic topic;      // of the values under it
    bool is_kept;
    bool is_password;
    bool calls_login; // it holds the arguments of an RPC method that logs in
} Naming;

Naming name_value(Namer *namer, const Value *value);

// Whether `keep` names the value, something that it stands in, or, for want of a name, its field.
bool value_is_kept(Namer *namer, const Value *value);

// Of the request's path, or of the page or action that its query picks.
Topic request_topic(Names *names, const Message *request);

// The user's rule before a default, so that it is seen to fire; a sure one before a guess. Either
// may be NULL.
const Rule *stronger_rule(const Rule *first, const Rule *second);
