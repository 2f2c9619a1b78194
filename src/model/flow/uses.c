#include "model/flow/uses.h"

#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/word_context.h"
#include "decode/document/words.h"
#include "model/endpoint/endpoint.h"
#include "model/flow/field_records.h"
#include "model/flow/location.h"

enum {
    LONGEST_FREE_TEXT = 64 * 1024, // whose words are looked at; a longer one is an upload
    NAMING_WORDS = 3,
    FEW_RECORDS = 8
};

// Those of one field. Most have too few to be worth a table.
typedef struct {
    const Redaction *few[FEW_RECORDS]; // the first
    size_t count;
    GHashTable *others; // by offset; or NULL
} FieldRecords;

typedef struct {
    const Transaction *transaction;
    const Bindings *bindings;
    bool wants_texts; // and not what is in them
    UseVisitor visit;
    void *context;
    const FieldRecords *records; // NULL if the field has none
    const Use *whole;            // the text at hand
    bool in_protocol;            // the field is such a header
    Repeats *repeats;            // NULL to walk everything
    bool wants_both;             // texts and placeholders
} UseSearch;

bool header_is_protocol(Span name) {
    return span_starts_with_nocase(name, SPAN("Accept")) ||
           span_starts_with_nocase(name, SPAN("Access-Control-")) ||
           word_is_among(name, "Content-Type Content-Length Date Server Connection User-Agent "
                               "Content-Encoding Keep-Alive Cache-Control Transfer-Encoding Pragma "
                               "Expect Upgrade Range Vary Allow Expires TE Content-Language "
                               "X-HTTP-Method-Override grpc-timeout grpc-status grpc-encoding "
                               "grpc-accept-encoding");
}

static inline bool has_own_values(const Field *field) {
    if (field->part == PART_HEADER || field->part == PART_TRAILER)
        return !header_is_protocol(field->name);
    return field_carries_values(field);
}

bool field_may_have_uses(const Transaction *transaction, const Field *field) {
    RecordCursor cursor = records_of_field(transaction, field);
    return has_own_values(field) || records_next(&cursor);
}

bool stands_apart(Span text, Span part) {
    Span before = span_between(text.ptr, part.ptr);
    Span after = span_between(span_end(part), span_end(text));
    if (byte_in(span_at(before, before.len - 1), "-.:/_") &&
        g_ascii_isdigit(span_at(before, before.len - 2)))
        return false;
    if (byte_in(span_at(after, 0), "-.:/_") && g_ascii_isdigit(span_at(after, 1)))
        return false;
    return !span_equal(before, SPAN("-")) && (before.len || span_at(after, 0) != ' ');
}

// A secret such as T0 goes back as a credential under any name. A short number is too common.
static bool is_credential(const Use *use) {
    return use->value && use->value->kind == VALUE_HEADER && !span_is_digits(use->text) &&
           name_has_word(use->field->name,
                         "authorization auth token sid session key secret csrf xsrf");
}

static Variable *find_variable(const UseSearch *search, const Use *use) {
    if (!search->bindings || !bindings_mention(search->bindings, use->text))
        return NULL;
    bool is_short = use->text.len < SHORT_VALUE;
    if (is_short &&
        (!use->value || !stands_apart(search->whole ? search->whole->text : use->text, use->text)))
        return NULL;
    const Message *request = search->transaction->request;
    Meaning meaning = use_meaning(use, request ? endpoint_path(request) : SPAN(""));
    Variable *variable = bindings_find(search->bindings, use->text, &meaning);
    return variable || !is_credential(use) ? variable
                                           : bindings_find(search->bindings, use->text, NULL);
}

static bool visit_part(Span part, void *context) {
    UseSearch *search = context;
    Use use = *search->whole;
    use.text = part;
    bool is_inseparable =
        use.value && value_is_recoded(use.value) && part.len < use.value->text.len;
    if (is_inseparable || is_placeholder(part) || !(use.variable = find_variable(search, &use)))
        return false;
    search->visit(&use, search->context);
    return true;
}

static void visit_placeholder(const UseSearch *search, Use use, Span placeholder) {
    use.is_placeholder = true;
    use.text = placeholder;
    use.variable = find_variable(search, &use);
    search->visit(&use, search->context);
}

static const Redaction *record_at(const UseSearch *search, Layer *layer, Span part) {
    const FieldRecords *records = search->records;
    if (!records)
        return NULL;
    size_t offset = layer_spot(layer, part).offset;
    const Redaction *found =
        records->others ? g_hash_table_lookup(records->others, GSIZE_TO_POINTER(offset)) : NULL;
    for (size_t i = MIN(records->count, FEW_RECORDS); !found && i-- > 0;)
        found = records->few[i]->offset == offset ? records->few[i] : NULL;
    return found;
}

