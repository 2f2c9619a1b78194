#include "drive/explore/coverage.h"

Coverage *coverage_enter(Exploration *exploration, const char *operation) {
    GArray *rows = exploration->coverage;
    guint at = 0;
    while (at < rows->len && g_array_index(rows, Coverage, at).operation != operation)
        at++;
    if (at == rows->len)
        g_array_append_val(rows, ((Coverage){operation, g_array_new(FALSE, FALSE, sizeof(int)),
                                             .found = g_array_new(FALSE, FALSE, sizeof(int))}));
    return &g_array_index(rows, Coverage, at);
}

void statuses_add(GArray *statuses, int status) {
    guint at = 0;
    while (at < statuses->len && g_array_index(statuses, int, at) < status)
        at++;
    if (at == statuses->len || g_array_index(statuses, int, at) != status)
        g_array_insert_val(statuses, at, status);
}

void coverage_note_agreement(Exploration *exploration, const char *operation, Agreement agreement) {
    Coverage *row = coverage_enter(exploration, operation);
    row->agreement = MAX(row->agreement, agreement);
}

void coverage_count_variations(Exploration *exploration, const Catalogue *catalogue) {
    for (guint i = 0; i < catalogue->variations->len; i++) {
        const Variation *variation = catalogue->variations->pdata[i];
        Coverage *row = coverage_enter(exploration, variation->step->step->operation);
        exploration->waiting += !variation->was_asked && !variation->is_done;
        if (variation->was_asked) {
            exploration->variations++;
            row->variations++;
            row->elapsed_us += variation->elapsed_us;
            row->obstacle = NULL;
            statuses_add(row->found, variation->status);
        }
    }
}
