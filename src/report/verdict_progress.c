#include "report/verdict_progress.h"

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
        g_array_index(rows, EndpointProgress, position - 1).counts[outcome->kind]++;
    }
    return rows;
}
