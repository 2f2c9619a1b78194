#include "report/html/page_values.h"

#include "core/base/byte_vector.h"
#include "core/base/decimal.h"
#include "core/message/placeholder.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"
#include "model/flow/value_keys.h"

enum {
    LONGEST_ID = 200
};

struct PageValues {
    Shapes *shapes;
    HashMap ids;       // the hashes of those that only a name shows to be ids
    HashMap short_ids; // the short_hash of each
    HashMap variables; // a number for each, since their hashes differ from run to run
    SeenFields learnt;
};

typedef struct {
    const PageValues *values;
    PagePlaces *places;
    SeenFields *without_places;
    JsonWriter *json;
    const RoutedTransaction *routed;
    const Transaction *shown;
    Field part; // one of the fields that make the part in hand, without its bytes
    bool is_left_out;
    size_t bytes_counted; // of the field,
    size_t units_counted; // and what they come to in UTF-16
} PlaceWriter;

PageValues *page_values_new(Shapes *shapes) {
    PageValues *values = g_new0(PageValues, 1);
    values->shapes = shapes;
    return values;
}

void page_values_free(PageValues *values) {
    hash_map_clear(&values->ids);
    hash_map_clear(&values->variables);
    hash_map_clear(&values->short_ids);
    g_free(values);
}

static inline ByteVector commas(ByteVector bytes) {
    return (ByteVector)(bytes == ',');
}

// Of a list, and of a text around a placeholder, only the parts are followed.
static bool is_one_value(Span text) {
    return text.len <= LONGEST_ID && !bytes_hold(text.ptr, text.len, commas) &&
           !holds_placeholder(text);
}

static bool is_id_by_format(Span text) {
    return text.len >= SHORT_VALUE &&
           (is_placeholder(text) || (segment_looks_like_id(text) && is_one_value(text)));
}

// Such as <div id="main">.
static bool is_word_of_html(const Candidate *candidate) {
    const Field *field = candidate->use->field;
    return field->part == PART_BODY && text_is_plain_words(candidate->text) &&
           message_is_html(field->message);
}

static bool is_id_by_name(const Candidate *candidate) {
    return candidate_is_named_id(candidate) && is_one_value(candidate->text) &&
           !is_word_of_html(candidate);
}

// Any other may be an id that some transaction names, which is not known until all are learnt.
CandidateKeeping page_values_keeping(const Candidate *candidate) {
    Span text = candidate->text;
    if (is_id_by_format(text))
        return KEEP_BY_FORMAT;
    if (is_id_by_name(candidate))
        return KEEP_BY_NAME;
    return text.len >= SHORTEST_POSSIBLE_ID && text.len <= LONGEST_ID ? KEEP_HASH : KEEP_NOTHING;
}

static void learn_id(const Candidate *candidate, void *context) {
    PageValues *values = context;
    Span text = candidate->text;
    if (!text_stands_alone(text, true) || is_id_by_format(text) || !is_id_by_name(candidate))
        return;
    hash_map_add(&values->ids, candidate->hash);
    hash_map_add(&values->short_ids, short_hash(candidate->hash));
}

void page_values_learn(PageValues *values, const RoutedTransaction *routed) {
    fields_of_transaction(routed->transaction, listed_candidates_of_field,
                          &(CandidateSearch){routed, false, learn_id, values, LISTED_BY_NAME,
                                             .seen = &values->learnt});
}

static uint64_t number_of(PageValues *values, uint64_t variable) {
    uint64_t *number = hash_map_at(&values->variables, variable);
    if (!*number)
        *number = values->variables.count;
    return *number;
}

// False unless the candidate can be followed. An id that no request sends back is no variable of
// flow's, and goes by the last word of its name.
static bool identify(const PlaceWriter *writer, const Candidate *candidate, ValuePlace *place) {
    const Origins *origins = shapes_origins(writer->values->shapes);
    Span text = candidate->text;
    uint64_t hash = candidate->hash;
    VariableMatch match = origins_match(origins, candidate);
    *place = (ValuePlace){text, .hash = hash, .is_issued = match.is_issued};
    if (!match.key && writer->is_left_out)
        return false;
    if (candidate->reasons & LISTED_BY_FORMAT || is_id_by_format(text) ||
        hash_map_has(&writer->values->ids, hash))
        return true;
    if (match.key) {
        place->variable = origins_variable(origins, match.key, text);
        return true;
    }
    if (!is_id_by_name(candidate))
        return false;
    ValueKeys keys = {.count = 0};
    value_keys_add_named(&keys, hash, candidate_meaning(candidate));
    place->variable = keys.count ? keys.keys[0] : hash;
    return true;
}

static bool may_be_followed(Span text, unsigned reasons, void *context) {
    const PageValues *values = ((const PlaceWriter *)context)->values;
    if (reasons != LISTED_AS_SENT)
        return true;
    uint64_t hash = span_hash(text);
    return hash_map_has(origins_sent_back(shapes_origins(values->shapes)), short_hash(hash)) ||
           (text.len >= SHORTEST_POSSIBLE_ID && hash_map_has(&values->ids, hash));
}

