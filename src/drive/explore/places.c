#include "drive/explore/places.h"

#include "core/base/words.h"
#include "decode/document/message.h"
#include "model/flow/candidates.h"
#include "model/flow/message_kind.h"

enum {
    MOST_PLACES = 64, // of one field
    MOST_ITEMS = 2,   // of one list
    MOST_KINDS = 16,  // of the messages of one stream
    LONGEST_TEXT = 8192
};

typedef struct {
    Arena *arena;
    GArray *places;
    const Field *field;
    guint first; // of the field's places
    const Transaction *transaction;
    Span within; // the message at hand, for a person; else absent
} PlaceFinder;

static void add_place(PlaceFinder *finder, RequestPlace place) {
    if (finder->places->len - finder->first >= MOST_PLACES)
        return;
    place.part = finder->field->part;
    place.item = finder->field->item;
    place.message = finder->field->index;
    place.name = arena_copy(finder->arena, place.name);
    place.label = !finder->within.ptr ? arena_copy(finder->arena, place.label)
                  : place.is_message
                      ? finder->within
                      : arena_printf(finder->arena, "%.*s of %s", (int)place.label.len,
                                     place.label.ptr, finder->within.ptr);
    place.text =
        place.text.len > LONGEST_TEXT ? SPAN_ABSENT : arena_copy(finder->arena, place.text);
    g_array_append_val(finder->places, place);
}

// The separator before the member goes with it, or else the one after.
static FieldRange gap_of(Span bytes, FieldRange member, char separator) {
    size_t start = member.start;
    while (start && g_ascii_isspace(bytes.ptr[start - 1]))
        start--;
    if (span_at(bytes, start - 1) == separator)
        return (FieldRange){start - 1, member.end};
    size_t end = span_skip(bytes, member.end, " \t\r\n");
    return (FieldRange){member.start, span_at(bytes, end) == separator
                                          ? span_skip(bytes, end + 1, " ")
                                          : member.end};
}

// `start` is where the node's member begins.
static void add_json(PlaceFinder *finder, const Node *node, size_t start, GString *pointer) {
    Span bytes = *finder->field->bytes;
    size_t offset = (size_t)(node->raw.ptr - bytes.ptr);
    FieldRange value = {offset, offset + node->raw.len};
    FieldRange member = node->parent ? (FieldRange){start, value.end} : (FieldRange){0};
    Span text = node->kind == NODE_LIST && node->first ? node->first->raw : node->text;
    add_place(finder, (RequestPlace){
                          .name = node->name.ptr || !node->parent ? node->name : node->parent->name,
                          .label = pointer->len ? span_of_buffer(pointer) : SPAN("the body"),
                          .text = text,
                          .kind = node->kind,
                          .value = value,
                          .member = member,
                          .gap = gap_of(bytes, member, ','),
                          .separator = ",",
                          .is_json = true});
    size_t length = pointer->len;
    size_t next = offset + 1;
    for (const Node *child = node_is_container(node) ? node->first : NULL;
         child && (node->kind == NODE_OBJECT || child->position < MOST_ITEMS);
         child = child->next) {
        g_string_append_c(g_string_truncate(pointer, length), '/');
        if (node->kind == NODE_LIST)
            g_string_append_printf(pointer, "%u", child->position);
        else
            span_append(pointer, child->name);
        add_json(finder, child, span_skip(bytes, next, " \t\r\n,"), pointer);
        next = (size_t)(span_end(child->raw) - bytes.ptr);
    }
}

// Of a pair in a list such as a=1&b=2.
static void find_pair(RequestPlace *place, Span bytes, const char *separator) {
    size_t start = place->value.start;
    while (start && bytes.ptr[start - 1] != separator[0])
        start--;
    place->member = (FieldRange){span_skip(bytes, start, " "), place->value.end};
    place->gap = gap_of(bytes, place->member, separator[0]);
    place->separator = separator;
}

// Of an element that holds nothing but its text.
static void find_element(RequestPlace *place, Span bytes) {
    const char *start = memrchr(bytes.ptr, '<', place->value.start);
    size_t end_tag = span_until(bytes, place->value.end, "<");
    size_t end = span_until(bytes, end_tag, ">");
    if (!start || start[1] == '/' || start[1] == '!' || span_at(bytes, end_tag + 1) != '/' ||
        end == bytes.len)
        return;
    place->gap = place->member = (FieldRange){(size_t)(start - bytes.ptr), end + 1};
    place->separator = "";
}

static bool is_outermost(const Value *value) {
    for (const Value *outer = value->parent; outer; outer = outer->parent) {
        if (!value_is_container(outer) &&
            !(value->kind == VALUE_COOKIE && outer->kind == VALUE_HEADER))
            return false;
    }
    return !value_is_container(value);
}

static bool is_number(Span text) {
    return span_is_digits(span_from(text, span_at(text, 0) == '-'));
}

