#include "core/base/arena.h"

#include "core/base/block_cache.h"

enum {
    SMALLEST_BLOCK = 2000,
    LARGEST_BLOCK = 256 * 1024,
    FIRST_CAPACITY = 4
};

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    void *adopted;
    size_t size; // with this header
} ArenaBlock;

static char *add_block(Arena *arena, size_t size, void *adopted) {
    ArenaBlock *block = block_take(sizeof(ArenaBlock) + size);
    *block = (ArenaBlock){arena->blocks, adopted, sizeof(ArenaBlock) + size};
    arena->blocks = block;
    arena->size += size;
    return (char *)(block + 1);
}

void *arena_take_from_new_block(Arena *arena, size_t size) {
    size_t block_size = CLAMP(arena->size / 2, SMALLEST_BLOCK, LARGEST_BLOCK);
    if (size > block_size / 2)
        return add_block(arena, size, NULL);
    char *taken = add_block(arena, block_size, NULL);
    arena->next = taken + size;
    arena->room = block_size - size;
    return taken;
}

void arena_reserve(Arena *arena, size_t size) {
    arena->room = MIN(size, LARGEST_BLOCK);
    arena->next = add_block(arena, arena->room, NULL);
}

Span arena_copy(Arena *arena, Span span) {
    if (!span.ptr)
        return SPAN_ABSENT;
    char *copy = memcpy(arena_take(arena, span.len + 1), span.ptr, span.len);
    copy[span.len] = '\0';
    return (Span){copy, span.len};
}

Span arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_copy(arena, span_of_string(text));
}

Span arena_adopt(Arena *arena, GString *buffer) {
    size_t len = buffer->len;
    arena->size += len;
    char *bytes = g_string_free(buffer, FALSE);
    add_block(arena, 0, bytes);
    return (Span){bytes, len};
}

char *arena_steal(Arena *arena, Span bytes) {
    for (ArenaBlock *block = arena->blocks; block && bytes.ptr; block = block->previous) {
        if (block->adopted == bytes.ptr) {
            arena->size -= bytes.len;
            return g_steal_pointer(&block->adopted);
        }
    }
    return NULL;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t item_size) {
    // Capacity is not stored: it is the next power of two.
    bool full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full)
        return items;
    char *larger = arena_take(arena, MAX(count * 2, FIRST_CAPACITY) * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

void *arena_take_growable(Arena *arena, size_t count, size_t item_size) {
    size_t capacity = FIRST_CAPACITY;
    while (capacity < count)
        capacity *= 2;
    return count ? arena_take(arena, capacity * item_size) : NULL;
}

void arena_take_over(Arena *arena, Arena *other) {
    ArenaBlock **end = &arena->blocks;
    while (*end)
        end = &(*end)->previous;
    *end = other->blocks;
    arena->size += other->size;
    *other = (Arena){0};
}

void arena_clear(Arena *arena) {
    for (ArenaBlock *block = arena->blocks; block;) {
        ArenaBlock *previous = block->previous;
        if (block->adopted)
            g_free(block->adopted);
        block_return(block, block->size);
        block = previous;
    }
    *arena = (Arena){0};
}
