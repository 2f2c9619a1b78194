// Edits of one field that may overlap, since the same bytes are found under several layers.
#pragma once

#include "decode/values/field.h"

typedef struct {
    Edit edit;
    uint64_t from_index; // of the answer that gave the value; 0 for what none gave
    Span at;
    guint order;
} Swap;

// `swaps` is of Swap, here and below.
void swaps_add(GArray *swaps, Edit edit, uint64_t from_index, Span at);

// The field's bytes with the swaps made, in `arena`; its very bytes if none changes anything. Of
// swaps that begin together the widest wins, and then the one that was added last. Those that were
// not made are removed.
Span swaps_make(GArray *swaps, Arena *arena, const Field *field);
