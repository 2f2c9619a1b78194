#include "drive/explore/catalogue.h"

#include "core/json/quote.h"

void catalogue_init(Catalogue *catalogue, const Rules *rules, uint32_t seed) {
    *catalogue = (Catalogue){.rules = rules,
                             g_rand_new_with_seed(seed),
                             g_ptr_array_new_with_free_func((GDestroyNotify)survey_free),
                             g_ptr_array_new(),
                             .requests = g_hash_table_new(NULL, NULL)};
}

void catalogue_clear(Catalogue *catalogue) {
    g_rand_free(catalogue->random);
    g_ptr_array_unref(catalogue->surveys);
    g_ptr_array_unref(catalogue->variations);
    g_hash_table_unref(catalogue->requests);
    g_clear_pointer(&catalogue->loaded, transaction_free);
    arena_clear(&catalogue->arena);
}

Transaction *catalogue_transaction(Catalogue *catalogue, const SurveyStep *step) {
    if (catalogue->loaded_step != step) {
        g_clear_pointer(&catalogue->loaded, transaction_free);
        catalogue->loaded = survey_transaction(catalogue->loaded_step = step);
    }
    return catalogue->loaded;
}

// 0 if it changes nothing. It goes by the edits, since a body may be large.
static uint64_t hash_of_edit(Transaction *recorded, const RequestEdit *edit) {
    bool adds_header = edit->part == PART_HEADER && edit->item == NO_ITEM;
    Span field = adds_header ? SPAN("") : *request_field(recorded, edit);
    size_t end = edit->text.ptr ? MIN(edit->extent.end, field.len) : 0;
    size_t start = MIN(edit->extent.start, end);
    if (!adds_header && !edit->repeats && edit->text.ptr &&
        span_equal(edit->text, span_slice(field, start, end)))
        return 0;
    uint64_t key[] = {edit->part,
                      (uint64_t)edit->item,
                      edit->message,
                      edit->repeats,
                      start,
                      end,
                      edit->text.ptr ? span_hash(edit->text) : 0,
                      span_hash(edit->name)};
    return span_hash((Span){(const char *)key, sizeof key});
}

static bool is_new(Catalogue *catalogue, const Variation *variation) {
    uint64_t key[] = {variation->serial,
                      (uintptr_t)variation->after,
                      (uintptr_t)variation->without,
                      (uintptr_t)variation->again,
                      0,
                      (uintptr_t)variation->step};
    bool edits_head = false;
    for (const RequestEdit *edit = variation->edits;
         edit < variation->edits + variation->edit_count; edit++) {
        key[4] += hash_of_edit(catalogue_transaction(catalogue, variation->step), edit);
        edits_head |= edit->part != PART_BODY;
    }
    if (!(key[0] | key[1] | key[2] | key[3] | key[4]) ||
        !g_hash_table_add(catalogue->requests,
                          GSIZE_TO_POINTER(span_hash((Span){(const char *)key, sizeof key}))))
        return false;
    g_autoptr(Transaction) edited = edits_head ? variation_apply(variation->step, variation) : NULL;
    return !edited || !rules_skip(catalogue->rules, edited->request);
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
    kept->is_write |= variation.step->is_write;
    g_ptr_array_add(catalogue->variations, kept);
    return kept;
}

Variation *catalogue_add_edit(Catalogue *catalogue, Variation variation, RequestEdit edit) {
    variation.edits = &edit;
    variation.edit_count = 1;
    return catalogue_add(catalogue, variation);
}

RequestEdit edit_range(const RequestPlace *place, FieldRange range, Span written) {
    return (RequestEdit){
        place->part,    place->item, range, .text = written, .message = place->message,
        place->is_typed};
}

RequestEdit edit_write(const RequestPlace *place, Span written) {
    return edit_range(place, place->value, written);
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
    return edit_range(place, place->gap, place->is_header ? SPAN_ABSENT : SPAN(""));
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
