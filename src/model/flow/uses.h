// Where a message holds a variable or a placeholder, with the bytes that it stands in.
#pragma once

#include "decode/values/walk_repeats.h"
#include "model/flow/bindings.h"

// Valid during its visit.
typedef struct {
    const Field *field;
    const Value *value;      // that it is, or is a part of; NULL in free text
    Span text;               // unescaped
    Layer *layer;            // whose text `text` is a part of; NULL for a record alone
    const Redaction *record; // of a placeholder, if the transaction has one
    Variable *variable;      // NULL for a placeholder that is not among the bindings
    bool is_key;
    bool is_placeholder;
} Use;

typedef void (*UseVisitor)(const Use *use, void *context);

// Visits each placeholder, and each of `bindings` (which may be NULL) that stands whole or between
// delimiters, under any layers of escaping. The same bytes may come several times, the last being
// the innermost.
void uses_of_field(const Transaction *transaction, const Field *field, const Bindings *bindings,
                   UseVisitor visit, void *context);
void uses_of_message(const Transaction *transaction, Role role, const Bindings *bindings,
                     UseVisitor visit, void *context);

// Visits each text of a message that a variable could be all or a part of: every value and key.
void texts_of_field(const Transaction *transaction, const Field *field, UseVisitor visit,
                    void *context);
void texts_of_message(const Transaction *transaction, Role role, UseVisitor visit, void *context);

// The same two for the messages of its stream that one side sent.
void uses_of_stream(const Transaction *transaction, Sender from, UseVisitor visit, void *context);
void texts_of_stream(const Transaction *transaction, Sender from, UseVisitor visit, void *context);

// Both in one walk. A secret number comes as its placeholder alone. `repeats` may be NULL.
void texts_and_placeholders_of_field(const Transaction *transaction, const Field *field,
                                     Repeats *repeats, UseVisitor visit, void *context);

// A method, a version, a reason and a header's name hold no variable and no time.
static inline bool field_carries_values(const Field *field) {
    return field->part == PART_PATH || field->part == PART_QUERY || field->part == PART_HEADER ||
           field->part == PART_TRAILER || field->part == PART_BODY;
}

// False where none of those would visit anything, as for most of a head. It is much quicker.
bool field_may_have_uses(const Transaction *transaction, const Field *field);

// Whether a short value stands by itself: not 12 in 2026-12-03, nor 5 in "5 apples".
bool stands_apart(Span text, Span part);

static inline bool use_is_all_of_value(const Use *use) {
    return use->value && use->text.ptr == use->value->text.ptr &&
           use->text.len == use->value->text.len;
}

// Whether it is all of a cookie's value, in a header.
bool use_is_cookie(const Use *use);

Spot use_spot(const Use *use);

// Appends the header's name, or the value's place in its field; perhaps nothing.
void use_append_at(GString *out, const Use *use);

// The path of a segment's URL, up to that segment.
static inline Span path_before_segment(const Value *segment) {
    const Layer *url = segment->layer->outer;
    return span_slice(url->text, 0, (size_t)(segment->layer->raw.ptr - url->text.ptr));
}

// `path` is the request's or its template, for a value that nothing else names.
Meaning use_meaning(const Use *use, Span path);

// Whether a value of this name means more than the name's own words.
bool name_stands_for_version(Span name);

// Whether a header is HTTP's own business, and never carries an application's values.
bool header_is_protocol(Span name);
