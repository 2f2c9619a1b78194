#include "drive/explore/catalogue.h"

#include "core/json/quote.h"

void catalogue_init(Catalogue *catalogue, const Rules *rules, uint32_t seed) {
    *catalogue = (Catalogue){.rules = rules,
                             g_rand_new_with_seed(seed),
                             g_ptr_array_new_with_free_func((GDestroyNotify)survey_free),
                             g_ptr_array_new(),
                             g_hash_table_new(NULL, NULL)};
}

void catalogue_clear(Catalogue *catalogue) {
    g_rand_free(catalogue->random);
    g_ptr_array_unref(catalogue->surveys);
    g_ptr_array_unref(catalogue->variations);
    g_hash_table_unref(catalogue->requests);
    arena_clear(&catalogue->arena);
}

static void *hash_of(const Message *request, const Variation *variation) {
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%p %p %p %p ", (const void *)variation->step,
                    (const void *)variation->after, (const void *)variation->without,
                    (const void *)variation->again);
    span_append(key, request->method);
    message_append_target(key, request);
    for (size_t i = 0; i < request->headers.count; i++) {
        span_append(g_string_append_c(key, '\n'), request->headers.items[i].name);
        span_append(g_string_append_c(key, ':'), request->headers.items[i].value);
    }
    return GSIZE_TO_POINTER(span_hash(span_of_buffer(key)) + span_hash(request->body));
}

static bool is_new(Catalogue *catalogue, const Variation *variation) {
    g_autoptr(Transaction) recorded = survey_transaction(variation->step);
    g_autoptr(Transaction) edited = variation_apply(variation->step, variation);
    g_hash_table_add(catalogue->requests,
                     hash_of(recorded->request, &(Variation){.step = variation->step}));
    return !rules_skip(catalogue->rules, edited->request) &&
           g_hash_table_add(catalogue->requests, hash_of(edited->request, variation));
}

static Span describe(Arena *arena, const Variation *variation) {
    GString *text = g_string_new(NULL);
    if (variation->place) {
        span_append(text, variation->place->label);
        g_string_append_c(text, ' ');
    }
    return arena_adopt(arena, g_string_append(text, variation->family));
}

Variation *catalogue_add(Catalogue *catalogue, Variation variation) {
    Arena *arena = &catalogue->arena;
    if (!is_new(catalogue, &variation))
        return NULL;
    Variation *kept = arena_new(arena, Variation, 1);
    *kept = variation;
    kept->edits = arena_new(arena, RequestEdit, variation.edit_count);
    for (size_t i = 0; i < variation.edit_count; i++)
        kept->edits[i] = variation.edits[i];
    kept->description =
        variation.description.ptr ? variation.description : describe(arena, &variation);
    kept->round += catalogue->delay;
    kept->order = g_rand_int(catalogue->random);
    kept->is_write |= variation.step->step->is_write;
    g_ptr_array_add(catalogue->variations, kept);
    return kept;
}

Variation *catalogue_add_edit(Catalogue *catalogue, Variation variation, RequestEdit edit) {
    variation.edits = &edit;
    variation.edit_count = 1;
    return catalogue_add(catalogue, variation);
}

RequestEdit edit_write(const RequestPlace *place, Span written) {
    return (RequestEdit){place->part, place->item, place->value, .text = written};
}

RequestEdit edit_set_text(Arena *arena, const RequestPlace *place, Span text) {
    GString *written = g_string_new(NULL);
    if (place->is_json)
        json_quote_text(written, text, JSON_MINIMAL);
    else
        escapings_write(written, &place->escapings, text);
    return edit_write(place, arena_adopt(arena, written));
}

RequestEdit edit_set_alike(Arena *arena, const RequestPlace *place, Span text) {
    return place->is_json && place->kind == NODE_NUMBER && span_is_digits(text) &&
                   (text.ptr[0] != '0' || text.len == 1)
               ? edit_write(place, text)
               : edit_set_text(arena, place, text);
}

RequestEdit edit_leave_out(const RequestPlace *place) {
    return (RequestEdit){place->part, place->item, place->gap,
                         .text = place->is_header ? SPAN_ABSENT : SPAN("")};
}

Span catalogue_invent_like(Catalogue *catalogue, Span text) {
    bool is_uuid = text_is_uuid(text);
    const char *alphabet =
        span_is_digits(text)                                  ? "123456789"
        : span_skip(text, 0, "0123456789abcdef-") == text.len ? "0123456789abcdef"
        : span_skip(text, 0, "0123456789ABCDEF-") == text.len ? "0123456789ABCDEF"
        : span_until(text, 0, G_CSET_A_2_Z) == text.len       ? G_CSET_a_2_z G_CSET_DIGITS
        : span_until(text, 0, G_CSET_a_2_z) == text.len       ? G_CSET_A_2_Z G_CSET_DIGITS
                                                        : G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS;
    // One draw, so that the length of a value does not change what the seed gives afterwards.
    g_autoptr(GRand) random = g_rand_new_with_seed(g_rand_int(catalogue->random));
    GString *out = g_string_new_len(text.ptr, (gssize)text.len);
    for (size_t i = 0; i < out->len; i++) {
        bool is_version =
            is_uuid && (i == strlen("01234567-0123-") || i == strlen("01234567-0123-0123-"));
        if (g_ascii_isalnum(out->str[i]) && !is_version)
            out->str[i] = alphabet[g_rand_int_range(random, 0, (gint32)strlen(alphabet))];
    }
    return arena_adopt(&catalogue->arena, out);
}