static void visit_placeholders(const UseSearch *search, Use use) {
    for (Span found, rest = use.text; (found = placeholder_find(rest)).ptr;) {
        use.record = record_at(search, use.layer, found);
        visit_placeholder(search, use, found);
        rest = span_between(span_end(found), span_end(rest));
    }
}

static inline void search_text(UseSearch *search, const Use *use, bool has_variables) {
    search->whole = use;
    if (search->wants_texts && has_variables)
        search->visit(use, search->context);
    if (search->bindings && has_variables)
        bindings_search(search->bindings, use->text, visit_part, search);
    if (search->records && use->value && holds_placeholder(use->text))
        visit_placeholders(search, *use);
    search->whole = NULL;
}

__attribute__((noinline)) static void search_key(UseSearch *search, const Value *value) {
    Layer *outer = value->layer;
    while (outer && !span_holds(outer->text, value->name))
        outer = outer->outer;
    if (!outer)
        return;
    Layer layer =
        layer_plain(outer, value->name, value_is_json(value) ? ESCAPING_JSON : ESCAPING_NONE);
    search_text(search, &(Use){value->field, value, value->name, &layer, .is_key = true}, true);
}

static const void *search_value(const Value *value, void *context) {
    UseSearch *search = context;
    Use use = {value->field, value, value->text, value->layer, .record = NULL};
    if (value->name.len && (value_is_json(value) || value->kind == VALUE_PARAMETER) &&
        key_looks_like_id(value->name))
        search_key(search, value);
    if (value_is_container(value) || value->kind == VALUE_LITERAL || !value->text.len)
        return NULL;
    // A secret number is written 0, and only its record says so.
    bool may_be_secret =
        search->records && ((value->kind == VALUE_NUMBER && value->text.ptr[0] == '0') ||
                            (value->protobuf && value->protobuf->kind == PROTOBUF_TIMESTAMP));
    if (may_be_secret && search->repeats)
        repeats_need_again(search->repeats);
    if (may_be_secret && (use.record = record_at(search, use.layer, use.text)))
        visit_placeholder(search, use, use.record->placeholder);
    else
        search_text(search, &use, !value->doubtful && !search->in_protocol);
    return NULL;
}

static void add_field_record(FieldRecords *records, const Redaction *record) {
    if (records->count++ < FEW_RECORDS) {
        records->few[records->count - 1] = record;
        return;
    }
    records->others = records->others ?: g_hash_table_new(NULL, NULL);
    g_hash_table_insert(records->others, GSIZE_TO_POINTER(record->offset), (void *)record);
}

static void visit_records(const UseSearch *search, const Field *field, FieldRecords *records) {
    records->count = 0;
    records->others = NULL;
    if (search->wants_texts && !search->wants_both)
        return;
    RecordCursor cursor = records_of_field(search->transaction, field);
    for (const Redaction *record; (record = records_next(&cursor));) {
        add_field_record(records, record);
        visit_placeholder(search, (Use){.field = field, .record = record}, record->placeholder);
    }
}

__attribute__((noinline)) static void walk_for_uses(UseSearch search, const Field *field,
                                                    bool is_own) {
    FieldRecords records;
    visit_records(&search, field, &records);
    search.records = records.count ? &records : NULL;
    bool is_header = field->part == PART_HEADER || field->part == PART_TRAILER;
    bool is_content = field->part == PART_PATH || field->part == PART_BODY;
    search.in_protocol = is_header && !is_own;
    bool has_values = (search.bindings || search.wants_texts) && is_own;
    // A value may span a path's segments, or stand in text that has no names.
    if (has_values && is_content && field->bytes->len <= LONGEST_FREE_TEXT &&
        !byte_in(span_at(span_trim(*field->bytes), 0), "{[") && !field_is_protobuf(field)) {
        g_auto(Layer) layer = field_open_layer(field);
        search_text(&search, &(Use){.field = field, .text = layer.text, .layer = &layer}, true);
    }
    if (search.repeats)
        walk_field_past_repeats(field, search.repeats, records.count > 0, search_value, &search);
    else if (has_values || records.count)
        walk_field(field, search_value, &search);
    if (records.others)
        g_hash_table_unref(records.others);
}

static void search_field(const Field *field, void *context) {
    const UseSearch *search = context;
    bool is_own = has_own_values(field);
    if (is_own || search->repeats || search->transaction->redaction_count)
        walk_for_uses(*search, field, is_own);
}

