#include "formats/curl/secret_places.h"

#include "core/message/placeholder.h"
#include "decode/values/spelling_names.h"

typedef struct {
    Transaction *transaction;
    GHashTable *records; // from a field's label to a GArray of SecretPlace
    SecretPlaces *places;
    GArray *in_field;
} PlaceSearch;

static void append_item(GString *label, int64_t item) {
    g_string_append_printf(label, " %" G_GINT64_FORMAT, item);
}

static void free_list(void *list) {
    g_array_unref(list);
}

// For a place that the walk does not reach.
static Escapings escapings_of_spelling(Span spelling) {
    Escapings escapings = {0};
    Escaping escaping;
    unsigned style;
    while (escapings.count < MAX_LAYERS && spelling_take_layer(&spelling, &escaping, &style)) {
        if (escaping != ESCAPING_NONE)
            escapings.kinds[escapings.count++] = (uint8_t)escaping;
    }
    return escapings;
}

static void file_record(PlaceSearch *search, const Redaction *record) {
    g_autoptr(GString) label = g_string_new(NULL);
    span_append(label, record->where);
    append_item(label, record->item);
    Span key = span_of_buffer(label);
    GArray *list = g_hash_table_lookup(search->records, &key);
    if (!list) {
        list = g_array_new(FALSE, FALSE, sizeof(SecretPlace));
        g_hash_table_insert(search->records, span_dup(key), list);
    }
    SecretPlace place = {.record = record, .escapings = escapings_of_spelling(record->spelling)};
    g_array_append_val(list, place);
}

static int compare_places(const void *a, const void *b) {
    uint64_t first = ((const SecretPlace *)a)->record->offset;
    uint64_t second = ((const SecretPlace *)b)->record->offset;
    return (first > second) - (first < second);
}

static Span nearest_name(const Value *value) {
    while (value && !value->name.len)
        value = value->parent;
    return value ? value->name : SPAN_ABSENT;
}

static void describe_place(PlaceSearch *search, const Value *value, Span part) {
    Spot spot = value_spot(value, part);
    Redaction sought = {.offset = spot.offset};
    guint index;
    if (!g_array_binary_search(search->in_field, &(SecretPlace){.record = &sought}, compare_places,
                               &index))
        return;
    SecretPlace *place = &g_array_index(search->in_field, SecretPlace, index);
    place->name = arena_copy(&search->transaction->arena, nearest_name(value));
    if (spot.escapings.count >= place->escapings.count)
        place->escapings = spot.escapings;
}

// Values inside a value are visited after it, so the innermost has the last word.
static const void *visit_value(const Value *value, void *context) {
    if (value->kind == VALUE_NUMBER)
        describe_place(context, value, value->text);
    Span rest = value_is_container(value) ? SPAN_ABSENT : value->text;
    for (Span found; rest.len && (found = placeholder_find(rest)).ptr;) {
        describe_place(context, value, found);
        rest = span_from(rest, (size_t)(found.ptr - rest.ptr) + found.len);
    }
    return NULL;
}

// A corpus can be edited by hand, which leaves its records pointing at other bytes.
static bool fits(const Redaction *record, Span field, uint64_t earliest) {
    if (record->offset < earliest || record->offset > field.len ||
        record->length > field.len - record->offset || !is_placeholder(record->placeholder))
        return false;
    Span there = span_slice(field, record->offset, record->offset + record->length);
    return span_equal(there, record->placeholder) || span_equal(there, SPAN("0")) ||
           span_find_byte(there, '\0') != SPAN_NOT_FOUND; // UTF-16
}

static void visit_field(const Field *field, void *context) {
    PlaceSearch *search = context;
    g_autoptr(GString) label = g_string_new(NULL);
    field_append_where(label, field);
    append_item(label, field->item);
    Span key = span_of_buffer(label);
    GArray *recorded = g_hash_table_lookup(search->records, &key);
    if (!recorded)
        return;
    g_array_sort(recorded, compare_places);
    GArray *fitting = g_array_new(FALSE, FALSE, sizeof(SecretPlace));
    uint64_t end = 0;
    for (guint i = 0; i < recorded->len; i++) {
        SecretPlace place = g_array_index(recorded, SecretPlace, i);
        if (!fits(place.record, *field->bytes, end))
            continue;
        end = place.record->offset + place.record->length;
        if (span_equal(place.record->spelling, SPAN("json-number")))
            place.escapings.count = 0;
        g_array_append_val(fitting, place);
    }
    g_ptr_array_add(search->places->lists, fitting);
    if (!fitting->len)
        return;
    g_hash_table_insert(search->places->by_field, field->bytes, fitting);
    search->in_field = fitting;
    walk_field(field, visit_value, search);
}

SecretPlaces secret_places_find(Transaction *transaction) {
    SecretPlaces places = {.by_field = g_hash_table_new(NULL, NULL),
                           .lists = g_ptr_array_new_with_free_func(free_list)};
    g_autoptr(GHashTable) records = span_table_new(g_free, free_list);
    PlaceSearch search = {.transaction = transaction, .records = records, .places = &places};
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        if (span_starts_with(transaction->redactions[i].where, SPAN("request.")))
            file_record(&search, &transaction->redactions[i]);
    }
    if (g_hash_table_size(records))
        fields_of_message(transaction->request, ROLE_REQUEST, visit_field, &search);
    return places;
}

const GArray *secret_places_in(const SecretPlaces *places, const Span *field) {
    return g_hash_table_lookup(places->by_field, field);
}

void secret_places_clear(SecretPlaces *places) {
    g_hash_table_unref(places->by_field);
    g_ptr_array_unref(places->lists);
}
