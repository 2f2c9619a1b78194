// A path or a parent that speaks of tokens, keys or secrets is evidence about the values under it,
// whatever their own names are.
#pragma once

#include "decode/values/walk.h"

// From the weakest evidence to the strongest.
typedef enum {
    TOPIC_NONE,
    TOPIC_LOGIN,
    TOPIC_KEYS, // also the keys of any table or store
    TOPIC_TOKENS,
    TOPIC_SECRETS,
    TOPIC_COUNT
} Topic;

// `last_word` is the name's last but for qualifiers, such as "new".
Topic name_topic(Span name, Span last_word);

// Whether a name or a path has a word such as "totp", "2fa" or "two-factor".
bool names_second_factor(Span name);

// Whether it is a SOAP call's <arg1> or the like, after the first, and could be a password.
bool is_nameless_argument(const Value *value);

// Whether the value's name, or its list's, says that it describes something: name, type, user_id.
bool value_describes(const Value *value);

// Whether a scalar under this topic is a secret. `is_only`: its request writes no other value.
bool topic_takes(Topic topic, const Value *value, bool is_only);

// Whether it is what the message is about, and no detail deep inside JSON.
bool value_is_near_top(const Value *value);

// Whether a request's body holds at most one value that does not describe.
bool writes_one_value(const Field *body);
