#include "drive/serve/request_values.h"

#include "core/base/words.h"
#include "decode/document/message.h"
#include "decode/document/protobuf.h"
#include "decode/document/words.h"
#include "decode/values/escape.h"
#include "model/endpoint/endpoint.h"
#include "model/flow/candidates.h"
#include "model/operation/graphql.h"

typedef struct {
    Arena *arena;
    const Transaction *transaction;
    RequestValues values;
    GString *place; // NULL until a body is read
    // Of the body or the message at hand:
    Span where;
    Span bytes;
} ValueReader;

// Outside its strings, GraphQL needs a space only between two words.
static Span without_spacing(Arena *arena, Span query) {
    GString *out = g_string_new(NULL);
    if (!graphql_append_name(out, query)) {
        g_string_free(out, TRUE);
        return query;
    }
    g_string_truncate(out, 0);
    bool in_string = false;
    for (size_t i = 0; i < query.len; i++) {
        size_t next = in_string ? i : span_skip(query, i, " \t\r\n,");
        if (next > i && out->len && is_word_byte(out->str[out->len - 1]) &&
            is_word_byte(span_at(query, next)))
            g_string_append_c(out, ' ');
        if ((i = next) == query.len)
            break;
        in_string ^= query.ptr[i] == '"';
        g_string_append_c(out, query.ptr[i]);
        if (in_string && query.ptr[i] == '\\' && i + 1 < query.len)
            g_string_append_c(out, query.ptr[++i]);
    }
    return arena_adopt(arena, out);
}

static void add_value(ValueReader *reader, RequestValue value) {
    if (span_equal(value.name, SPAN("query")) && span_find_byte(value.text, '{') != SPAN_NOT_FOUND)
        value.text = without_spacing(reader->arena, value.text);
    RequestValues *values = &reader->values;
    values->items = arena_grow(reader->arena, values->items, values->count, sizeof value);
    value.order = (uint32_t)values->count;
    values->items[values->count++] = value;
}

static void add_target(ValueReader *reader, const Message *request) {
    Arena *arena = reader->arena;
    add_value(reader, (RequestValue){IN_METHOD, SPAN(""), .text = endpoint_method(request)});
    Span path = endpoint_path(request);
    path = span_from(path, span_at(path, 0) == '/');
    for (Span segment; span_split(&path, '/', &segment);)
        add_value(reader, (RequestValue){IN_PATH, SPAN(""),
                                         .text = unescape(arena, ESCAPING_PERCENT, segment)});
    for (Span rest = request->query, pair; rest.len && span_split(&rest, '&', &pair);) {
        Span name = span_slice(pair, 0, span_until(pair, 0, "="));
        Span text = span_from(pair, MIN(pair.len, name.len + 1));
        // A bare ?1703670000 or ?0.4821 is a value, as ?tagging is a name.
        bool is_bare = name.len == pair.len && name.len && g_ascii_isdigit(name.ptr[0]);
        name = is_bare ? SPAN("_") : unescape(arena, ESCAPING_FORM, name);
        if (pair.len)
            add_value(reader, (RequestValue){
                                  IN_QUERY, name, name,
                                  .text = unescape(arena, ESCAPING_FORM, is_bare ? pair : text)});
    }
}

static void add_headers(ValueReader *reader, const Headers *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        Header header = headers->items[i];
        if (span_equal_nocase(header.name, SPAN("Cookie"))) {
            for (Span pair, name; span_split(&header.value, ';', &pair);) {
                span_split(&pair, '=', &name);
                name = span_trim(name);
                add_value(reader, (RequestValue){IN_COOKIE, name, name, .text = span_trim(pair)});
            }
        } else if (!header_is_routine(header.name) ||
                   word_is_among(header.name,
                                 "Accept Accept-Language Origin Sec-WebSocket-Protocol")) {
            add_value(reader,
                      (RequestValue){IN_HEADER, header.name, header.name, .text = header.value});
        }
    }
}

// A corpus writes a secret number as 0, and only its record says so.
static Span scalar_text(const ValueReader *reader, const Node *node) {
    const Transaction *transaction = reader->transaction;
    for (size_t i = 0; span_equal(node->raw, SPAN("0")) && i < transaction->redaction_count; i++) {
        const Redaction *record = &transaction->redactions[i];
        if (span_equal(record->where, reader->where) && span_holds(reader->bytes, node->raw) &&
            record->offset == (size_t)(node->raw.ptr - reader->bytes.ptr))
            return record->placeholder;
    }
    return node->text.ptr ? node->text : node->raw;
}

