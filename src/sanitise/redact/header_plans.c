#include "sanitise/redact/header_plans.h"

#include "sanitise/redact/digest.h"

enum {
    MOST_CHANGES = 32
};

uint64_t header_key(const Finder *finder, const Field *field, uint64_t stamp) {
    // A `keep` may name one interim answer and not the next.
    if (field->part != PART_HEADER || field->role == ROLE_INTERIM ||
        span_ends_with_nocase(field->name, SPAN("-bin")))
        return 0;
    uint64_t parts[] = {span_hash(field->name), span_hash(*field->bytes),
                        finder_head_context(finder, field->role), stamp};
    return span_hash((Span){(const char *)parts, sizeof parts});
}

bool search_stands_alone(const Finder *finder, const Field *field, uint64_t request_uses) {
    return finder_request_uses(finder) == request_uses && !digest_in(field).len &&
           !digest_sent_back(field).len;
}

bool header_plans_recall(const HeaderPlans *plans, uint64_t key, const Field *field,
                         GArray *changes) {
    const HeaderPlan *plan = &plans->plans[key % HEADER_PLANS];
    if (!key || plan->key != key || !plan->is_known)
        return false;
    for (guint i = 0; i < plan->count; i++) {
        Replacement change = plan->changes[i];
        change.field = *field;
        change.at = field->name;
        g_array_append_val(changes, change);
    }
    return true;
}

// The bytes of any other secret are its transaction's.
static bool can_be_kept(const GArray *changes, guint first) {
    for (guint i = first; i < changes->len; i++) {
        if (!g_array_index(changes, Replacement, i).known)
            return false;
    }
    return changes->len - first <= MOST_CHANGES;
}

void header_plans_keep(HeaderPlans *plans, uint64_t key, const GArray *changes, guint first) {
    if (!key)
        return;
    HeaderPlan *plan = &plans->plans[key % HEADER_PLANS];
    guint count = changes->len - first;
    bool is_known = !count || (plan->key == key && can_be_kept(changes, first));
    g_clear_pointer(&plan->changes, g_free);
    *plan = (HeaderPlan){key, is_known, count, NULL};
    if (is_known && count)
        plan->changes =
            g_memdup2(&g_array_index(changes, Replacement, first), count * sizeof(Replacement));
}

void header_plans_clear(HeaderPlans *plans) {
    for (size_t i = 0; i < HEADER_PLANS; i++)
        g_free(plans->plans[i].changes);
    memset(plans, 0, sizeof *plans);
}
