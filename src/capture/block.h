// A block being filled with events, in memory.
#pragma once

#include "capture/format.h"

typedef struct {
    uint64_t first_event;
    uint64_t event_count;
    size_t data_size; // bytes of traffic among them
    size_t size;      // bytes in use, with room for the head
    size_t capacity;
    char bytes[];
} CaptureBlock;

// For g_free. `capacity` is at most CAPTURE_BLOCK_MAX.
CaptureBlock *capture_block_new(size_t capacity);

// Empties the block. Its next event will have the number `first_event`.
void capture_block_reset(CaptureBlock *block, uint64_t first_event);

// False, with nothing added, if the event does not fit.
bool capture_block_add(CaptureBlock *block, const CaptureEvent *event);

// Where the next event's data will lie, and how much fits. Data read to there is added in place.
static inline char *capture_block_data(CaptureBlock *block) {
    return block->bytes + block->size + CAPTURE_RECORD_HEAD_SIZE;
}

static inline size_t capture_block_data_room(const CaptureBlock *block) {
    return block->capacity - MIN(block->capacity, block->size + CAPTURE_RECORD_HEAD_SIZE);
}

static inline uint64_t capture_block_next_event(const CaptureBlock *block) {
    return block->first_event + block->event_count;
}
