// What the search of free text shares with its reader of pairs; private to values/.
#pragma once

#include "decode/values/walker.h"

typedef struct {
    const Scope *scope;
    Span text;
    size_t unclaimed; // where the text that no scanner has taken begins
    // The last word after a colon, and its labels so far, so that a:b:c:... is not read for each.
    size_t word_end;
    unsigned labels;
} FreeText;

static inline bool is_name_byte(char byte) {
    return g_ascii_isalnum(byte) || byte_in(byte, "_-.%[]");
}

// The escaping in which a quote, or a URL's separator, is written at `at`; else ESCAPING_NONE.
Escaping hidden_syntax(Span text, size_t at);

// The pair around a = or a colon. Each returns where it stopped, or that place if it took nothing.
size_t read_assignment(FreeText *search, size_t equals);
size_t read_labelled(FreeText *search, size_t colon);

// A word, a space and a quotation, as in SQL's PASSWORD 'x'.
size_t read_quotation(const FreeText *search, size_t quote);
