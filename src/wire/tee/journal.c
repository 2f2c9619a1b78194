#include "wire/tee/journal.h"

enum {
    // A kill may cost the last 100 ms. The rest of that is for a busy machine.
    HAND_OVER_MS = 20,
    // A block with less than this share of it free is not worth a read.
    LEAST_ROOM_SHARE = 16
};

static void hand_over(Journal *journal) {
    uv_timer_stop(&journal->hand_over);
    journal->block = spool_exchange(journal->spool, journal->block);
}

// A busy writer could not take the block anyway, and the pool would fill with nearly empty ones.
static void on_due(uv_timer_t *timer) {
    Journal *journal = timer->data;
    if (spool_is_idle(journal->spool))
        hand_over(journal);
}

void journal_start(Journal *journal, uv_loop_t *loop, CaptureFile *file, gint64 start_us) {
    journal->spool = spool_start(file, &journal->block);
    journal->start_us = start_us;
    uv_timer_init(loop, &journal->hand_over);
    journal->hand_over.data = journal;
}

char *journal_reserve(Journal *journal, size_t *size) {
    if (capture_block_data_room(journal->block) < journal->block->capacity / LEAST_ROOM_SHARE)
        hand_over(journal);
    *size = capture_block_data_room(journal->block);
    return capture_block_data(journal->block);
}

void journal_add(Journal *journal, const CaptureEvent *event) {
    while (!capture_block_add(journal->block, event)) {
        g_assert(journal->block->event_count > 0);
        hand_over(journal);
    }
    if (journal->block->event_count == 1)
        uv_timer_start(&journal->hand_over, on_due, HAND_OVER_MS, HAND_OVER_MS);
}

SpoolStatus journal_finish(Journal *journal) {
    journal_add(journal, &(CaptureEvent){.type = CAPTURE_END, .time_us = journal_now(journal)});
    uv_close((uv_handle_t *)&journal->hand_over, NULL);
    return spool_finish(g_steal_pointer(&journal->spool), g_steal_pointer(&journal->block));
}
