#include "analyse/compare/unwritten.h"

enum {
    NOT_FOUND = 404,
    METHOD_NOT_ALLOWED = 405,
    NOT_IMPLEMENTED = 501
};

// Operations are interned, so each is known by its pointer.
void unwritten_note_refusals(Verdict *verdict) {
    g_autoptr(GHashTable) answered = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) unplayed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        int status = outcome->status;
        if (outcome->role == STEP_LEFT_OUT)
            g_hash_table_add(unplayed, (void *)outcome->operation.ptr);
        else if (status != NOT_FOUND && status != METHOD_NOT_ALLOWED &&
                 status_as_http(status) != NOT_IMPLEMENTED)
            g_hash_table_add(answered, (void *)outcome->operation.ptr);
    }
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        outcome->is_refused = !g_hash_table_contains(answered, outcome->operation.ptr);
        outcome->shows_unwritten &=
            outcome->is_refused && !g_hash_table_contains(unplayed, outcome->operation.ptr);
    }
}

GArray *unwritten_operations(const Verdict *verdict) {
    g_autoptr(GHashTable) answered = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        if (!verdict_outcome(verdict, i)->is_refused)
            g_hash_table_add(answered, (void *)verdict_outcome(verdict, i)->operation.ptr);
    }
    GArray *found = g_array_new(FALSE, FALSE, sizeof(UnwrittenOperation));
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        if (!outcome->shows_unwritten || g_hash_table_contains(answered, outcome->operation.ptr))
            continue;
        if (!unwritten_find(found, outcome->operation))
            g_array_append_val(found, ((UnwrittenOperation){outcome->operation, true}));
        UnwrittenOperation *own = (UnwrittenOperation *)unwritten_find(found, outcome->operation);

        own->may_be_blocked &= outcome->follows && outcome->status == NOT_FOUND;
    }
    return found;
}

const UnwrittenOperation *unwritten_find(const GArray *operations, Span operation) {
    for (guint i = 0; i < operations->len; i++) {
        if (span_equal(g_array_index(operations, UnwrittenOperation, i).operation, operation))
            return &g_array_index(operations, UnwrittenOperation, i);
    }
    return NULL;
}
