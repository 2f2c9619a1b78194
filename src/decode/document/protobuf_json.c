#include "decode/document/protobuf_json.h"

#include "core/json/writer.h"

static void write_node(JsonWriter *json, const Node *node, ProtobufJsonStyle style);

static void free_group(void *group) {
    g_ptr_array_unref(group);
}

// Of GPtrArray: the members that have one number, in order of first appearance.
static GPtrArray *group_members(const Node *message) {
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) by_key = span_table_new(NULL, NULL);
    for (Node *member = message->first; member; member = member->next) {
        GPtrArray *group = g_hash_table_lookup(by_key, &member->key);
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(by_key, &member->key, group);
        }
        g_ptr_array_add(group, member);
    }
    return groups;
}

static void write_group(JsonWriter *json, const GPtrArray *group, ProtobufJsonStyle style) {
    const Node *first = group->pdata[0];
    const ProtobufMember *member = node_protobuf(first)->member;
    bool is_list =
        style == PROTOBUF_JSON_LISTS && (group->len > 1 || (member && member->is_repeated));
    g_autoptr(GString) key = g_string_new(style == PROTOBUF_JSON_LISTS && !member ? "#" : "");
    span_append(key, first->name);
    size_t name_len = key->len;
    if (is_list)
        write_open(json, key->str, '[');
    for (guint i = 0; i < group->len; i++) {
        if (group->len > 1)
            g_string_append_printf(g_string_truncate(key, name_len), "[%u]", i);
        if (!is_list)
            write_key(json, span_of_buffer(key));
        write_node(json, group->pdata[i], style);
    }
    if (is_list)
        write_close(json, ']');
}

static void write_node(JsonWriter *json, const Node *node, ProtobufJsonStyle style) {
    if (node->kind == NODE_BYTES) {
        g_autofree char *size = g_strdup_printf("(%zu bytes)", node->text.len);
        write_string(json, NULL, size);
    } else if (node->kind != NODE_OBJECT) {
        write_literal(json, NULL, node->raw);
    } else {
        g_autoptr(GPtrArray) groups = group_members(node);
        write_open(json, NULL, '{');
        for (guint i = 0; i < groups->len; i++)
            write_group(json, groups->pdata[i], style);
        write_close(json, '}');
    }
}

Span protobuf_to_json(Arena *arena, const Node *root, ProtobufJsonStyle style) {
    JsonWriter json = {
        .out = g_string_new(NULL), .compact = true, .escaping = JSON_TO_ONE_LINE, .depth = 1};
    write_node(&json, root, style);
    return arena_adopt(arena, json.out);
}