// Offsets mostly grow, so the count goes on from the last.
static size_t units_before(PlaceWriter *writer, Span text, size_t offset) {
    if (offset < writer->bytes_counted)
        writer->bytes_counted = writer->units_counted = 0;
    text.len = MIN(offset, text.len);
    while (writer->bytes_counted < text.len) {
        size_t ascii = span_skip_ascii(text, writer->bytes_counted) - writer->bytes_counted;
        unsigned char byte = (unsigned char)text.ptr[writer->bytes_counted];
        writer->units_counted += ascii ?: (size_t)((byte & 0xc0) != 0x80) + (byte >= 0xf0);
        writer->bytes_counted += ascii ?: 1;
    }
    return writer->units_counted;
}

// A page shows HTML by lines, which have no names to tell one 3 from another.
static void locate_in_markup(PlaceWriter *writer, const Candidate *candidate, ValuePlace *place) {
    const Use *use = candidate->use;
    if (!place->variable || writer->is_left_out || use->field->part != PART_BODY)
        return;
    Span body = *use->field->bytes;
    Span written = span_at(span_trim(body), 0) == '<' ? candidate_written(candidate) : SPAN_ABSENT;
    if (!written.ptr)
        return;
    place->start = units_before(writer, body, (size_t)(written.ptr - body.ptr));
    place->end = units_before(writer, body, (size_t)(span_end(written) - body.ptr));
}

static Span at_of(PlaceWriter *writer, const Candidate *candidate) {
    const Field *field = candidate->use->field;
    const Value *place = candidate_place(candidate);
    if (candidate->parameter || field->name.ptr)
        return candidate->parameter ? candidate->parameter->name : field->name;
    GString *at = g_string_truncate(page_places_scratch(writer->places), 0);
    value_append_at(at, place);
    return span_of_buffer(at);
}

static void add_place(const Candidate *candidate, void *context) {
    PlaceWriter *writer = context;
    ValuePlace place;
    bool is_followed = identify(writer, candidate, &place);
    // A value that was sent back may be a variable at another endpoint, or later.
    writer->without_places->is_needed_again |=
        is_followed || origins_may_be_sent_back(shapes_origins(writer->values->shapes), candidate);
    if (!is_followed)
        return;
    place.at = at_of(writer, candidate);
    locate_in_markup(writer, candidate, &place);
    page_places_add(writer->places, place, writer->is_left_out);
}

static void end_part(const PlaceWriter *writer) {
    if (page_places_are_empty(writer->places))
        return;
    GString *where = g_string_truncate(page_places_scratch(writer->places), 0);
    field_append_where(where, &writer->part);
    page_places_write(writer->places, writer->json, where->str);
}

static void add_field(const Field *field, void *context) {
    PlaceWriter *writer = context;
    // Names alternate with values, and would end their part.
    if (field->part == PART_HEADER_NAME || field->part == PART_TRAILER_NAME)
        return;
    const Field *part = &writer->part;
    if (field->part != part->part || field->role != part->role || field->index != part->index) {
        end_part(writer);
        writer->part = (Field){field->role, field->index, .part = field->part};
    }
    writer->bytes_counted = writer->units_counted = 0;
    const Message *shown =
        field->role == ROLE_REQUEST ? writer->shown->request : writer->shown->response;
    writer->is_left_out = field_is_streamed(field)
                              ? !writer->shown->messages[field->index - 1].body.ptr
                              : field->part == PART_BODY && !(shown && shown->body.ptr);
    listed_candidates_of_field(field, &(CandidateSearch){writer->routed, true, add_place, writer,
                                                         .may_want = may_be_followed,
                                                         .seen = writer->without_places});
}

void page_values_write(const PageValues *values, PagePlaces *places, SeenFields *without_places,
                       JsonWriter *json, const RoutedTransaction *routed,
                       const Transaction *shown) {
    RoutedTransaction own = *routed;
    if (candidate_list_left_out(own.answer_list, &values->short_ids) ||
        candidate_list_left_out(own.answer_list, origins_sent_back(shapes_origins(values->shapes))))
        own.answer_list = SPAN_ABSENT;
    PlaceWriter writer = {values, places, without_places, json, &own, .shown = shown};
    write_open(json, "values", '{');
    fields_of_transaction(routed->transaction, add_field, &writer);
    end_part(&writer);
    write_close(json, '}');
}

void page_values_append(PageValues *values, GString *out, Span written) {
    uint64_t variable;
    for (size_t at; (at = span_find_byte(written, '\0')) != SPAN_NOT_FOUND;
         written = span_from(written, at + 1 + sizeof variable)) {
        span_append(out, span_slice(written, 0, at));
        memcpy(&variable, written.ptr + at + 1, sizeof variable);
        decimal_append(out, number_of(values, variable));
    }
    span_append(out, written);
}

static void write_case(PageValues *values, JsonWriter *json, const LinkCase *one) {
    uint64_t variable = origins_variable(shapes_origins(values->shapes), one->key, one->value);
    write_open(json, NULL, '{');
    write_text(json, "value", one->value);
    if (variable)
        write_count(json, "variable", number_of(values, variable));
    write_count(json, "from_index", one->from_index);
    write_count(json, "index", one->index);
    write_close(json, '}');
}

void page_values_write_links(PageValues *values, JsonWriter *json) {
    const GPtrArray *links = shapes_findings(values->shapes)->links;
    write_open(json, "link_values", '[');
    for (guint i = 0; i < links->len; i++) {
        const GArray *cases = ((const Link *)links->pdata[i])->cases;
        write_open(json, NULL, '[');
        for (guint k = 0; k < cases->len; k++)
            write_case(values, json, &g_array_index(cases, LinkCase, k));
        write_close(json, ']');
    }
    write_close(json, ']');
}
