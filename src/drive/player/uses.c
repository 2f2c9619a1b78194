#include "drive/player/uses.h"

#include "analyse/compare/pairing.h"
#include "analyse/compare/words.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "model/endpoint/endpoint.h"

enum {
    LONGEST_PLAIN_BODY = 64 * 1024 // whose words are looked at; a longer one is an upload
};

typedef struct {
    const Transaction *transaction; // NULL for a response
    UseVisitor visit;
    void *context;
    GHashTable *records; // of the field, by offset
} Search;

bool header_is_protocol(Span name) {
    static const Span names[] = {
#define NAME(literal) {literal, sizeof(literal) - 1}
        NAME("Host"),
        NAME("Date"),
        NAME("Server"),
        NAME("Connection"),
        NAME("Content-Type"),
        NAME("Content-Length"),
        NAME("Content-Encoding"),
        NAME("User-Agent"),
        NAME("Keep-Alive"),
        NAME("Cache-Control"),
        NAME("Transfer-Encoding"),
        NAME("Pragma"),
        NAME("Expect"),
        NAME("Upgrade"),
        NAME("Origin"),
        NAME("Range"),
        NAME("Vary"),
        NAME("Allow"),
        NAME("Expires"),
        NAME("TE"),
        NAME("Content-Language"),
        NAME("X-HTTP-Method-Override")
#undef NAME
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (span_equal_nocase(name, names[i]))
            return true;
    }
    return span_starts_with_nocase(name, SPAN("Accept")) ||
           span_starts_with_nocase(name, SPAN("Access-Control-"));
}

static void offer(const Search *search, Use use, Span text) {
    use.text = text;
    if (text.len)
        search->visit(&use, search->context);
}

static void offer_placeholders(const Search *search, Use use, Span text) {
    use.is_placeholder = true;
    for (Span found; (found = placeholder_find(text)).ptr;) {
        use.text = found;
        if (search->records)
            use.record =
                g_hash_table_lookup(search->records, GSIZE_TO_POINTER(use_spot(&use).offset));
        offer(search, use, found);
        text = span_from(text, (size_t)(found.ptr - text.ptr) + found.len);
    }
}

static void offer_parts(const Search *search, Use use, Span text) {
    offer(search, use, text);
    Span part = text;
    if (use.value->kind == VALUE_SEGMENT)
        part = words_stem(span_slice(text, 0, span_until(text, 0, ";")));
    else if (use.value->kind == VALUE_HEADER && text.len > 2 && text.ptr[0] == '"')
        part = span_slice(text, 1, text.len - 1);
    else
        part = text_after_scheme(text);
    if (part.len != text.len)
        offer(search, use, part);
    if (span_find_byte(text, ',') == SPAN_NOT_FOUND)
        return;
    for (Span item; span_split(&text, ',', &item);)
        offer(search, use, span_trim(item));
}

static Layer *layer_holding(Layer *layer, Span part) {
    while (layer && !((uintptr_t)part.ptr - (uintptr_t)layer->text.ptr < layer->text.len))
        layer = layer->outer;
    return layer;
}

static void offer_key(const Search *search, const Value *value) {
    if (!value->name.len || !value_is_json(value) || !key_looks_like_id(value->name))
        return;
    Layer *outer = layer_holding(value->layer, value->name);
    if (!outer)
        return;
    Layer layer = layer_plain(outer, value->name, ESCAPING_JSON);
    Use use = {.field = value->field, .value = value, .layer = &layer, .is_key = true};
    if (search->records && placeholder_find(value->name).ptr)
        offer_placeholders(search, use, value->name);
    else
        offer(search, use, value->name);
}

static const void *search_value(const Value *value, void *context) {
    const Search *search = context;
    Use use = {.field = value->field, .value = value, .layer = value->layer};
    offer_key(search, value);
    if (value_is_container(value) || value->kind == VALUE_LITERAL || !value->text.len)
        return NULL;
    if (search->records && value->kind == VALUE_NUMBER) {
        use.record = g_hash_table_lookup(search->records,
                                         GSIZE_TO_POINTER(value_spot(value, value->text).offset));
        use.is_placeholder = use.record != NULL;
    }
    if (use.record)
        offer(search, use, use.record->placeholder);
    else if (search->records || !search->transaction)
        offer_placeholders(search, use, value->text);
    if (!use.record && !value->doubtful && !is_placeholder(value->text) &&
        !(value->field->part == PART_HEADER && header_is_protocol(value->field->name)))
        offer_parts(search, use, value->text);
    return NULL;
}

