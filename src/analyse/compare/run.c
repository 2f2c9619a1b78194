#include "analyse/compare/run.h"

#include "analyse/compare/verdict.h"

Run *run_new(const char *name, uint16_t port, size_t count) {
    Run *run = g_new0(Run, 1);
    run->name = arena_copy(&run->arena, span_of_string(name)).ptr;
    run->port = arena_printf(&run->arena, "%u", port);
    run->answers = g_new0(Answer, count);
    run->count = count;
    run->substitutions = g_array_new(FALSE, FALSE, sizeof(Substitution));
    run->returned_recorded = id_map_new();
    run->returned_own = id_map_new();
    return run;
}

void run_free(Run *run) {
    for (size_t i = 0; i < run->count; i++)
        g_clear_pointer(&run->answers[i].transaction, transaction_free);
    g_free(run->answers);
    g_array_unref(run->substitutions);
    id_map_free(run->returned_recorded);
    id_map_free(run->returned_own);
    arena_clear(&run->arena);
    g_free(run);
}
