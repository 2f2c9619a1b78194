#include "drive/player/schedule.h"

typedef struct {
    Milestone milestone;
    uint64_t event;
} Timed;

static int by_event(const void *a, const void *b) {
    const Timed *left = a;
    const Timed *right = b;
    return (left->event > right->event) - (left->event < right->event);
}

static void add_milestones(GArray *timed, const Step *steps, size_t position, size_t end) {
    const Step *step = &steps[position];
    const uint64_t *response = step->response_events;
    // What got no answer is waited for only when its capture ends.
    Timed ended = {{position, false},
                   step->was_answered  ? response[1]
                   : step->was_dropped ? step->request_events[1]
                                       : UINT64_MAX};
    if (step->was_answered && position + 1 < end && response[0] < response[1] &&
        step[1].request_events[0] < response[1]) {
        Timed begun = {{position, true}, response[0]};
        g_array_append_val(timed, begun);
    }
    g_array_append_val(timed, ended);
}

// The steps from `start` to `end` are one capture's, in which event numbers give the order.
static void schedule_capture(Schedule *schedule, GArray *milestones, const Step *steps,
                             size_t start, size_t end) {
    g_autoptr(GArray) timed = g_array_new(FALSE, FALSE, sizeof(Timed));
    g_autoptr(GHashTable) latest = g_hash_table_new(g_int64_hash, g_int64_equal); // by connection
    for (size_t i = start; i < end; i++)
        add_milestones(timed, steps, i, end);
    g_array_sort(timed, by_event);
    const Timed *items = (const Timed *)timed->data;
    int64_t base_us = (start ? schedule->plans[start - 1].due_us : 0) - steps[start].t_us;
    for (size_t i = start, passed = 0; i < end; i++) {
        const Step *step = &steps[i];
        // An edited corpus may have any numbers: a request never waits for a later one's answer.
        while (passed < timed->len && items[passed].event < step->request_events[0] &&
               items[passed].milestone.step < i)
            passed++;
        StepPlan *before = g_hash_table_lookup(latest, &step->conn);
        schedule->plans[i] = (StepPlan){before ? before->channel : schedule->channel_count++,
                                        milestones->len + passed, base_us + step->t_us, true};
        if (before)
            before->is_last = false;
        g_hash_table_insert(latest, (void *)&step->conn, &schedule->plans[i]);
    }
    for (guint i = 0; i < timed->len; i++)
        g_array_append_val(milestones, items[i].milestone);
}

Schedule *schedule_new(const Recording *recording) {
    Schedule *schedule = g_new0(Schedule, 1);
    schedule->plans = g_new0(StepPlan, recording->count);
    GArray *milestones = g_array_new(FALSE, FALSE, sizeof(Milestone));
    for (size_t start = 0, end = 1; start < recording->count; start = end++) {
        while (end < recording->count && !recording->steps[end].begins_capture)
            end++;
        schedule_capture(schedule, milestones, recording->steps, start, end);
    }
    schedule->milestones = (Milestone *)g_array_free(milestones, FALSE);
    return schedule;
}

void schedule_free(Schedule *schedule) {
    g_free(schedule->plans);
    g_free(schedule->milestones);
    g_free(schedule);
}
