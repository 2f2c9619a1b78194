#include "capture/block.h"

CaptureBlock *capture_block_new(size_t capacity) {
    g_assert(capacity <= CAPTURE_BLOCK_MAX);
    CaptureBlock *block = g_malloc(sizeof *block + capacity);
    block->capacity = capacity;
    capture_block_reset(block, 1);
    return block;
}

void capture_block_reset(CaptureBlock *block, uint64_t first_event) {
    block->first_event = first_event;
    block->event_count = 0;
    block->data_size = 0;
    block->size = CAPTURE_BLOCK_HEAD_SIZE;
}

bool capture_block_add(CaptureBlock *block, const CaptureEvent *event) {
    size_t size = capture_record_size(event);
    if (size > block->capacity - block->size)
        return false;
    capture_record_encode(event, block->bytes + block->size);
    block->size += size;
    block->event_count++;
    block->data_size += event->type == CAPTURE_DATA ? event->data.len : 0;
    return true;
}
