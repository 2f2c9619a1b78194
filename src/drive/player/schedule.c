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

static void add_milestones(GArray *timed, const Step *steps, size_t step, size_t end) {
    const Message *response = steps[step].recorded->response;
    // What got no answer is waited for only when its capture ends.
    Timed ended = {{step, false}, response ? response->last_event : UINT64_MAX};
    if (response && step + 1 < end && response->first_event < response->last_event &&
        steps[step + 1].recorded->request->first_event < response->last_event) {
        Timed begun = {{step, true}, response->first_event};
        g_array_append_val(timed, begun);
    }
    if (!response && steps[step].recorded->closed_by == CLOSED_BY_SERVER)
        ended.event = steps[step].recorded->request->last_event;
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
    int64_t base_us = (start ? schedule->cues[start - 1].due_us : 0) - steps[start].recorded->t_us;
    for (size_t i = start, passed = 0; i < end; i++) {
        Transaction *recorded = steps[i].recorded;
        // An edited corpus may have any numbers: a request never waits for a later one's answer.
        while (passed < timed->len && items[passed].event < recorded->request->first_event &&
               items[passed].milestone.step < i)
            passed++;
        Cue *before = g_hash_table_lookup(latest, &recorded->conn);
        schedule->cues[i] = (Cue){before ? before->channel : schedule->channel_count++,
                                  milestones->len + passed, base_us + recorded->t_us, true};
        if (before)
            before->is_last = false;
        g_hash_table_insert(latest, &recorded->conn, &schedule->cues[i]);
    }
    for (guint i = 0; i < timed->len; i++)
        g_array_append_val(milestones, items[i].milestone);
}

static bool continues_capture(const Transaction *before, const Transaction *next) {
    return span_equal(before->capture, next->capture) &&
           before->request->first_event <= next->request->first_event;
}

Schedule *schedule_new(const Script *script) {
    Schedule *schedule = g_new0(Schedule, 1);
    schedule->cues = g_new0(Cue, script->count);
    GArray *milestones = g_array_new(FALSE, FALSE, sizeof(Milestone));
    for (size_t start = 0, end = 1; start < script->count; start = end++) {
        while (end < script->count &&
               continues_capture(script->steps[end - 1].recorded, script->steps[end].recorded))
            end++;
        schedule_capture(schedule, milestones, script->steps, start, end);
    }
    schedule->milestones = (Milestone *)g_array_free(milestones, FALSE);
    return schedule;
}

void schedule_free(Schedule *schedule) {
    g_free(schedule->cues);
    g_free(schedule->milestones);
    g_free(schedule);
}
