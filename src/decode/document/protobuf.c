#include "decode/document/protobuf.h"

#include "core/json/quote.h"
#include "decode/document/readers.h"
#include "decode/protobuf/guess.h"
#include "decode/values/recoding.h"

enum {
    MAX_VALUES = 1000000
};

// What a node was read from.
typedef struct ProtobufSource {
    ProtobufValue value;
    size_t start; // of its JSON, until that is whole
    bool is_map_entry;
} ProtobufSource;

typedef struct {
    Arena *arena;
    GString *json;
    const char *base;    // of the records' offsets
    GHashTable *records; // by offset; NULL if there are none
    size_t count;
} TreeBuilder;

static const Redaction *record_of(const TreeBuilder *builder, const ProtobufValue *value) {
    Span bytes = value->wire.bytes;
    const Redaction *record =
        builder->records
            ? g_hash_table_lookup(builder->records, GSIZE_TO_POINTER(bytes.ptr - builder->base))
            : NULL;
    return record && record->length == bytes.len && record->placeholder.len ? record : NULL;
}

static Span text_of(Arena *arena, const ProtobufValue *value) {
    const ProtobufMember *named = value->kind == PROTOBUF_ENUM
                                      ? protobuf_member(value->type, (uint32_t)value->wire.bits)
                                      : NULL;
    if (named || value->kind == PROTOBUF_TEXT)
        return named ? named->name : value->wire.bytes;
    g_autoptr(GString) text = g_string_new(NULL);
    protobuf_append_text(text, value->kind, &value->wire);
    return arena_copy(arena, span_of_buffer(text));
}

static void read_scalar(TreeBuilder *builder, Node *node, const Redaction *record) {
    const ProtobufValue *value = &node->protobuf->value;
    Span bytes = value->wire.bytes;
    node->kind = protobuf_kind_is_number(value->kind) ? NODE_NUMBER
                 : value->kind == PROTOBUF_BOOL       ? NODE_BOOLEAN
                                                      : NODE_STRING;
    if (value->kind == PROTOBUF_BYTES && bytes.len > PROTOBUF_LONGEST_IN_HEX) {
        node->kind = NODE_BYTES;
        node->is_root = true;
        node->text = bytes;
        g_string_append_printf(builder->json, "\"(%zu bytes)\"", bytes.len);
        return;
    }
    node->text = record ? record->placeholder : text_of(builder->arena, value);
    if (node->kind == NODE_BOOLEAN ||
        (node->kind == NODE_NUMBER && g_ascii_isdigit(span_at(node->text, node->text.len - 1))))
        span_append(builder->json, node->text);
    else
        json_quote_text(builder->json, node->text, JSON_TO_ONE_LINE);
    if (value->kind == PROTOBUF_TEXT)
        node_read_json(builder->arena, node);
}

// A key, and then a value unless that is the default.
static bool is_like_entry(const Node *node) {
    const Node *key = node->kind == NODE_OBJECT ? node->first : NULL;
    return key && key->kind != NODE_OBJECT && span_equal(key->key, SPAN("1")) &&
           (!key->next || (node->count == 2 && span_equal(key->next->key, SPAN("2"))));
}

// On the wire a map is a list of pairs whose keys differ. One that is sorted by a number is more
// likely a list of ids and names.
static bool may_be_map(const Node *first, const Node *end) {
    g_autoptr(GHashTable) keys = span_table_new(NULL, NULL);
    bool rises = true;
    bool falls = true;
    for (const Node *entry = first, *last = NULL; entry != end; last = entry, entry = entry->next) {
        if (!is_like_entry(entry) || !g_hash_table_add(keys, &entry->first->text))
            return false;
        uint64_t key = entry->first->protobuf->value.wire.bits;
        rises &= !last || key > last->first->protobuf->value.wire.bits;
        falls &= !last || key < last->first->protobuf->value.wire.bits;
    }
    return first->first->kind != NODE_NUMBER || !(rises || falls);
}

static void mark_maps(Node *message) {
    for (Node *first = message->first, *end; first; first = end) {
        for (end = first->next; end && span_equal(end->key, first->key);)
            end = end->next;
        const ProtobufValue *value = &first->protobuf->value;
        bool is_map = value->type ? protobuf_type_is_map_entry(value->type)
                                  : first->next != end && may_be_map(first, end);
        for (Node *entry = first; entry != end; entry = entry->next)
            entry->protobuf->is_map_entry = is_map;
    }
}

static void read_value(TreeBuilder *builder, Node *node, const ProtobufValue *value);

static void read_members(TreeBuilder *builder, Node *message, const ProtobufValue *outer) {
    ProtobufReader reader = protobuf_reader(outer);
    for (ProtobufValue value; protobuf_next(&reader, &value) && ++builder->count <= MAX_VALUES;) {
        if (value.kind == PROTOBUF_PACKED) {
            read_members(builder, message, &value);
            continue;
        }
        char digits[sizeof "4294967295"];
        g_snprintf(digits, sizeof digits, "%u", value.wire.number);
        Span number = arena_copy(builder->arena, span_of_string(digits));
        g_string_append(builder->json, message->first ? ", " : "");
        Node *member = node_add(builder->arena, message, NODE_OBJECT, CONTENT_PROTOBUF, number);
        member->name = value.member ? value.member->name : number;
        json_quote_text(builder->json, member->name, JSON_TO_ONE_LINE);
        g_string_append(builder->json, ": ");
        read_value(builder, member, &value);
    }
}

