// What the names around a value of the walk say that it is.
#pragma once

#include "decode/values/walk.h"
#include "model/flow/meaning.h"

static inline bool value_is_in_json(const Value *value) {
    return value->parent && value_is_json(value->parent) && value_is_container(value->parent);
}

// Whether to pass it over. A place is read for each value in it, so a huge one would cost its size
// many times over.
bool value_is_out_of_reach(const Value *value);

// Whether its name is an id, as in a map.
bool value_key_is_id(const Value *value);

// A bare `id` takes its parent's meaning, else its endpoint's. `value` is NULL for a whole body,
// here and below.
Meaning value_meaning(const Value *value, Span endpoint_path);

// The same for a segment of a path, from the part of the path before it.
Meaning segment_meaning(Span before);

bool meaning_is_of_users(const Meaning *meaning);

bool value_is_called_id(const Value *value);

// These are ids only under a path that speaks of the same thing.
bool value_is_called_name(const Value *value);
bool value_is_user_name(const Value *value);

// A header of HTTP itself, which says nothing of the service that is carried over it.
bool header_is_routine(Span name);
