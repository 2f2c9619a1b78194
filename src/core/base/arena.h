// Many allocations that are freed together. A zeroed Arena is ready to use.
#pragma once

#include "core/base/span.h"

typedef struct {
    struct ArenaBlock *blocks;
    char *next;
    size_t room;
    size_t size; // bytes held, for memory budgets
} Arena;

enum {
    ARENA_ALIGNMENT = 8,           // for pointers and 64-bit numbers
    ARENA_LARGEST_COPY = 16 * 1024 // to adopt a larger buffer costs less than to copy it
};

// The slow part of arena_take.
void *arena_take_from_new_block(Arena *arena, size_t size);

// Gives an empty arena one block for about `size` bytes, where several would cost more.
void arena_reserve(Arena *arena, size_t size);

// Aligned, valid until arena_clear, and not zeroed.
static inline void *arena_take(Arena *arena, size_t size) {
    size = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (G_UNLIKELY(size >= arena->room))
        return arena_take_from_new_block(arena, size);
    arena->next += size;
    arena->room -= size;
    return arena->next - size;
}

// The same, but zeroed.
static inline void *arena_alloc(Arena *arena, size_t size) {
    return memset(arena_take(arena, size), 0, size);
}
#define arena_new(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (count)))

// The copy is followed by a NUL. An absent span stays absent.
Span arena_copy(Arena *arena, Span span);
Span arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Takes over the buffer's bytes without copying them; `buffer` is gone afterwards.
Span arena_adopt(Arena *arena, GString *buffer);

// The reverse: gives the buffer that holds just these bytes, for g_free. NULL if none was adopted.
char *arena_steal(Arena *arena, Span bytes);

// Makes room for one more item in an array of `count` that only these two functions have made.
void *arena_grow(Arena *arena, void *items, size_t count, size_t item_size);

// Room for `count` items that arena_grow can add to; NULL for none. It is not zeroed.
void *arena_take_growable(Arena *arena, size_t count, size_t item_size);

// Moves all that `other` holds into `arena`, and leaves it empty.
void arena_take_over(Arena *arena, Arena *other);

void arena_clear(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)
