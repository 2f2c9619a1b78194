#include "drive/player/swaps.h"

#include "decode/values/splice.h"

void swaps_add(GArray *swaps, Edit edit, uint64_t from_index, Span at) {
    Swap swap = {edit, from_index, at, swaps->len};
    g_array_append_val(swaps, swap);
}

static int by_precedence(const void *a, const void *b) {
    const Swap *left = a;
    const Swap *right = b;
    if (left->edit.offset != right->edit.offset)
        return left->edit.offset < right->edit.offset ? -1 : 1;
    if (left->edit.length != right->edit.length)
        return left->edit.length > right->edit.length ? -1 : 1;
    return left->order > right->order ? -1 : 1;
}

Span swaps_make(GArray *swaps, Arena *arena, const Field *field) {
    if (swaps->len > 1)
        g_array_sort(swaps, by_precedence);
    Edit *edits = arena_new(arena, Edit, swaps->len);
    guint count = 0;
    for (size_t i = 0, end = 0; i < swaps->len; i++) {
        Swap swap = g_array_index(swaps, Swap, i);
        if (swap.edit.offset < end)
            continue;
        end = swap.edit.offset + swap.edit.length;
        if (span_equal(swap.edit.replacement, span_slice(*field->bytes, swap.edit.offset, end)))
            continue;
        edits[count] = swap.edit;
        g_array_index(swaps, Swap, count++) = swap;
    }
    g_array_set_size(swaps, count);
    return count ? field_splice(arena, field, edits, count) : *field->bytes;
}
