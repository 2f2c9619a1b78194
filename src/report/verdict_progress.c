#include "report/verdict_progress.h"

#include "analyse/compare/unwritten.h"

GArray *verdict_progress(const Verdict *verdict) {
    GArray *rows = g_array_new(FALSE, TRUE, sizeof(EndpointProgress));
    g_autoptr(GHashTable) positions = span_table_new(NULL, NULL); // plus one
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, &outcome->endpoint));
        if (!position) {
            EndpointProgress row = {.endpoint = outcome->endpoint};
            g_array_append_val(rows, row);
            g_hash_table_insert(positions, &outcome->endpoint,
                                GUINT_TO_POINTER(position = rows->len));
        }
        g_array_index(rows, EndpointProgress, position - 1).counts[outcome->kind] +=
            1 + outcome->more;
    }
    return rows;
}

uint64_t verdict_count_operations(const Verdict *verdict, uint64_t *counts) {
    static const OperationState states[OUTCOME_KINDS] = {[OUTCOME_SAME] = OPERATION_AGREES,
                                                         [OUTCOME_DIFFERENT] = OPERATION_DIFFERS,
                                                         [OUTCOME_NOT_REACHED] =
                                                             OPERATION_NOT_REACHED,
                                                         [OUTCOME_UNCHECKED] = OPERATION_UNCHECKED,
                                                         [OUTCOME_ACCEPTED] = OPERATION_AGREES};
    g_autoptr(GArray) unwritten = unwritten_operations(verdict);
    g_autoptr(GHashTable) known = span_table_new(NULL, NULL); // the state, plus one
    memset(counts, 0, OPERATION_STATES * sizeof *counts);
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        const UnwrittenOperation *own =
            verdict->is_check ? unwritten_find(unwritten, outcome->operation) : NULL;
        OperationState state =
            own && !own->may_be_blocked ? OPERATION_UNWRITTEN : states[outcome->kind];
        guint before = GPOINTER_TO_UINT(g_hash_table_lookup(known, &outcome->operation));
        if (before > state)
            continue;
        if (before)
            counts[before - 1]--;
        counts[state]++;
        g_hash_table_insert(known, &outcome->operation, GUINT_TO_POINTER(state + 1));
    }
    return g_hash_table_size(known);
}
