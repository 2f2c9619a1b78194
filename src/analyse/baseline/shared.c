#include "analyse/baseline/shared.h"

#include "decode/document/word_context.h"
#include "decode/document/words.h"

enum {
    LONGEST_SHARED_LINE = 200
};

struct SharedPlaces {
    Arena arena;
    GHashTable *by_key;
    GHashTable *operations; // that have a place with a treatment or a range
    GPtrArray *in_order;
    GString *key, *pointer, *detail;
};

SharedPlaces *shared_new(void) {
    SharedPlaces *shared = g_new(SharedPlaces, 1);
    *shared = (SharedPlaces){.by_key = span_table_new(g_free, NULL),
                             .operations = span_table_new(NULL, NULL),
                             .in_order = g_ptr_array_new(),
                             .key = g_string_new(NULL),
                             .pointer = g_string_new(NULL),
                             .detail = g_string_new(NULL)};
    return shared;
}

void shared_free(SharedPlaces *shared) {
    g_hash_table_unref(shared->by_key);
    g_hash_table_unref(shared->operations);
    g_ptr_array_unref(shared->in_order);
    g_string_free(shared->key, TRUE);
    g_string_free(shared->pointer, TRUE);
    g_string_free(shared->detail, TRUE);
    arena_clear(&shared->arena);
    g_free(shared);
}

static SharedPlace *find(SharedPlaces *shared, Span operation, Span pointer, Span detail) {
    GString *key = g_string_truncate(shared->key, 0);
    span_append(key, pointer);
    // The names of headers match in any letter case.
    if (span_at(pointer, 0) != '/')
        g_string_ascii_down(key);
    span_append(g_string_append_c(key, '\0'), operation);
    span_append(g_string_append_c(key, '\0'), detail);
    return g_hash_table_lookup(shared->by_key, &(Span){key->str, key->len});
}

SharedPlace *shared_enter(SharedPlaces *shared, Span operation, Span pointer, Span detail) {
    SharedPlace *place = find(shared, operation, pointer, detail);
    if (place)
        return place;
    Arena *arena = &shared->arena;
    place = arena_new(arena, SharedPlace, 1);
    *place = (SharedPlace){arena_copy(arena, operation), arena_copy(arena, pointer),
                           arena_copy(arena, detail), .position = SIZE_MAX};
    g_hash_table_insert(shared->by_key, span_dup(span_of_buffer(shared->key)), place);
    g_hash_table_add(shared->operations, &place->operation);
    g_ptr_array_add(shared->in_order, place);
    return place;
}

static SharedPlace *place_of(SharedPlaces *shared, Span operation, const Location *location,
                             unsigned width, bool makes) {
    location_append(g_string_truncate(shared->pointer, 0), location, STYLE_OF_RULE, true);
    location_append_detail(g_string_truncate(shared->detail, 0), location, width);
    return (makes ? shared_enter : find)(shared, operation, span_of_buffer(shared->pointer),
                                         span_of_buffer(shared->detail));
}

SharedPlace *shared_enter_location(SharedPlaces *shared, Span operation, const Location *location,
                                   unsigned width) {
    return place_of(shared, operation, location, width, true);
}

unsigned shared_treatment(SharedPlaces *shared, Span operation, const Location *location) {
    unsigned treatment = 0;
    if (!g_hash_table_contains(shared->operations, &operation))
        return 0;
    for (unsigned width = 0; width < (location_has_context(location) ? CONTEXT_WIDTHS : 1);
         width++) {
        const SharedPlace *place = place_of(shared, operation, location, width, false);
        treatment |= place ? place->treatment : 0;
    }
    return treatment;
}

SharedPlace *shared_range(SharedPlaces *shared, Span operation, const Location *location,
                          bool makes) {
    Span text = location->line ? location->node->text : SPAN("");
    if (location->kind != LOCATION_WORD || !span_holds(text, location->name) ||
        text.len > LONGEST_SHARED_LINE)
        return place_of(shared, operation, location, CONTEXT_WIDTHS - 1, makes);
    GString *wording = g_string_truncate(shared->detail, 0);
    words_append_masked(wording, span_between(text.ptr, location->name.ptr));
    words_append_masked(g_string_append(wording, "{}"),
                        span_between(span_end(location->name), span_end(text)));
    if (!text_has_word(span_of_buffer(wording)))
        return place_of(shared, operation, location, CONTEXT_WIDTHS - 1, makes);
    return (makes ? shared_enter : find)(shared, SPAN(""), SPAN(""),
                                         span_trim(span_of_buffer(wording)));
}

const GPtrArray *shared_places(const SharedPlaces *shared) {
    return shared->in_order;
}
