// What held at one location of one step, in every sample. docs/verdict.md explains each kind.
#pragma once

#include "analyse/baseline/clock.h"
#include "analyse/baseline/form.h"
#include "analyse/baseline/number.h"

// In the order in which they are tried.
typedef enum {
    INVARIANT_CLOCK,
    INVARIANT_CONSTANT, // kept only for a secret or a claim: anything else is in the recording
    INVARIANT_ADDRESS,
    INVARIANT_STATE,
    INVARIANT_SAME_AS,
    INVARIANT_NUMBER,
    INVARIANT_ONE_OF,
    INVARIANT_FORMAT,
    INVARIANT_UNCHECKED,
    INVARIANT_KINDS
} InvariantKind;

typedef enum {
    SAME_WHOLE,
    SAME_START, // it is the first bytes of its origin
    SAME_END
} SamePart;

typedef struct Invariant {
    InvariantKind kind;
    // Of a word: its text on the expected side, and where that begins. Both leave out the numbers
    // of placeholders. Absent for a whole value.
    Span word;
    int64_t offset;
    bool is_secret;
    bool is_id; // it mapped one to one
    Clock clock;
    Span origin; // of same-as, and perhaps of a clock: see invariant_append_origin
    SamePart part;
    NumberRange range;
    TextForm form;
    Span *values; // of one-of, and of a claim's constant unless it was read from a file
    size_t value_count;
    Span claim;               // its name, if this is one of a JWT's
    bool is_string;           // of a claim
    struct Invariant *claims; // a list
    struct Invariant *next;   // the next word of the string, or the next claim
} Invariant;

// Names a value for a later same-as: "3 response.body /id", with "@17" after it for a word.
static inline void invariant_append_origin(GString *out, const Invariant *invariant,
                                           size_t position, Span key) {
    g_string_append_printf(out, "%zu ", position + 1);
    span_append(out, key);
    if (invariant->word.ptr)
        g_string_append_printf(out, " @%" G_GINT64_FORMAT, invariant->offset);
}
