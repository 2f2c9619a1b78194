#include "report/html/page_values.h"

#include "core/message/placeholder.h"
#include "model/endpoint/endpoint.h"
#include "model/flow/value_keys.h"

enum {
    LONGEST_ID = 200
};

struct PageValues {
    Shapes *shapes;
    GHashTable *ids;   // the hashes of those that only a name shows to be ids
    GHashTable *words; // a number for each, since their hashes differ from run to run
};

typedef struct {
    Span value;
    Span at;
    Meaning meaning; // empty if the value is the same anywhere
} ValuePlace;

typedef struct {
    PageValues *values;
    JsonWriter *json;
    const RoutedTransaction *routed;
    const Transaction *shown;
    Arena arena;
    GString *at; // scratch
    // Of the fields that make one part, such as the request's headers:
    GString *where;
    GPtrArray *places;
    GHashTable *latest; // place by value
    bool is_left_out;
} PlaceWriter;

PageValues *page_values_new(Shapes *shapes) {
    PageValues *values = g_new(PageValues, 1);
    *values = (PageValues){shapes, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return values;
}

void page_values_free(PageValues *values) {
    g_hash_table_unref(values->ids);
    g_hash_table_unref(values->words);
    g_free(values);
}

// Of a list, and of a text around a placeholder, only the parts are followed.
static bool is_one_value(Span text) {
    return text.len <= LONGEST_ID && span_find_byte(text, ',') == SPAN_NOT_FOUND &&
           !holds_placeholder(text);
}

static bool is_id_at_sight(Span text) {
    return text.len >= SHORT_VALUE && segment_looks_like_id(text) &&
           (is_one_value(text) || is_placeholder(text));
}

static bool is_id_by_name(const Candidate *candidate) {
    return candidate_is_named_id(candidate) && is_one_value(candidate->text);
}

static void learn_id(const Candidate *candidate, void *context) {
    Span text = candidate->text;
    if (is_id_by_name(candidate) && !is_id_at_sight(text) && text_stands_alone(text, true))
        g_hash_table_add(((PageValues *)context)->ids, GSIZE_TO_POINTER(span_hash(text)));
}

void page_values_learn(PageValues *values, Transaction *transaction) {
    RoutedTransaction routed = shapes_route(values->shapes, transaction, 0, &(Span){0});
    fields_of_transaction(transaction, candidates_of_field,
                          &(CandidateSearch){&routed, false, learn_id, values});
}

// An id whose names do not say what it is of, such as that of POST /new, could be any.
static void write_words(PageValues *values, JsonWriter *json, const Meaning *meaning) {
    if (!meaning->is_specific)
        return;
    write_open(json, NULL, '[');
    for (size_t i = 0; i < meaning->count; i++) {
        void *word = GUINT_TO_POINTER(meaning->words[i]);
        if (!g_hash_table_contains(values->words, word))
            g_hash_table_insert(values->words, word,
                                GUINT_TO_POINTER(g_hash_table_size(values->words)));
        write_count(json, NULL, GPOINTER_TO_UINT(g_hash_table_lookup(values->words, word)));
    }
    write_close(json, ']');
}

static VariableMatch match_of(const PlaceWriter *writer, const Candidate *candidate) {
    Span text = candidate->text;
    if (!writer->is_left_out &&
        (is_id_at_sight(text) ||
         g_hash_table_contains(writer->values->ids, GSIZE_TO_POINTER(span_hash(text)))))
        return MATCH_BY_VALUE;
    VariableMatch match = origins_match(shapes_origins(writer->values->shapes), candidate);
    if (match || writer->is_left_out || !is_id_by_name(candidate))
        return match;
    return text_stands_alone(text, true) ? MATCH_BY_VALUE : MATCH_BY_NAME;
}

static Span at_of(PlaceWriter *writer, const Candidate *candidate) {
    const Field *field = candidate->use->field;
    const Value *place = candidate_place(candidate);
    if (candidate->parameter || field->name.ptr)
        return candidate->parameter ? candidate->parameter->name : field->name;
    value_append_at(g_string_truncate(writer->at, 0), place);
    return span_of_buffer(writer->at);
}

static void add_place(const Candidate *candidate, void *context) {
    PlaceWriter *writer = context;
    VariableMatch match = match_of(writer, candidate);
    if (!match)
        return;
    ValuePlace place = {candidate->text, at_of(writer, candidate), .meaning.count = 0};
    if (match == MATCH_BY_NAME)
        place.meaning = candidate_meaning(candidate);
    // The same bytes come again from the inside, and a place with a name is the better one.
    ValuePlace *kept = g_hash_table_lookup(writer->latest, &place.value);
    bool is_same = kept && meaning_equal(&kept->meaning, &place.meaning);
    if (is_same && (span_equal(kept->at, place.at) || writer->is_left_out))
        return;
    if (!is_same || kept->at.len)
        g_ptr_array_add(writer->places, kept = arena_new(&writer->arena, ValuePlace, 1));
    *kept = (ValuePlace){arena_copy(&writer->arena, place.value),
                         arena_copy(&writer->arena, place.at), place.meaning};
    g_hash_table_insert(writer->latest, &kept->value, kept);
}

static void end_part(PlaceWriter *writer) {
    JsonWriter *json = writer->json;
    if (!writer->places->len)
        return;
    write_open(json, writer->where->str, '[');
    for (guint i = 0; i < writer->places->len; i++) {
        const ValuePlace *place = writer->places->pdata[i];
        write_open(json, NULL, '[');
        write_text(json, NULL, place->value);
        write_text(json, NULL, place->at);
        write_words(writer->values, json, &place->meaning);
        write_close(json, ']');
    }
    write_close(json, ']');
    g_ptr_array_set_size(writer->places, 0);
    g_hash_table_remove_all(writer->latest);
}

static void add_field(const Field *field, void *context) {
    PlaceWriter *writer = context;
    // Names alternate with values, and would end their part.
    if (field->part == PART_HEADER_NAME || field->part == PART_TRAILER_NAME)
        return;
    field_append_where(g_string_truncate(writer->at, 0), field);
    if (!g_string_equal(writer->at, writer->where)) {
        end_part(writer);
        g_string_assign(writer->where, writer->at->str);
    }
    const Message *shown =
        field->role == ROLE_REQUEST ? writer->shown->request : writer->shown->response;
    writer->is_left_out = field_is_streamed(field)
                              ? !writer->shown->messages[field->index - 1].body.ptr
                              : field->part == PART_BODY && !(shown && shown->body.ptr);
    candidates_of_field(field, &(CandidateSearch){writer->routed, true, add_place, writer});
}

void page_values_write(PageValues *values, JsonWriter *json, const RoutedTransaction *routed,
                       const Transaction *shown) {
    g_autoptr(GString) at = g_string_new(NULL);
    g_autoptr(GString) where = g_string_new(NULL);
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    g_autoptr(GHashTable) latest = span_table_new(NULL, NULL);
    PlaceWriter writer = {values, json, routed, shown, {0}, at, where, places, latest, false};
    write_open(json, "values", '{');
    fields_of_transaction(routed->transaction, add_field, &writer);
    end_part(&writer);
    write_close(json, '}');
    arena_clear(&writer.arena);
}

void page_values_write_links(PageValues *values, JsonWriter *json) {
    const GPtrArray *links = shapes_findings(values->shapes)->links;
    write_open(json, "link_values", '[');
    for (guint i = 0; i < links->len; i++) {
        const Link *link = links->pdata[i];
        write_open(json, NULL, '[');
        write_text(json, NULL, link->value);
        write_words(values, json, &link->meaning);
        write_close(json, ']');
    }
    write_close(json, ']');
}
