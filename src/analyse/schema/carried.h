// The values of a message that could be state: whatever a response might issue and a later request
// send back.
#pragma once

#include "analyse/schema/message_shape.h"
#include "model/endpoint/ids.h"
#include "model/operation/value_meaning.h"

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