static void add_node(ValueReader *reader, const Node *node, Span name) {
    GString *place = reader->place;
    if (!node->first && node->content != CONTENT_EMPTY) {
        Span text = !node_is_container(node)  ? scalar_text(reader, node)
                    : node->kind == NODE_LIST ? SPAN("[]")
                                              : SPAN("{}");
        add_value(reader, (RequestValue){IN_BODY, arena_copy(reader->arena, span_of_buffer(place)),
                                         name, text, .node = node});
    }
    size_t length = place->len;
    for (const Node *child = node->first; child; child = child->next) {
        if (node->kind == NODE_LIST)
            g_string_append_printf(place, "/%u", child->position);
        else if (child->name.ptr && node->kind == NODE_OBJECT)
            span_append(g_string_append_c(place, '/'), child->protobuf ? child->name : child->key);
        add_node(reader, child, child->name.ptr ? child->name : name);
        g_string_truncate(place, length);
    }
}

static void add_message(ValueReader *reader, size_t position, size_t limit) {
    const StreamMessage *message = &reader->transaction->messages[position];
    MessageDocument document = message_parse_in(reader->arena, reader->transaction, message, limit);
    reader->values.lacks_body |= !document.root;
    reader->where = arena_printf(reader->arena, "messages.%zu.body", position);
    reader->bytes = message->body;
    if (document.prefix.len)
        add_value(reader, (RequestValue){IN_BODY, SPAN("prefix"), .text = document.prefix});
    if (document.root)
        add_node(reader, document.root, SPAN_ABSENT);
}

static void add_body(ValueReader *reader, size_t limit) {
    const Transaction *transaction = reader->transaction;
    const Message *request = transaction->request;
    reader->values.lacks_body = !request->body.ptr;
    if (!request->body.len && !transaction->message_count)
        return;
    g_autoptr(GString) place = reader->place = g_string_new(NULL);
    reader->where = SPAN("request.body");
    reader->bytes = request->body;
    if (request->body.len)
        add_node(reader,
                 protobuf_parse_body(reader->arena, transaction, ROLE_REQUEST)
                     ?: document_parse(reader->arena,
                                       headers_find(&request->headers, SPAN("Content-Type")),
                                       request->body, limit),
                 SPAN_ABSENT);
    for (size_t i = 0, sent = 0; i < transaction->message_count; i++) {
        const StreamMessage *message = &transaction->messages[i];
        if (message->from != SENDER_CLIENT || message->type != MESSAGE_GRPC)
            continue;
        if (sent++)
            g_string_printf(place, "message %zu ", sent);
        add_message(reader, i, limit);
    }
}

int request_values_compare(const RequestValue *a, const RequestValue *b) {
    if (a->part != b->part)
        return a->part < b->part ? -1 : 1;
    if (a->part != IN_HEADER)
        return span_compare(a->place, b->place);
    if (a->place.len != b->place.len)
        return a->place.len < b->place.len ? -1 : 1;
    return g_ascii_strncasecmp(a->place.ptr, b->place.ptr, a->place.len);
}

static int by_place(const void *left, const void *right) {
    const RequestValue *a = left;
    const RequestValue *b = right;
    return request_values_compare(a, b) ?: (a->order < b->order ? -1 : 1);
}

static RequestValues sorted(RequestValues values) {
    if (values.count)
        qsort(values.items, values.count, sizeof *values.items, by_place);
    return values;
}

RequestValues request_values(Arena *arena, const Transaction *transaction, bool with_body,
                             size_t limit) {
    ValueReader reader = {arena, transaction, .place = NULL};
    add_target(&reader, transaction->request);
    if (with_body)
        add_body(&reader, limit);
    add_headers(&reader, &transaction->request->headers);
    return sorted(reader.values);
}

RequestValues message_values(Arena *arena, const Transaction *transaction, size_t position,
                             size_t limit) {
    g_autoptr(GString) place = g_string_new(NULL);
    ValueReader reader = {arena, transaction, .place = place};
    add_message(&reader, position, limit);
    return sorted(reader.values);
}

Span request_value_label(Arena *arena, const RequestValue *value) {
    static const char *const parts[] = {"method", "path segment", "query",
                                        "body",   "header",       "cookie"};
    GString *label = g_string_new(parts[value->part]);
    if (value->part == IN_PATH)
        g_string_append_printf(label, " %u", value->order);
    else if (value->place.len)
        span_append(g_string_append_c(label, ' '), value->place);
    return arena_adopt(arena, label);
}
