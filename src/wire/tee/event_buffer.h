// The loop's end of the capture. Events go into the current block, which is handed to the spool
// when it is full, or soon after its first event. Sockets are read straight into that block.
#pragma once

#include "wire/tee/spool.h"

#include <uv.h>

typedef struct {
    Spool *spool;
    CaptureBlock *block;
    uv_timer_t hand_over;
    gint64 start_us; // on the monotonic clock
} EventBuffer;

// Takes over the spool and the file, whose start was the moment `start_us` of g_get_monotonic_time.
void event_buffer_start(EventBuffer *buffer, uv_loop_t *loop, Spool *spool, CaptureFile *file,
                        gint64 start_us);

// The time for an event that happens now.
static inline int64_t event_buffer_now(const EventBuffer *buffer) {
    return g_get_monotonic_time() - buffer->start_us;
}

// Room for the data of the next event, which event_buffer_add then takes without a copy.
char *event_buffer_reserve(EventBuffer *buffer, size_t *size);

void event_buffer_add(EventBuffer *buffer, const CaptureEvent *event);

// Ends the capture and waits for the disk. The loop must then run, to release the timer.
SpoolStatus event_buffer_finish(EventBuffer *buffer);
