#include "analyse/compare/verdict.h"

#include <stdlib.h>

static void outcome_clear(void *item) {
    Outcome *outcome = item;
    g_clear_pointer(&outcome->expected, transaction_free);
    g_clear_pointer(&outcome->actual, transaction_free);
    g_clear_pointer(&outcome->minor, g_array_unref);
    g_clear_pointer(&outcome->masks, g_array_unref);
}

Verdict *verdict_new(const char *expected_name, const char *actual_name) {
    Verdict *verdict = g_new0(Verdict, 1);
    verdict->expected_name = arena_copy(&verdict->arena, span_of_string(expected_name)).ptr;
    verdict->actual_name = arena_copy(&verdict->arena, span_of_string(actual_name)).ptr;
    verdict->outcomes = g_array_new(FALSE, TRUE, sizeof(Outcome));
    g_array_set_clear_func(verdict->outcomes, outcome_clear);
    verdict->differences = g_array_new(FALSE, FALSE, sizeof(Difference));
    verdict->minor = g_array_new(FALSE, FALSE, sizeof(Difference));
    verdict->masks = g_array_new(FALSE, FALSE, sizeof(Mask));
    verdict->substitutions = g_array_new(FALSE, FALSE, sizeof(Substitution));
    verdict->drift = g_array_new(FALSE, FALSE, sizeof(Difference));
    verdict->unused_rules = g_ptr_array_new_with_free_func(g_free);
    return verdict;
}

void verdict_free(Verdict *verdict) {
    g_array_unref(verdict->outcomes);
    g_array_unref(verdict->differences);
    g_array_unref(verdict->minor);
    g_array_unref(verdict->masks);
    g_array_unref(verdict->substitutions);
    g_array_unref(verdict->drift);
    g_ptr_array_unref(verdict->unused_rules);
    arena_clear(&verdict->arena);
    g_free(verdict);
}

bool verdict_passes(const Verdict *verdict) {
    return verdict->compared && !verdict->differences->len && !verdict->drift->len &&
           !(verdict->strict && verdict->minor->len);
}

static int by_index(const void *index, const void *outcome) {
    uint64_t wanted = *(const uint64_t *)index;
    uint64_t found = ((const Outcome *)outcome)->index;
    return (wanted > found) - (wanted < found);
}

const Outcome *verdict_find(const Verdict *verdict, uint64_t index) {
    const Outcome *outcome =
        bsearch(&index, verdict->outcomes->data, verdict->outcomes->len, sizeof(Outcome), by_index);
    g_assert(outcome);
    return outcome;
}

const char *outcome_kind_name(OutcomeKind kind) {
    static const char *const names[] = {"same", "different", "not reached"};
    return names[kind];
}
