#include "drive/check/needs.h"

#include "model/flow/origins.h"
#include "model/operation/operations.h"

typedef struct {
    Arena *arena;
    GArray *needs;
} NeedSearch;

static const void *any_place(const Candidate *issued G_GNUC_UNUSED, void *search) {
    return search;
}

static void note_need(const Candidate *sent, const void *place G_GNUC_UNUSED, uint64_t index,
                      void *context) {
    const NeedSearch *search = context;
    Need need = {sent->routed->index - 1, index - 1, arena_copy(search->arena, sent->text),
                 candidate_meaning(sent)};
    g_array_append_val(search->needs, need);
}

GArray *needs_find(Arena *arena, const Recording *recording, const Rules *rules) {
    NeedSearch search = {arena, g_array_new(FALSE, FALSE, sizeof(Need))};
    g_autoptr(Operations) operations = operations_new(rules);
    Origins *origins = origins_new((OriginHooks){any_place, note_need, &search});
    for (size_t i = 0; i < recording->count; i++) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        operations_learn(operations, recorded);
        origins_preview(origins, recorded);
    }
    g_autoptr(GString) endpoint = g_string_new(NULL);
    for (size_t i = 0; i < recording->count; i++) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        operations_name(operations, recorded, g_string_truncate(endpoint, 0), NULL);
        Span template = span_from(span_of_buffer(endpoint), strcspn(endpoint->str, " ") + 1);
        origins_add(origins, &(RoutedTransaction){recorded, i + 1, template,
                                                  .parameters = operations_parameters(operations)});
    }
    origins_free(origins);
    return search.needs;
}
