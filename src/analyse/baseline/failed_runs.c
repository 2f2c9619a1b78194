#include "analyse/baseline/failed_runs.h"

#include "core/message/status.h"

size_t run_failure_position(const Recording *recording, const Run *run) {
    g_autoptr(GHashTable) needed = g_hash_table_new(g_int64_hash, g_int64_equal);
    const StepResult *recorded = recording->answers->results;
    for (size_t i = 0; i < run->count; i++) {
        if (run->results[i].blocked_by && run->results[i].status != recorded[i].status)
            g_hash_table_add(needed, &run->results[i].blocked_by);
    }
    size_t position = g_hash_table_size(needed) ? 0 : run->count;
    while (position < run->count &&
           !(status_is_error_or_none(run->results[position].status) &&
             !status_is_error_or_none(recorded[position].status) &&
             g_hash_table_contains(needed, &recording->steps[position].index)))
        position++;
    return position;
}
