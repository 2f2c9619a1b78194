// Holds differences against accepted.ini.
#pragma once

#include "analyse/compare/verdict.h"
#include "model/rules/accepted.h"
#include "sanitise/redact/redactor.h"

// Moves what the file holds to `accepted`, and notes which entries fired. It takes one recording's
// verdict before its secrets are hidden, and a redactor that has learnt those of its runs.
void accept_known(AcceptedFile *file, Verdict *verdict, Redactor *redactor);

// Moves every difference to `accepted`.
void accept_the_rest(Verdict *verdict);

// These two take the verdict of every step.
void accept_note_unwritten(const AcceptedFile *file, const Verdict *verdict);
void accept_list_unused(const AcceptedFile *file, Verdict *verdict);

// How an entry writes the two values of one of `verdict`'s differences, but for their holes.
void accept_values(Arena *arena, const Verdict *verdict, Redactor *redactor, Difference difference,
                   Span values[2]);

// How an entry writes an operation.
Span accept_operation(Arena *arena, Span operation);

static inline bool entry_is_unwritten(const AcceptedEntry *entry) {
    return span_equal(entry->kind, SPAN(UNWRITTEN_KIND));
}
