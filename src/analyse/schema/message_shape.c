#include "analyse/schema/message_shape.h"

#include "core/base/words.h"
#include "core/json/validate.h"
#include "decode/document/protobuf_json.h"
#include "model/flow/message_kind.h"

enum {
    MAX_BODY_SHAPES = 32,
    MAX_KINDS = 500,
    LONGEST_MEDIA_TYPE = 127,
    LONGEST_HEADER_NAME = 128
};

const char *where_name(Where where) {
    static const char *const names[] = {"path", "query", "headers", "cookies", "body", "messages"};
    return names[where];
}

const char *body_format_name(BodyFormat format) {
    static const char *const names[] = {"json", "form",   "multipart", "xml",
                                        "text", "binary", "protobuf"};
    return names[format];
}

struct HeaderNames {
    GHashTable *by_lower_case;
    Span recent[WORD_SLOTS]; // first forms, by word_slot
};

HeaderNames *header_names_new(void) {
    HeaderNames *names = g_new0(HeaderNames, 1);
    names->by_lower_case = span_table_new(g_free, g_free);
    return names;
}

void header_names_free(HeaderNames *names) {
    g_hash_table_unref(names->by_lower_case);
    g_free(names);
}

static Span lower_case(char *buffer, Span text) {
    for (size_t i = 0; i < text.len; i++)
        buffer[i] = (char)(text.ptr[i] | ((uint8_t)(text.ptr[i] - 'A') <= 'Z' - 'A') << 5);
    return (Span){buffer, text.len};
}

__attribute__((noinline)) static Span find_first_form(HeaderNames *names, Span name) {
    char buffer[LONGEST_HEADER_NAME];
    Span key = lower_case(buffer, name);
    Span *spelling = g_hash_table_lookup(names->by_lower_case, &key);
    if (!spelling)
        g_hash_table_insert(names->by_lower_case, span_dup(key), spelling = span_dup(name));
    return *spelling;
}

Span header_names_first_form(HeaderNames *names, Span name) {
    if (!name.len || name.len > LONGEST_HEADER_NAME)
        return name;
    Span *recent = &names->recent[word_slot(name)];
    if (!span_equal_short(*recent, name))
        *recent = find_first_form(names, name);
    return *recent;
}

static void body_shape_free(void *data) {
    BodyShape *body = data;
    schema_clear(&body->schema);
    g_free(body->media_type);
    g_free(body);
}

static Schema *body_schema(MessageShape *shape, Span media_type, BodyFormat format) {
    if (!shape->bodies)
        shape->bodies = g_ptr_array_new_with_free_func(body_shape_free);
    for (guint i = 0; i < shape->bodies->len; i++) {
        BodyShape *body = shape->bodies->pdata[i];
        if (body->format == format && span_equal(*body->media_type, media_type))
            return &body->schema;
    }
    if (shape->bodies->len >= MAX_BODY_SHAPES && !span_equal(media_type, SPAN("*/*")))
        return body_schema(shape, SPAN("*/*"), format);
    BodyShape *body = g_new(BodyShape, 1);
    *body = (BodyShape){.media_type = span_dup(media_type), .format = format};
    g_ptr_array_add(shape->bodies, body);
    return &body->schema;
}

bool media_type_is_xml(Span media_type) {
    return span_ends_with(media_type, SPAN("/xml")) ||
           (span_ends_with(media_type, SPAN("+xml")) &&
            span_find(media_type, SPAN("html")) == SPAN_NOT_FOUND &&
            !span_starts_with(media_type, SPAN("image/")));
}

// An attribute or an element's text, in a body that is markup as a whole.
static bool value_is_xml_field(const Value *value) {
    if (value->kind != VALUE_ATTRIBUTE && value->kind != VALUE_ELEMENT_TEXT)
        return false;
    while (value->parent)
        value = value->parent;
    return value->kind == VALUE_ELEMENT;
}

