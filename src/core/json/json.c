#include "core/json/json.h"

#include "core/json/unquote.h"

ALWAYS_INLINE bool parse_word(JsonCursor *cursor, JsonNode *node) {
    bool is_number = false;
    Span word = span_slice(cursor->text, cursor->at,
                           json_scan_number(cursor->text, cursor->at, &is_number));
    if (is_number)
        node->kind = JSON_KIND_NUMBER;
    else if (span_equal(word, SPAN("true")) || span_equal(word, SPAN("false")))
        node->kind = JSON_KIND_BOOLEAN;
    else if (!span_equal(word, SPAN("null")))
        return false;
    cursor->at += word.len;
    return true;
}

ALWAYS_INLINE bool parse_key(Arena *arena, JsonCursor *cursor, JsonNode *member) {
    if (json_peek(cursor) != '"')
        return false;
    size_t start = cursor->at + 1;
    if (!json_unquote(arena, cursor, &member->key))
        return false;
    member->raw_key = span_slice(cursor->text, start, cursor->at - 1);
    return json_take(cursor, ':');
}

// The cursor goes in and comes out by value, so that it can stay in registers.
typedef struct {
    size_t at;
    bool is_parsed;
} ParseEnd;

static ParseEnd parse_children(Arena *arena, Span text, size_t at, JsonNode *node, unsigned depth);

ALWAYS_INLINE bool parse_value(Arena *arena, JsonCursor *cursor, JsonNode *node, unsigned depth) {
    char first = json_peek(cursor);
    size_t start = cursor->at;
    bool parsed = false;
    if (first == '"') {
        node->kind = JSON_KIND_STRING;
        parsed = json_unquote(arena, cursor, &node->text);
    } else if (first == '{' || first == '[') {
        node->kind = first == '{' ? JSON_KIND_OBJECT : JSON_KIND_ARRAY;
        ParseEnd end = parse_children(arena, cursor->text, start, node, depth);
        cursor->at = end.at;
        parsed = end.is_parsed;
    } else {
        parsed = parse_word(cursor, node);
    }
    node->raw = span_slice(cursor->text, start, cursor->at);
    if (first != '"')
        node->text = span_slice(cursor->text, start, cursor->at);
    return parsed;
}

static ParseEnd parse_children(Arena *arena, Span text, size_t at, JsonNode *node, unsigned depth) {
    bool object = node->kind == JSON_KIND_OBJECT;
    char closer = object ? '}' : ']';
    if (depth >= JSON_MAX_DEPTH)
        return (ParseEnd){at, false};
    JsonCursor cursor = {text, at + 1};
    if (json_take(&cursor, closer))
        return (ParseEnd){cursor.at, true};
    JsonNode **link = &node->first;
    do {
        JsonNode *child = arena_new(arena, JsonNode, 1);
        if ((object && !parse_key(arena, &cursor, child)) ||
            !parse_value(arena, &cursor, child, depth + 1))
            return (ParseEnd){cursor.at, false};
        *link = child;
        link = &child->next;
        node->count++;
    } while (json_take(&cursor, ','));
    bool is_closed = json_take(&cursor, closer);
    return (ParseEnd){cursor.at, is_closed};
}

JsonNode *json_parse_next(Arena *arena, JsonCursor *cursor) {
    JsonNode *node = arena_new(arena, JsonNode, 1);
    return parse_value(arena, cursor, node, 0) ? node : NULL;
}

JsonNode *json_parse(Arena *arena, Span text, size_t *fault) {
    JsonCursor cursor = json_cursor(text);
    JsonNode *root = json_parse_next(arena, &cursor);
    cursor.at = json_skip_space(text, cursor.at);
    if (fault)
        *fault = cursor.at;
    return cursor.at == text.len ? root : NULL;
}

const JsonNode *json_member(const JsonNode *object, Span key) {
    const JsonNode *found = NULL;
    if (!object || object->kind != JSON_KIND_OBJECT)
        return NULL;
    for (const JsonNode *member = object->first; member; member = member->next) {
        if (member->key.len == key.len && span_at(member->key, 0) == span_at(key, 0) &&
            span_equal(member->key, key))
            found = member;
    }
    return found;
}

const char *json_kind_name(JsonKind kind) {
    static const char *const names[] = {"null", "boolean", "number", "string", "array", "object"};
    return names[kind];
}

static inline ByteVector pointer_syntax(ByteVector bytes) {
    return (ByteVector)((bytes == '~') | (bytes == '/'));
}

void json_pointer_append(GString *pointer, Span key) {
    g_string_append_c(pointer, '/');
    if (!bytes_hold(key.ptr, key.len, pointer_syntax)) {
        span_append(pointer, key);
        return;
    }
    for (size_t i = 0; i < key.len; i++) {
        if (key.ptr[i] == '~' || key.ptr[i] == '/')
            g_string_append(pointer, key.ptr[i] == '~' ? "~0" : "~1");
        else
            g_string_append_c(pointer, key.ptr[i]);
    }
}