void uses_of_field(const Transaction *transaction, const Field *field, const Bindings *bindings,
                   UseVisitor visit, void *context) {
    search_field(field, &(UseSearch){transaction, bindings, false, visit, .context = context});
}

void texts_of_field(const Transaction *transaction, const Field *field, UseVisitor visit,
                    void *context) {
    search_field(field, &(UseSearch){transaction, NULL, true, visit, .context = context});
}

void texts_and_placeholders_of_field(const Transaction *transaction, const Field *field,
                                     Repeats *repeats, UseVisitor visit, void *context) {
    search_field(field, &(UseSearch){transaction, NULL, true, visit, context, .repeats = repeats,
                                     .wants_both = true});
}

static void search_message(UseSearch search, Role role) {
    const Transaction *transaction = search.transaction;
    Message *message = role == ROLE_REQUEST ? transaction->request : transaction->response;
    if (message)
        fields_of_message(message, role, search_field, &search);
}

void uses_of_message(const Transaction *transaction, Role role, const Bindings *bindings,
                     UseVisitor visit, void *context) {
    search_message((UseSearch){transaction, bindings, false, visit, .context = context}, role);
}

void texts_of_message(const Transaction *transaction, Role role, UseVisitor visit, void *context) {
    search_message((UseSearch){transaction, NULL, true, visit, .context = context}, role);
}

static void search_stream(UseSearch search, Sender from) {
    const Transaction *transaction = search.transaction;
    for (size_t i = 0; i < transaction->message_count; i++) {
        if (transaction->messages[i].from == from)
            field_of_stream_message(transaction, i, search_field, &search);
    }
}

void uses_of_stream(const Transaction *transaction, Sender from, UseVisitor visit, void *context) {
    search_stream((UseSearch){transaction, NULL, false, visit, .context = context}, from);
}

void texts_of_stream(const Transaction *transaction, Sender from, UseVisitor visit, void *context) {
    search_stream((UseSearch){transaction, NULL, true, visit, .context = context}, from);
}

bool use_is_cookie(const Use *use) {
    return use->value && use->value->kind == VALUE_COOKIE &&
           use->text.len == use->value->text.len && use->field->part == PART_HEADER;
}

Spot use_spot(const Use *use) {
    if (!use->layer)
        return (Spot){.offset = use->record->offset, .length = use->record->length};
    return layer_spot(use->layer,
                      span_holds(use->layer->text, use->text) ? use->text : use->value->text);
}

void use_append_at(GString *out, const Use *use) {
    if (use->field->name.ptr)
        span_append(out, use->field->name);
    else if (use->value)
        value_append_at(out, use->is_key ? use->value->parent : use->value);
}

// As in Orders(5) and "id eq 5". An authentication scheme names nothing.
static bool add_words_before(Meaning *meaning, const Use *use) {
    Span text = use->is_key ? use->value->name : text_after_scheme(use->value->text);
    Span word = use->text;
    for (int i = 0;
         i < NAMING_WORDS && span_holds(text, word) && (word = words_name_before(text, word)).len;
         i++) {
        if (meaning_add(meaning, word))
            return true;
    }
    return false;
}

// What a client has seen last, or expects still to hold, is seldom named as the answer named it.
bool name_stands_for_version(Span name) {
    return word_is_among(name, "cas since rev");
}

Meaning use_meaning(const Use *use, Span path) {
    Meaning meaning = {0};
    const Value *value = use->value;
    if (header_is_validator(use->field->name)) {
        meaning_add_validator(&meaning, use->field->name, path);
        return meaning;
    }
    if (use->is_key || (value && value->kind == VALUE_SEGMENT))
        meaning_add(&meaning, SPAN("id"));
    if (word_is_among(use->field->name, "Authorization Proxy-Authorization"))
        meaning_add(&meaning, SPAN("token"));
    if (value && name_stands_for_version(value->name))
        meaning_add(&meaning, SPAN("index version revision seq"));
    if (value && add_words_before(&meaning, use))
        return meaning;
    if (value && value->kind == VALUE_SEGMENT) {
        meaning_add_path(&meaning, path_before_segment(value));
        return meaning;
    }
    for (value = value && use->is_key ? value->parent : value; value; value = value->parent) {
        if (value->protobuf && value->parent && !value->name.ptr) {
            meaning_add_field(&meaning, value->protobuf->wire.number, path);
            return meaning;
        }
        if (value->name.len && !key_looks_like_id(value->name) &&
            meaning_add(&meaning, value->name))
            return meaning;
    }
    meaning_add_path(&meaning, path);
    return meaning;
}
