// __REDACTED_1__, __REDACTED_2__ and so on.
#pragma once

#include "core/base/arena.h"

Span placeholder_text(Arena *arena, uint64_t number);

// The slow part of placeholder_find.
Span placeholder_search(Span text);

// The first placeholder in `text`, as a part of it; or absent.
static inline Span placeholder_find(Span text) {
    return text.len < strlen("__REDACTED_1__") ? SPAN_ABSENT : placeholder_search(text);
}

// 0 unless `text` is one placeholder and nothing else.
uint64_t placeholder_number(Span text);

static inline bool is_placeholder(Span text) {
    return span_at(text, 0) == '_' && placeholder_find(text).len == text.len;
}

static inline bool holds_placeholder(Span text) {
    return placeholder_find(text).ptr != NULL;
}

// How a secret stands outside a corpus, where a number would mean nothing.
#define HIDDEN "__REDACTED__"

// For a loop that rewrites placeholders: moves `rest` past the next one, which is `found`, and
// appends what came before it. When there is none, it appends all that is left and returns false.
bool placeholder_copy_until(GString *out, Span *rest, Span *found);

// Appends `text` with `replacement` for each placeholder.
void placeholders_replace(GString *out, Span text, Span replacement);
