#include "wire/tee/event_buffer.h"

enum {
    // A kill may cost the last 100 ms. The rest of that is for a busy machine.
    HAND_OVER_MS = 20,
    // A block with less than this share of it free is not worth a read.
    LEAST_ROOM_SHARE = 16
};

static void hand_over(EventBuffer *buffer) {
    uv_timer_stop(&buffer->hand_over);
    buffer->block = spool_exchange(buffer->spool, buffer->block);
}

// A busy writer could not take the block anyway, and the pool would fill with nearly empty ones.
static void on_due(uv_timer_t *timer) {
    EventBuffer *buffer = timer->data;
    if (spool_is_idle(buffer->spool))
        hand_over(buffer);
}

void event_buffer_start(EventBuffer *buffer, uv_loop_t *loop, Spool *spool, CaptureFile *file,
                        gint64 start_us) {
    buffer->spool = spool;
    buffer->block = spool_open(spool, file);
    buffer->start_us = start_us;
    uv_timer_init(loop, &buffer->hand_over);
    buffer->hand_over.data = buffer;
}

char *event_buffer_reserve(EventBuffer *buffer, size_t *size) {
    if (capture_block_data_room(buffer->block) < buffer->block->capacity / LEAST_ROOM_SHARE)
        hand_over(buffer);
    *size = capture_block_data_room(buffer->block);
    return capture_block_data(buffer->block);
}

void event_buffer_add(EventBuffer *buffer, const CaptureEvent *event) {
    while (!capture_block_add(buffer->block, event)) {
        g_assert(buffer->block->event_count > 0);
        hand_over(buffer);
    }
    if (buffer->block->event_count == 1)
        uv_timer_start(&buffer->hand_over, on_due, HAND_OVER_MS, HAND_OVER_MS);
}

SpoolStatus event_buffer_finish(EventBuffer *buffer) {
    event_buffer_add(buffer,
                     &(CaptureEvent){.type = CAPTURE_END, .time_us = event_buffer_now(buffer)});
    uv_close((uv_handle_t *)&buffer->hand_over, NULL);
    return spool_finish(g_steal_pointer(&buffer->spool), g_steal_pointer(&buffer->block));
}
