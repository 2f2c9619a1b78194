// One transaction of a row, as JSON: its corpus line, what stands for the bodies that are not in
// that, and its values. Sides can be made on several threads, ahead of their rows.
#pragma once

#include "report/html/page_values.h"

typedef struct {
    Span start;              // of the object, up to `line`
    Span line;               // as it was given; empty if `start` ends with an edited one
    Span values;             // for page_values_append
    uint64_t bytes_before;   // as it was given
    uint64_t body_bytes;     // of the bodies that it keeps
    uint64_t left_out_count; // of the others
} PageSide;

// What one thread needs.
typedef struct SideMaker SideMaker;

// `values` has learnt all before the first side is made, and outlives it.
SideMaker *side_maker_new(const PageValues *values);

// In `arena`. `bytes_before` is what the page's bodies and values come to so far, or less.
// `line` is the transaction's corpus line, which spares writing it; or absent.
PageSide *side_maker_make(SideMaker *maker, const RoutedTransaction *routed, Span line,
                          uint64_t bytes_before, Arena *arena);

// Whether it keeps the bodies that it would have kept after so many bytes.
bool page_side_fits(const PageSide *side, uint64_t bytes_before);

void side_maker_free(SideMaker *maker);