static void read_value(TreeBuilder *builder, Node *node, const ProtobufValue *value) {
    const Redaction *record = value->depth ? record_of(builder, value) : NULL;
    ProtobufSource *source = node->protobuf = arena_new(builder->arena, ProtobufSource, 1);
    *source = (ProtobufSource){*value, builder->json->len, false};
    ProtobufKind was =
        record ? protobuf_kind_of_recoding(recoding_named(record->spelling)) : PROTOBUF_TEXT;
    if (was != PROTOBUF_TEXT && (!value->member || was == PROTOBUF_BYTES))
        source->value.kind = was;
    if (source->value.kind != PROTOBUF_MESSAGE) {
        read_scalar(builder, node, record);
    } else {
        g_string_append_c(builder->json, '{');
        read_members(builder, node, value);
        g_string_append_c(builder->json, '}');
        mark_maps(node);
    }
    node->raw.len = builder->json->len - source->start;
}

static void point_into(Node *node, Span json) {
    node->raw = node->kind == NODE_BYTES ? node->text
                                         : (Span){json.ptr + node->protobuf->start, node->raw.len};
    for (Node *child = node->first; child && child->protobuf; child = child->next)
        point_into(child, json);
}

static Node *build(TreeBuilder *builder, Node *node, const ProtobufValue *value) {
    builder->json = g_string_new(NULL);
    read_value(builder, node, value);
    point_into(node, arena_adopt(builder->arena, builder->json));
    return builder->count <= MAX_VALUES ? node : NULL;
}

static GHashTable *records_by_offset(const Transaction *transaction, const Field *field) {
    GHashTable *records = NULL;
    g_autoptr(GString) where = g_string_new(NULL);
    field_append_where(where, field);
    Redaction *record = NULL;
    for (size_t count = field_records(transaction, field, &record); count--; record++) {
        if (!span_equal(record->where, span_of_buffer(where)))
            continue;
        records = records ?: g_hash_table_new(NULL, NULL);
        g_hash_table_insert(records, GSIZE_TO_POINTER(record->offset), record);
    }
    return records;
}

Node *protobuf_parse(Arena *arena, const Transaction *transaction, const Field *field) {
    ProtobufValue root;
    if (!field_open_protobuf(field, &root))
        return NULL;
    g_autoptr(GHashTable) records = records_by_offset(transaction, field);
    return build(&(TreeBuilder){arena, .base = root.wire.bytes.ptr, .records = records},
                 node_new_root(arena, NODE_OBJECT, CONTENT_PROTOBUF, SPAN_ABSENT), &root);
}

Node *protobuf_parse_body(Arena *arena, const Transaction *transaction, Role role) {
    Message *message = role == ROLE_REQUEST ? transaction->request : transaction->response;
    Field body = field_of_body(message, role, 0);
    return message_is_grpc(message) ? NULL : protobuf_parse(arena, transaction, &body);
}

typedef struct {
    Arena *arena;
    const Transaction *transaction;
    Node *root;
} MessageParse;

static void parse_field(const Field *field, void *context) {
    MessageParse *parse = context;
    parse->root = protobuf_parse(parse->arena, parse->transaction, field);
}

// A message with no bytes is one whose fields all have their defaults.
Node *protobuf_parse_message(Arena *arena, const Transaction *transaction, size_t position) {
    const StreamMessage *message = &transaction->messages[position];
    MessageParse parse = {arena, transaction, NULL};
    if (message->type != MESSAGE_GRPC || !message->body.ptr)
        return NULL;
    if (!message->body.len)
        return node_new_root(arena, NODE_OBJECT, CONTENT_PROTOBUF, SPAN("{}"));
    field_of_stream_message(transaction, position, parse_field, &parse);
    return parse.root;
}

const Node *protobuf_read_like(Arena *arena, const Node *node, const Node *model) {
    if (!node->protobuf || !model->protobuf)
        return node;
    ProtobufValue value = node->protobuf->value;
    ProtobufKind kind = model->protobuf->value.kind;
    bool may_be_text = kind != PROTOBUF_TEXT || bytes_are_text(value.wire.bytes);
    if (value.kind == kind || !may_be_text || !protobuf_may_be(&value, kind))
        return node;
    value.kind = kind;
    Node *again = node_add(arena, NULL, NODE_OBJECT, CONTENT_PROTOBUF, node->name);
    again->key = node->key;
    again->position = node->position;
    again->parent = node->parent;
    again->next = node->next;
    return build(&(TreeBuilder){.arena = arena}, again, &value) ?: node;
}

bool node_is_map_entry(const Node *node) {
    return node->protobuf && node->protobuf->is_map_entry;
}

const ProtobufValue *node_protobuf(const Node *node) {
    return node->protobuf ? &node->protobuf->value : NULL;
}