static BodyFormat format_unless_json(Span body, Span media_type) {
    if (span_starts_with(media_type, SPAN("multipart/")))
        return BODY_MULTIPART;
    if (span_find_byte(body, '\0') != SPAN_NOT_FOUND || !span_is_utf8(body))
        return BODY_BINARY;
    if (span_equal(media_type, SPAN("application/x-www-form-urlencoded")))
        return BODY_FORM;
    return media_type_is_xml(media_type) ? BODY_XML : BODY_TEXT;
}

static const void *add_body_field(const Value *value, void *context) {
    if ((value->kind == VALUE_PARAMETER || value->kind == VALUE_PART) && !value->parent) {
        bool is_text = span_is_utf8(value->text);
        schema_add_named(context, value->name.ptr ? value->name : SPAN(""),
                         is_text ? value->text : SPAN(""), false);
    } else if (value_is_xml_field(value)) {
        g_autoptr(GString) at = g_string_new(NULL);
        value_append_at(at, value);
        schema_add_named(context, span_of_buffer(at), value->text, true);
    }
    return NULL;
}

JsonCheck message_check_json(const Message *message) {
    return message && json_is_valid(message->body) ? JSON_VALID : JSON_INVALID;
}

// `json` is the part of the body that may be JSON, and `check` is of that.
static void add_body(MessageShape *shape, Transaction *transaction, const Field *field, Span json,
                     JsonCheck check) {
    static const char *const usual_types[] = {[BODY_JSON] = "application/json",
                                              [BODY_TEXT] = "text/plain",
                                              [BODY_BINARY] = "application/octet-stream"};
    Span body = *field->bytes;
    char buffer[LONGEST_MEDIA_TYPE];
    Span label = message_media_type(field->message);
    label = lower_case(buffer, span_slice(label, 0, MIN(label.len, sizeof buffer)));

    g_auto(Arena) arena = {0};
    const Node *message = protobuf_parse(&arena, transaction, field);
    if (message) {
        json = protobuf_to_json(&arena, message, PROTOBUF_JSON_LISTS);
        g_assert(json_is_valid(json));
        schema_add_json(body_schema(shape, label, BODY_PROTOBUF), json, json, &(HiddenNumbers){0});
        return;
    }
    bool is_json = check == JSON_UNCHECKED ? json_is_valid(json) : check == JSON_VALID;
    // "42" as text/plain is text.
    JsonCursor start = json_cursor(json);
    is_json = is_json && (byte_in(json_peek(&start), "{[") ||
                          span_find(label, SPAN("json")) != SPAN_NOT_FOUND);
    if (!is_json && !field->message->complete) {
        shape->unread_bodies++;
        return;
    }
    BodyFormat format = is_json ? BODY_JSON : format_unless_json(body, label);
    Schema *schema =
        body_schema(shape, label.len ? label : span_of_string(usual_types[format]), format);
    if (is_json) {
        g_auto(HiddenNumbers) hidden = hidden_numbers_of(transaction, field);
        schema_add_json(schema, json, body, &hidden);
    } else if (format == BODY_TEXT || format == BODY_BINARY) {
        schema_add_scalar(schema, TYPE_STRING, format == BODY_TEXT ? body : SPAN(""));
    } else {
        schema_begin_list(schema);
        walk_field(field, add_body_field, schema);
    }
}

typedef struct {
    MessageShape *shape;
    Transaction *transaction;
    JsonCheck check;
} Sampler;

static const void *add_list_item(const Value *value, void *context) {
    MessageShape *shape = context;
    if (value->kind == VALUE_COOKIE && value->parent && !value->parent->parent) {
        schema_add_named(&shape->lists[WHERE_COOKIES], value->name, value->text, false);
    } else if (value->kind == VALUE_PARAMETER && !value->parent) {
        // "?verbose" names a parameter; "?1700000000" and "?{...}" do not.
        bool flag = !value->name.len && g_ascii_isalpha(span_at(value->text, 0));
        schema_add_named(&shape->lists[WHERE_QUERY], flag ? value->text : value->name,
                         flag ? SPAN("") : value->text, true);
    }
    return NULL;
}

