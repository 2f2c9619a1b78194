#include "core/json/json.h"

#include "core/json/cursor.h"
#include "core/json/escape.h"

const uint8_t json_byte_classes[256] = {
    [0 ... 0x1f] = HOLDS_CONTROL, ['\\'] = HOLDS_ESCAPE | HOLDS_SYNTAX,
    ['='] = HOLDS_SYNTAX,         [':'] = HOLDS_SYNTAX,
    ['{'] = HOLDS_SYNTAX,         ['['] = HOLDS_SYNTAX,
    ['<'] = HOLDS_SYNTAX,         ['%'] = HOLDS_SYNTAX,
    ['&'] = HOLDS_SYNTAX,         ['\''] = HOLDS_SYNTAX};

static inline bool skip_digits(Span text, size_t *at) {
    size_t start = *at;
    while (*at < text.len && (uint8_t)(text.ptr[*at] - '0') <= 9)
        (*at)++;
    return *at > start;
}

bool json_is_number(Span text) {
    size_t at = span_at(text, 0) == '-';
    if (span_at(text, at) == '0')
        at++;
    else if (!skip_digits(text, &at))
        return false;
    if (at == text.len)
        return true;
    if (span_at(text, at) == '.') {
        at++;
        if (!skip_digits(text, &at))
            return false;
    }
    if (span_at(text, at) == 'e' || span_at(text, at) == 'E') {
        at += byte_in(span_at(text, at + 1), "+-") ? 2 : 1;
        if (!skip_digits(text, &at))
            return false;
    }
    return at == text.len;
}

// The next quote, backslash or control character, or the text's length.
static inline size_t next_mark(Span text, size_t at) {
    for (; at + sizeof(ByteVector) <= text.len; at += sizeof(ByteVector)) {
        ByteVector block = byte_vector_load(text.ptr + at);
        uint64_t marks =
            byte_vector_bits((ByteVector)((block < ' ') | (block == '"') | (block == '\\')));
        if (marks)
            return at + (size_t)__builtin_ctzll(marks);
    }
    while (at < text.len && (uint8_t)text.ptr[at] >= ' ' && !byte_in(text.ptr[at], "\"\\"))
        at++;
    return at;
}

// Absent if an escape is not one of JSON's. No escape is shorter than what it stands for.
static Span unescape_string(Arena *arena, Span raw) {
    char *text = arena_alloc(arena, raw.len + 1);
    size_t len = 0;
    for (size_t at = 0; at < raw.len;) {
        size_t plain = next_mark(raw, at) - at;
        // Escapes are often a few bytes apart, and a copy of a fixed size needs no call.
        if (plain <= sizeof(ByteVector) && at + sizeof(ByteVector) <= raw.len)
            memcpy(text + len, raw.ptr + at, sizeof(ByteVector));
        else
            memcpy(text + len, raw.ptr + at, plain);
        len += plain;
        at += plain;
        if (span_at(raw, at + 1) == '"') {
            text[len++] = '"';
            at += 2;
        } else if (at < raw.len) {
            gunichar point = 0;
            size_t escape_len = json_read_escape(span_from(raw, at), &point);
            if (!escape_len)
                return SPAN_ABSENT;
            at += escape_len;
            len += (size_t)g_unichar_to_utf8(point, text + len);
        }
    }
    text[len] = '\0';
    return (Span){text, len};
}

static bool parse_string(Arena *arena, JsonCursor *cursor, Span *raw, Span *text) {
    if (json_peek(cursor) != '"')
        return false;
    Span all = cursor->text;
    size_t first_mark = next_mark(all, cursor->at + 1);
    size_t end = first_mark;
    while (end + 1 < all.len && all.ptr[end] == '\\')
        end = next_mark(all, end + 2);
    if (span_at(all, end) != '"')
        return false;
    Span written = span_slice(all, cursor->at + 1, end);
    *text = end > first_mark ? unescape_string(arena, written) : written;
    if (!text->ptr)
        return false;
    cursor->at = end + 1;
    *raw = written;
    return true;
}

static bool parse_word(JsonCursor *cursor, JsonNode *node) {
    Span word = span_slice(cursor->text, cursor->at, json_scan_word(cursor->text, cursor->at));
    if (json_is_number(word))
        node->kind = JSON_KIND_NUMBER;
    else if (span_equal(word, SPAN("true")) || span_equal(word, SPAN("false")))
        node->kind = JSON_KIND_BOOLEAN;
    else if (!span_equal(word, SPAN("null")))
        return false;
    cursor->at += word.len;
    return true;
}

static bool parse_value(Arena *arena, JsonCursor *cursor, JsonNode *node, unsigned depth);

static bool parse_children(Arena *arena, JsonCursor *cursor, JsonNode *node, unsigned depth) {
    bool object = node->kind == JSON_KIND_OBJECT;
    char closer = object ? '}' : ']';
    if (depth >= JSON_MAX_DEPTH)
        return false;
    cursor->at++;
    if (json_take(cursor, closer))
        return true;
    JsonNode **link = &node->first;
    do {
        JsonNode *child = arena_new(arena, JsonNode, 1);
        if (object &&
            !(parse_string(arena, cursor, &child->raw_key, &child->key) && json_take(cursor, ':')))
            return false;
        if (!parse_value(arena, cursor, child, depth + 1))
            return false;
        *link = child;
        link = &child->next;
        node->count++;
    } while (json_take(cursor, ','));
    return json_take(cursor, closer);
}

static bool parse_value(Arena *arena, JsonCursor *cursor, JsonNode *node, unsigned depth) {
    char first = json_peek(cursor);
    size_t start = cursor->at;
    bool parsed = false;
    if (first == '"') {
        node->kind = JSON_KIND_STRING;
        parsed = parse_string(arena, cursor, &node->raw, &node->text);
    } else if (first == '{' || first == '[') {
        node->kind = first == '{' ? JSON_KIND_OBJECT : JSON_KIND_ARRAY;
        parsed = parse_children(arena, cursor, node, depth);
    } else {
        parsed = parse_word(cursor, node);
    }
    node->raw = span_slice(cursor->text, start, cursor->at);
    if (node->kind != JSON_KIND_STRING)
        node->text = node->raw;
    return parsed;
}

JsonNode *json_parse(Arena *arena, Span text, size_t *fault) {
    JsonCursor cursor = json_cursor(text);
    JsonNode *root = arena_new(arena, JsonNode, 1);
    bool parsed = parse_value(arena, &cursor, root, 0);
    cursor.at = json_skip_space(text, cursor.at);
    if (fault)
        *fault = cursor.at;
    return parsed && cursor.at == text.len ? root : NULL;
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

void json_pointer_append(GString *pointer, Span key) {
    g_string_append_c(pointer, '/');
    for (size_t i = 0; i < key.len; i++) {
        if (key.ptr[i] == '~' || key.ptr[i] == '/')
            g_string_append(pointer, key.ptr[i] == '~' ? "~0" : "~1");
        else
            g_string_append_c(pointer, key.ptr[i]);
    }
}