static const void *add_value(const Value *value, void *context) {
    PlaceFinder *finder = context;
    Span bytes = *finder->field->bytes;
    bool is_cookies = value->kind == VALUE_HEADER && span_equal_nocase(value->name, SPAN("Cookie"));
    if (!is_outermost(value) || is_cookies || value->kind == VALUE_MENTION ||
        value->kind == VALUE_TOO_DEEP || span_starts_with(value->name, SPAN("xmlns")) ||
        (value->kind == VALUE_SEGMENT && !value->text.len))
        return NULL;
    const ProtobufValue *typed = value->protobuf;
    if (typed && (typed->kind == PROTOBUF_TIMESTAMP ||
                  (value->kind == VALUE_LITERAL && !is_number(value->text)) ||
                  value->text.len > PROTOBUF_LONGEST_IN_HEX))
        return NULL;
    Spot spot = value_spot(value, value->text);
    RequestPlace place = {.name = value->name,
                          .text = value->text,
                          .kind = is_number(value->text) ? NODE_NUMBER : NODE_STRING,
                          .value = {spot.offset, spot.offset + spot.length},
                          .escapings = spot.escapings};
    place.is_typed = typed || value_is_recoded(value);
    place.is_bytes = recoding_of_escaping(value->layer->escaping) == RECODING_BYTES;
    if (place.is_typed)
        place.kind = typed && value->kind != VALUE_STRING ? NODE_NUMBER : NODE_STRING;
    g_autoptr(GString) label = g_string_new(NULL);
    if (value->kind == VALUE_HEADER) {
        place.is_header = true;
        place.gap = place.member = (FieldRange){0, bytes.len};
        g_string_append(label, "the header ");
    } else if (value->kind == VALUE_COOKIE) {
        find_pair(&place, bytes, "; ");
        g_string_append(label, "the cookie ");
    } else if (value->kind == VALUE_PARAMETER) {
        find_pair(&place, bytes, "&");
        g_string_append(label, finder->field->part == PART_QUERY ? "the parameter " : "the field ");
    } else if (value->kind == VALUE_ELEMENT_TEXT) {
        find_element(&place, bytes);
    }
    if (value->kind == VALUE_SEGMENT)
        g_string_printf(label, "segment %zu of the path", value->index + 1);
    else if (label->len)
        span_append(label, value->name);
    else
        value_append_at(label, value);
    place.label = span_of_buffer(label);
    add_place(finder, place);
    return NULL;
}

// Another host, or a broken upgrade, would say nothing of the service.
static bool is_worth_varying(const Field *field) {
    if (field->part == PART_HEADER)
        return !header_is_routine(field->name) &&
               !span_starts_with_nocase(field->name, SPAN("grpc-")) &&
               !word_is_among(field->name, "TE Priority DNT HTTP2-Settings "
                                           "Upgrade-Insecure-Requests X-HTTP-Method-Override");
    return field->part == PART_PATH || field->part == PART_QUERY || field->part == PART_BODY;
}

static const Node *parse_body(Arena *arena, const PlaceFinder *finder, const Field *field) {
    if (field->part != PART_BODY || field_is_protobuf(field))
        return NULL;
    return field_is_streamed(field)
               ? message_parse(arena, &finder->transaction->messages[field->index - 1], 0).root
               : document_parse(arena, message_media_type(field->message), *field->bytes, 0);
}

static void add_field(const Field *field, void *context) {
    PlaceFinder *finder = context;
    if (!is_worth_varying(field))
        return;
    finder->field = field;
    finder->first = finder->places->len;
    if (field_is_streamed(field))
        add_place(finder, (RequestPlace){.value = {0, SIZE_MAX}, .is_message = true});
    g_auto(Arena) arena = {0};
    const Node *root = parse_body(&arena, finder, field);
    if (root && root->content == CONTENT_JSON && span_holds(*field->bytes, root->raw)) {
        g_autoptr(GString) pointer = g_string_new(NULL);
        Node trimmed = *root;
        trimmed.raw = span_trim(root->raw);
        add_json(finder, &trimmed, 0, pointer);
    } else {
        walk_field(field, add_value, finder);
    }
}

GArray *places_of_request(Arena *arena, const Transaction *transaction) {
    PlaceFinder finder = {arena, g_array_new(FALSE, FALSE, sizeof(RequestPlace)),
                          .transaction = transaction};
    fields_of_message(transaction->request, ROLE_REQUEST, add_field, &finder);
    g_autoptr(GHashTable) kinds = span_table_new(g_free, NULL);
    for (size_t i = 0; i < transaction->message_count && g_hash_table_size(kinds) < MOST_KINDS;
         i++) {
        const StreamMessage *message = &transaction->messages[i];
        if (message->from != SENDER_CLIENT || message_type_is_control(message->type) ||
            message->recurrence == RECURRENCE_HEARTBEAT)
            continue;
        g_auto(Arena) scratch = {0};
        Span kind = message_kind_of(&scratch, message);
        if (!g_hash_table_add(kinds, span_dup(kind)))
            continue;
        finder.within = message->type == MESSAGE_GRPC
                            ? SPAN("the request")
                            : arena_printf(arena, "message(%.*s)", (int)kind.len, kind.ptr);
        field_of_stream_message(transaction, i, add_field, &finder);
    }
    return finder.places;
}
