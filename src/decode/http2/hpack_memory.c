#include "decode/http2/hpack_memory.h"

#include <glib.h>
#include <string.h>

enum {
    SMALL_PIECE = 136, // a table entry, or a value of about 50 bytes in Huffman's code
    MOST_SPARE = 6
};

typedef struct HpackPiece {
    struct HpackPiece *next_spare;
    size_t size; // of the bytes that follow
} HpackPiece;

static void *take_piece(size_t size, void *own) {
    HpackMemory *memory = own;
    HpackPiece *piece = memory->spare;
    if (piece && size <= SMALL_PIECE) {
        memory->spare = piece->next_spare;
        memory->spare_count--;
        return piece + 1;
    }
    size = MAX(size, SMALL_PIECE);
    piece = g_malloc(sizeof *piece + size);
    piece->size = size;
    return piece + 1;
}

static void return_piece(void *bytes, void *own) {
    HpackMemory *memory = own;
    if (!bytes)
        return;
    HpackPiece *piece = (HpackPiece *)bytes - 1;
    if (piece->size > SMALL_PIECE || memory->spare_count == MOST_SPARE) {
        g_free(piece);
        return;
    }
    piece->next_spare = memory->spare;
    memory->spare = piece;
    memory->spare_count++;
}

static void *take_zeroed(size_t count, size_t size, void *own) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL
                                                       : memset(take_piece(total, own), 0, total);
}

static void *resize_piece(void *bytes, size_t size, void *own) {
    void *resized = take_piece(size, own);
    if (bytes)
        memcpy(resized, bytes, MIN(size, ((HpackPiece *)bytes - 1)->size));
    return_piece(bytes, own);
    return resized;
}

nghttp2_mem *hpack_memory_init(HpackMemory *memory) {
    *memory =
        (HpackMemory){.functions = {memory, take_piece, return_piece, take_zeroed, resize_piece}};
    return &memory->functions;
}

void hpack_memory_clear(HpackMemory *memory) {
    for (HpackPiece *piece; (piece = memory->spare); g_free(piece))
        memory->spare = piece->next_spare;
    memory->spare_count = 0;
}