static GHashTable *offer_records(const Search *search, const Field *field) {
    const Transaction *transaction = search->transaction;
    GHashTable *records = NULL;
    g_autoptr(GString) where = NULL;
    for (size_t i = 0; transaction && i < transaction->redaction_count; i++) {
        const Redaction *record = &transaction->redactions[i];
        if (record->item != field->item)
            continue;
        if (!where)
            field_append_where(where = g_string_new(NULL), field);
        if (!span_equal(record->where, span_of_buffer(where)) ||
            record->offset > field->bytes->len ||
            record->length > field->bytes->len - record->offset)
            continue;
        records = records ?: g_hash_table_new(NULL, NULL);
        g_hash_table_insert(records, GSIZE_TO_POINTER(record->offset), (void *)record);
        offer(search, (Use){.field = field, .record = record, .is_placeholder = true},
              record->placeholder);
    }
    return records;
}

// Text has no names, so only a value that is long enough to need none is found in it.
static void offer_plain_words(const Search *search, const Field *field) {
    Span text = *field->bytes;
    if (text.len > LONGEST_PLAIN_BODY || byte_in(span_at(span_trim(text), 0), "{[<") ||
        !span_is_utf8(text))
        return;
    g_auto(Layer) layer = field_open_layer(field);
    for (Span rest = layer.text, word; (word = words_take(&rest)).len;) {
        bool stands_alone = (word.ptr == layer.text.ptr || g_ascii_isspace(word.ptr[-1])) &&
                            (!rest.len || g_ascii_isspace(rest.ptr[0]));
        if (stands_alone && word.len >= SHORT_VALUE && !placeholder_find(word).ptr)
            offer(search, (Use){.field = field, .layer = &layer}, word);
    }
}

static void search_field(const Field *field, void *context) {
    Search search = *(Search *)context;
    g_autoptr(GHashTable) records = search.records = offer_records(&search, field);
    bool is_header = field->part == PART_HEADER || field->part == PART_TRAILER;
    bool has_values = is_header ? !header_is_protocol(field->name)
                                : field->part == PART_PATH || field->part == PART_QUERY ||
                                      field->part == PART_BODY;
    if (field->part == PART_BODY)
        offer_plain_words(&search, field);
    if (has_values || records)
        walk_field(field, search_value, &search);
}

void uses_of_field(const Transaction *transaction, const Field *field, UseVisitor visit,
                   void *context) {
    search_field(field, &(Search){transaction, visit, context, NULL});
}

void uses_of_request(Transaction *transaction, UseVisitor visit, void *context) {
    fields_of_message(transaction->request, ROLE_REQUEST, search_field,
                      &(Search){transaction, visit, context, NULL});
}

void uses_of_response(Transaction *transaction, UseVisitor visit, void *context) {
    fields_of_message(transaction->response, ROLE_RESPONSE, search_field,
                      &(Search){NULL, visit, context, NULL});
}

bool use_is_cookie(const Use *use) {
    return use->value && use->value->kind == VALUE_COOKIE &&
           use->text.len == use->value->text.len && use->field->part == PART_HEADER;
}

Spot use_spot(const Use *use) {
    if (!use->value && use->record)
        return (Spot){.offset = use->record->offset, .length = use->record->length};
    bool is_zero =
        use->is_placeholder && use->value && use->value->kind == VALUE_NUMBER && !use->is_key;
    return layer_spot(use->layer, is_zero ? use->value->text : use->text);
}

// The path of a segment's URL, up to that segment.
static Span path_before(const Value *segment) {
    const Layer *url = segment->layer->outer;
    return span_slice(url->text, 0, (size_t)(segment->layer->raw.ptr - url->text.ptr));
}

Meaning use_meaning(const Use *use, const Message *request) {
    Meaning meaning = {0};
    const Value *value = use->value;
    if (use->is_key || (value && value->kind == VALUE_SEGMENT))
        meaning_add(&meaning, SPAN("id"));
    if (value && value->kind == VALUE_SEGMENT) {
        meaning_add_path(&meaning, path_before(value));
        return meaning;
    }
    // HTTP itself gives these headers another name than the value had when it was issued.
    if (word_is_among(use->field->name, "If-Match If-None-Match If-Range")) {
        meaning_add(&meaning, SPAN("ETag"));
        return meaning;
    }
    if (word_is_among(use->field->name, "Authorization Proxy-Authorization"))
        meaning_add(&meaning, SPAN("token"));
    for (value = value && use->is_key ? value->parent : value; value; value = value->parent) {
        if (value->name.len && !key_looks_like_id(value->name) &&
            meaning_add(&meaning, value->name))
            return meaning;
    }
    meaning_add_path(&meaning, endpoint_path(request));
    return meaning;
}
