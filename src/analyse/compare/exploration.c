#include "analyse/compare/exploration.h"

static void discovery_clear(void *item) {
    g_ptr_array_unref(((Discovery *)item)->requests);
    g_ptr_array_unref(((Discovery *)item)->operations);
    g_hash_table_unref(((Discovery *)item)->secrets);
}

static void coverage_clear(void *item) {
    g_array_unref(((Coverage *)item)->recorded);
    g_array_unref(((Coverage *)item)->found);
}

Exploration *exploration_new(void) {
    Exploration *exploration = g_new(Exploration, 1);
    *exploration = (Exploration){.discoveries = g_array_new(FALSE, FALSE, sizeof(Discovery)),
                                 .coverage = g_array_new(FALSE, FALSE, sizeof(Coverage)),
                                 .old_failures = g_array_new(FALSE, FALSE, sizeof(OldFailure)),
                                 .saved = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(exploration->discoveries, discovery_clear);
    g_array_set_clear_func(exploration->coverage, coverage_clear);
    return exploration;
}

void exploration_free(Exploration *exploration) {
    g_array_unref(exploration->discoveries);
    g_array_unref(exploration->coverage);
    g_array_unref(exploration->old_failures);
    g_ptr_array_unref(exploration->saved);
    g_free(exploration);
}

const Discovery *exploration_find(const Exploration *exploration, uint64_t last_index) {
    for (guint i = 0; i < exploration->discoveries->len; i++) {
        if (exploration_discovery(exploration, i)->last_index == last_index)
            return exploration_discovery(exploration, i);
    }
    return NULL;
}

const char *severity_name(Severity severity) {
    static const char *const names[] = {"allows", "fails", "status", "body", "headers"};
    return names[severity];
}

const char *agreement_name(Agreement agreement) {
    static const char *const names[] = {"unknown", "same", "accepted", "unconfirmed", "different"};
    return names[agreement];
}
