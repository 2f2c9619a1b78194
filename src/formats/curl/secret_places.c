#include "formats/curl/secret_places.h"

#include "core/message/placeholder.h"
#include "decode/values/spelling_names.h"
#include "formats/curl/curl_protobuf.h"
#include "model/flow/uses.h"

typedef struct {
    Transaction *transaction;
    GArray *places;
    guint *numbers; // for each record: its place, from 1; else 0
} PlaceSearch;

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

// What stands in Protocol Buffers or in binary metadata must be written as it was.
static Escapings escapings_at(const Use *use) {
    Escapings escapings = {0};
    Span spelling = use->record->spelling;
    if (!span_ends_with_nocase(use->field->name, SPAN("-bin")) &&
        protobuf_kind_of_recoding(recoding_named(spelling)) == PROTOBUF_TEXT)
        return escapings_of_spelling(spelling);
    for (Span layer; escapings.count < MAX_LAYERS && span_split(&spelling, '+', &layer);) {
        if (curl_protobuf_filter(recoding_named(layer)))
            escapings.kinds[escapings.count++] =
                (uint8_t)escaping_of_recoding(recoding_named(layer));
    }
    return escapings;
}

// A corpus can be edited by hand, which leaves its records pointing at other bytes.
static bool fits(const GArray *places, const Use *use) {
    const Redaction *record = use->record;
    const SecretPlace *last =
        places->len ? &g_array_index(places, SecretPlace, places->len - 1) : NULL;
    if (last && last->field == use->field->bytes &&
        record->offset < last->record->offset + last->record->length)
        return false;
    Span there = span_slice(*use->field->bytes, record->offset, record->offset + record->length);
    Recoding recoding = recoding_named(record->spelling);
    return is_placeholder(record->placeholder) &&
           (!recoding_is_numeric(recoding) || curl_protobuf_filter(recoding)) &&
           (span_equal(there, record->placeholder) || span_equal(there, SPAN("0")) ||
            span_find_byte(there, '\0') != SPAN_NOT_FOUND); // UTF-16
}

// A record comes by itself, and then with each value that holds it: the innermost has the last
// word.
static void add_use(const Use *use, void *context) {
    PlaceSearch *search = context;
    const Redaction *record = use->record;
    guint *number = record ? &search->numbers[record - search->transaction->redactions] : NULL;
    if (number && !use->value && fits(search->places, use)) {
        Span before = span_slice(*use->field->bytes, 0, record->offset);
        SecretPlace place = {record, use->field->bytes, .escapings = escapings_at(use),
                             .is_basic = span_equal_nocase(before, SPAN("Basic "))};
        *number = g_array_append_val(search->places, place)->len;
    }
    if (!number || !*number || !use->value || use->is_key)
        return;
    SecretPlace *place = &g_array_index(search->places, SecretPlace, *number - 1);
    const Value *named = use->value;
    while (named && !named->name.len)
        named = named->parent;
    place->name = named ? arena_copy(&search->transaction->arena, named->name) : SPAN_ABSENT;
    if (!named && use->value->protobuf)
        place->name = value_name_by_method(&search->transaction->arena, use->value);
    Escapings escapings = use_spot(use).escapings;
    if (escapings.count >= place->escapings.count)
        place->escapings = escapings;
}

static void add_uses_of(const Field *field, void *search) {
    uses_of_field(((PlaceSearch *)search)->transaction, field, NULL, add_use, search);
}

GArray *secret_places_find(Transaction *transaction) {
    g_autofree guint *numbers = g_new0(guint, transaction->redaction_count);
    PlaceSearch search = {transaction, g_array_new(FALSE, FALSE, sizeof(SecretPlace)), numbers};
    uses_of_message(transaction, ROLE_REQUEST, NULL, add_use, &search);
    for (size_t i = 0; i < transaction->message_count; i++) {
        if (transaction->messages[i].from == SENDER_CLIENT)
            field_of_stream_message(transaction, i, add_uses_of, &search);
    }
    return search.places;
}

static bool is_percent(Escaping escaping) {
    return escaping == ESCAPING_PERCENT || escaping == ESCAPING_FORM;
}

Escapings escapings_beyond(const Redaction *record, Escapings known) {
    Escapings spelt = record ? escapings_of_spelling(record->spelling) : (Escapings){0};
    Escapings beyond = {0};
    for (size_t i = 0; i < spelt.count; i++) {
        size_t at = 0;
        while (at < known.count && known.kinds[at] != spelt.kinds[i] &&
               !(is_percent(known.kinds[at]) && is_percent(spelt.kinds[i])))
            at++;
        if (at < known.count)
            known.kinds[at] = ESCAPING_NONE;
        else
            beyond.kinds[beyond.count++] = spelt.kinds[i];
    }
    return beyond;
}

const char *secret_filter(Escaping escaping, Span spelling) {
    bool had_plus = span_find(spelling, SPAN("form")) != SPAN_NOT_FOUND;
    bool was_encoded = had_plus || span_find(spelling, SPAN("percent")) != SPAN_NOT_FOUND;
    if (recoding_of_escaping(escaping))
        return curl_protobuf_filter(recoding_of_escaping(escaping));
    switch (escaping) {
    case ESCAPING_PERCENT:
        return was_encoded ? "escape percent" : "escape segment";
    case ESCAPING_FORM:
        return had_plus ? "escape form" : was_encoded ? "escape percent" : "escape query";
    case ESCAPING_JSON:
        return "escape json";
    case ESCAPING_HTML:
        return "escape html";
    default:
        return escaping == ESCAPING_UTF16LE ? "iconv -f UTF-8 -t UTF-16LE"
                                            : "iconv -f UTF-8 -t UTF-16BE";
    }
}
