// Memory for one HPACK inflater. nghttp2 allocates every literal name and value, and frees it when
// it reads the next or evicts it, so a few small pieces that are used again serve nearly all.
#pragma once

#include <nghttp2/nghttp2.h>

// It must not move while the inflater lives.
typedef struct {
    nghttp2_mem functions;
    struct HpackPiece *spare;
    size_t spare_count;
} HpackMemory;

// Gives what nghttp2_hd_inflate_new2 takes.
nghttp2_mem *hpack_memory_init(HpackMemory *memory);

// After the inflater is deleted. A zeroed one may be cleared too.
void hpack_memory_clear(HpackMemory *memory);