static void add_field(const Field *field, void *context) {
    const Sampler *sampler = context;
    bool cookies = field->part == PART_HEADER && span_ends_with_nocase(field->name, SPAN("Cookie"));
    if (field->part == PART_BODY)
        add_body(sampler->shape, sampler->transaction, field, *field->bytes, sampler->check);
    else if (field->part == PART_QUERY || cookies)
        walk_field(field, add_list_item, sampler->shape);
}

void message_shape_add(MessageShape *shape, Transaction *transaction, Role role, HeaderNames *names,
                       JsonCheck check) {
    Message *message = role == ROLE_REQUEST ? transaction->request : transaction->response;
    shape->samples++;
    shape->unread_bodies += !message->body.ptr;
    for (Where where = 0; where < WHERE_BODY; where++)
        schema_begin_list(&shape->lists[where]);
    for (size_t i = 0; i < message->headers.count; i++) {
        Header header = message->headers.items[i];
        schema_add_named(&shape->lists[WHERE_HEADERS],
                         header_names_first_form(names, span_trim(header.name)), header.value,
                         true);
    }
    fields_of_message(message, role, add_field, &(Sampler){shape, transaction, check});
}

static void kind_shape_free(void *data) {
    KindShape *kind = data;
    message_shape_clear(&kind->shape);
    g_free(kind->name);
    g_free(kind);
}

GPtrArray *kind_shapes_new(void) {
    return g_ptr_array_new_with_free_func(kind_shape_free);
}

static KindShape *kind_shape(GPtrArray *kinds, const StreamMessage *message, Span name,
                             uint64_t index) {
    for (guint i = 0; i < kinds->len; i++) {
        KindShape *kind = kinds->pdata[i];
        if (kind->from == message->from && kind->type == message->type &&
            span_equal(*kind->name, name))
            return kind;
    }
    if (kinds->len >= MAX_KINDS && !span_equal(name, SPAN("*")))
        return kind_shape(kinds, message, SPAN("*"), index);
    KindShape *kind = g_new(KindShape, 1);
    *kind = (KindShape){message->from, message->type, span_dup(name), .first_index = index};
    g_ptr_array_add(kinds, kind);
    return kind;
}

typedef struct {
    Sampler sampler;
    const Node *root;
} StreamSampler;

static void add_streamed(const Field *field, void *context) {
    const StreamSampler *own = context;
    add_body(own->sampler.shape, own->sampler.transaction, field,
             own->root->content == CONTENT_JSON ? own->root->raw : *field->bytes, JSON_UNCHECKED);
}

void kind_shapes_add(GPtrArray *kinds, Transaction *transaction, uint64_t index) {
    for (size_t i = 0; i < transaction->message_count; i++) {
        const StreamMessage *message = &transaction->messages[i];
        g_auto(Arena) arena = {0};
        MessageDocument document = message_parse(&arena, message, 0);
        MessageShape *shape =
            &kind_shape(kinds, message, message_kind(&arena, message, document), index)->shape;
        shape->samples++;
        shape->unread_bodies += !document.root;
        if (!message_type_is_control(message->type))
            field_of_stream_message(
                transaction, i, add_streamed,
                &(StreamSampler){{shape, transaction, JSON_UNCHECKED}, document.root});
    }
}

void message_shape_merge(MessageShape *into, const MessageShape *from) {
    into->samples += from->samples;
    into->unread_bodies += from->unread_bodies;
    for (Where where = 0; where < WHERE_BODY; where++)
        schema_merge(&into->lists[where], &from->lists[where]);
    for (size_t i = 0; i < message_shape_body_count(from); i++) {
        const BodyShape *body = message_shape_body(from, i);
        schema_merge(body_schema(into, *body->media_type, body->format), &body->schema);
    }
}

void message_shape_settle(MessageShape *shape) {
    for (size_t i = 0; i < message_shape_body_count(shape); i++)
        schema_settle(&((BodyShape *)shape->bodies->pdata[i])->schema);
}

void message_shape_clear(MessageShape *shape) {
    for (Where where = 0; where < WHERE_BODY; where++)
        schema_clear(&shape->lists[where]);
    g_clear_pointer(&shape->bodies, g_ptr_array_unref);
}
