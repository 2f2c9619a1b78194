// The values in a request that a server may have issued, or that are placeholders.
#pragma once

#include "decode/values/meaning.h"
#include "decode/values/walk.h"

typedef struct {
    const Field *field;
    const Value *value;      // that it is, or is a part of; NULL where the walk finds none
    Span text;               // unescaped
    Layer *layer;            // whose text `text` is a part of; NULL for a record alone
    const Redaction *record; // of a placeholder, if the corpus has one
    bool is_key;
    bool is_placeholder;
} Use;

typedef void (*UseVisitor)(const Use *use, void *context);

// A value comes before those inside it. A placeholder may come several times, the last being the
// innermost.
void uses_of_field(const Transaction *transaction, const Field *field, UseVisitor visit,
                   void *context);
void uses_of_request(Transaction *transaction, UseVisitor visit, void *context);

// The same for what a response offers, without placeholders' records.
void uses_of_response(Transaction *transaction, UseVisitor visit, void *context);

// Whether it is all of a cookie's value, in a header.
bool use_is_cookie(const Use *use);

Spot use_spot(const Use *use);

// `request` is the transaction's, whose endpoint names what nothing else does.
Meaning use_meaning(const Use *use, const Message *request);

// Whether a header is HTTP's own business, and never carries an application's values.
bool header_is_protocol(Span name);
