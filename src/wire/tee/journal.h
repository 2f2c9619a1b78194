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
} Journal;

// Takes over the file, whose start was the moment `start_us` of g_get_monotonic_time.
void journal_start(Journal *journal, uv_loop_t *loop, CaptureFile *file, gint64 start_us);

// The time for an event that happens now.
static inline int64_t journal_now(const Journal *journal) {
    return g_get_monotonic_time() - journal->start_us;
}

// Room for the data of the next event, which journal_add then takes without a copy.
char *journal_reserve(Journal *journal, size_t *size);

void journal_add(Journal *journal, const CaptureEvent *event);

// Ends the capture and waits for the disk. The loop must then run, to release the timer.
SpoolStatus journal_finish(Journal *journal);
