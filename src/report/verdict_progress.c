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

GArray *verdict_operations(const Verdict *verdict) {
    static const OperationState states[OUTCOME_KINDS] = {[OUTCOME_SAME] = OPERATION_AGREES,
                                                         [OUTCOME_DIFFERENT] = OPERATION_DIFFERS,
                                                         [OUTCOME_NOT_REACHED] =
                                                             OPERATION_NOT_REACHED,
                                                         [OUTCOME_UNCHECKED] = OPERATION_UNCHECKED,
                                                         [OUTCOME_ACCEPTED] = OPERATION_AGREES};
    g_autoptr(GArray) unwritten = unwritten_operations(verdict);
    g_autoptr(GHashTable) known = span_table_new(NULL, NULL); // positions, plus one
    GArray *operations = g_array_new(FALSE, FALSE, sizeof(OperationProgress));
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        const UnwrittenOperation *own =
            verdict->is_check ? unwritten_find(unwritten, outcome->operation) : NULL;
        OperationState state =
            own && !own->may_be_blocked ? OPERATION_UNWRITTEN : states[outcome->kind];
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(known, &outcome->operation));
        if (!position) {
            g_array_append_val(operations, ((OperationProgress){outcome->operation, state}));
            g_hash_table_insert(known, &outcome->operation,
                                GUINT_TO_POINTER(position = operations->len));
        }
        OperationProgress *operation = &g_array_index(operations, OperationProgress, position - 1);
        operation->state = MAX(operation->state, state);
    }
    return operations;
}

uint64_t verdict_count_operations(const Verdict *verdict, uint64_t *counts) {
    g_autoptr(GArray) operations = verdict_operations(verdict);
    memset(counts, 0, OPERATION_STATES * sizeof *counts);
    for (guint i = 0; i < operations->len; i++)
        counts[g_array_index(operations, OperationProgress, i).state]++;
    return operations->len;
}
