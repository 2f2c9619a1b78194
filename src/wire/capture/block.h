// A block being filled with events, in memory.
#pragma once

#include "wire/capture/format.h"

enum {
    // What a write that bypasses the page cache asks of its memory, its place and its size.
    CAPTURE_ALIGNMENT = 4096,
    CAPTURE_PADDING_MAX = CAPTURE_ALIGNMENT + CAPTURE_RECORD_HEAD_SIZE
};

typedef struct {
    uint64_t first_event;
    uint64_t event_count;
    size_t data_size; // bytes of traffic among them
    size_t size;      // bytes in use, with room for the head
    size_t capacity;
    char *bytes; // aligned, and with CAPTURE_PADDING_MAX more than the capacity
} CaptureBlock;

// `capacity` leaves room for padding within CAPTURE_BLOCK_MAX.
CaptureBlock *capture_block_new(size_t capacity);
void capture_block_free(CaptureBlock *block);

// Empties the block. Its next event will have the number `first_event`.
void capture_block_reset(CaptureBlock *block, uint64_t first_event);

// False, with nothing added, if the event does not fit.
bool capture_block_add(CaptureBlock *block, const CaptureEvent *event);

// Pads a finished block that will lie at `offset` of a file, so that it ends aligned.
void capture_block_pad(CaptureBlock *block, uint64_t offset);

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
