// Given that a value stands under a secret name: which part of it is the secret, if any is, and
// whether it is worth looking for elsewhere.
#pragma once

#include "decode/values/walk.h"
#include "model/rules/rules.h"

// A part of the value's text; empty for a literal, for what the rule does not take, and for prose
// or code that only looks like a pair.
Span credential_in(const Value *value, const Rule *rule);

// Whether the value is in a script, and `secret` is just a part of the program.
bool is_only_code(const Value *value, Span secret);

// Such as "on", "false" or "0".
bool is_setting(Span text);

// Whether it could be a PIN or a one-time code.
bool looks_like_code(Span text);

// Whether a person, and no generator, chooses what goes by this name.
bool names_password(Span name);

// False for a word, a version or a date, which also stand where they are no secret. `is_typed`: the
// client sent it as a password.
bool credential_may_echo(const Value *value, Span secret, bool is_typed);
