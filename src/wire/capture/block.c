#include "wire/capture/block.h"

CaptureBlock *capture_block_new(size_t capacity) {
    g_assert(capacity + CAPTURE_PADDING_MAX <= CAPTURE_BLOCK_MAX);
    CaptureBlock *block = g_new(CaptureBlock, 1);
    block->bytes = g_aligned_alloc(1, capacity + CAPTURE_PADDING_MAX, CAPTURE_ALIGNMENT);
    block->capacity = capacity;
    capture_block_reset(block, 1);
    return block;
}

void capture_block_free(CaptureBlock *block) {
    g_aligned_free(block->bytes);
    g_free(block);
}

void capture_block_pad(CaptureBlock *block, uint64_t offset) {
    uint64_t end = offset + block->size + CAPTURE_RECORD_HEAD_SIZE;
    size_t size = CAPTURE_RECORD_HEAD_SIZE + (size_t)(-end % CAPTURE_ALIGNMENT);
    capture_record_pad(block->bytes + block->size, size);
    block->size += size;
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
