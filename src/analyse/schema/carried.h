// The values of a message that could be state: whatever a response might issue and a later request
// send back.
#pragma once

#include "analyse/schema/ids.h"
#include "analyse/schema/message_shape.h"
#include "decode/values/meaning.h"
#include "decode/values/walk.h"

// Valid during its visit.
typedef struct {
    Span text;
    Where where;
    const Value *value; // where it was found; NULL for a body that is one word
    bool is_key;        // it is the value's name
    bool partial;       // it is a key, or only a part of what stands at its place
} Carried;

typedef void (*CarriedVisitor)(const Carried *carried, void *context);

// Visits those of the request, apart from its path, or of the response.
void carried_walk(Transaction *transaction, Role role, CarriedVisitor visit, void *context);

// Appends its place. With `general`, array positions and keys that are ids are written *.
void carried_append_at(GString *out, const Carried *carried, bool general);

// What its name says that it is. A bare `id` takes its parent's meaning, else its endpoint's.
Meaning carried_meaning(const Carried *carried, Span endpoint_path);

// The same for a segment of a path, from the part of the path before it.
Meaning segment_meaning(Span before);

bool carried_is_called_id(const Carried *carried);

// These are ids only under a path that speaks of the same thing.
bool carried_is_called_name(const Carried *carried);
bool carried_is_user_name(const Carried *carried);
