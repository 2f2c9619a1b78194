#include "core/json/json.h"

#include "core/json/cursor.h"
#include "core/json/escape.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// The next quote, backslash or control character, or the text's length.
ALWAYS_INLINE size_t next_mark(Span text, size_t at) {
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

// A bit for each byte of the block that is so.
typedef struct {
    uint32_t backslashes;
    uint32_t quotes;
    uint32_t controls;
} BlockMarks;

ALWAYS_INLINE BlockMarks marks_of(ByteVector block) {
    return (BlockMarks){(uint32_t)byte_vector_bits((ByteVector)(block == '\\')),
                        (uint32_t)byte_vector_bits((ByteVector)(block == '"')),
                        (uint32_t)byte_vector_bits((ByteVector)(block < ' '))};
}

// The next quote or control character that is not escaped, from a backslash on.
static size_t end_of_escaped(Span text, size_t at) {
    const size_t width = sizeof(ByteVector);
    while (at + 1 < text.len && text.ptr[at] == '\\') {
        // JSON in a string has an escape every few bytes, so whole blocks of those are passed over.
        size_t start = at;
        for (; at + width < text.len;) {
            BlockMarks marks = marks_of(byte_vector_load(text.ptr + at));
            uint32_t escaped = marks.backslashes << 1;
            if (marks.controls | (marks.backslashes & escaped) | (marks.quotes & ~escaped))
                break;
            at += width + (escaped >> width);
        }
        at = next_mark(text, at == start ? at + 2 : at);
    }
    return at;
}

// Absent if an escape is not one of JSON's. No escape is shorter than what it stands for.
static Span unescape_string(Arena *arena, Span raw) {
    const size_t width = sizeof(ByteVector);
    char *text = arena_take(arena, raw.len + width + 1);
    char *to = text;
    for (size_t at = 0; at < raw.len;) {
        size_t plain = 0;
        if (at + width <= raw.len) {
            ByteVector block = byte_vector_load(raw.ptr + at);
            memcpy(to, &block, width);
            plain = (size_t)__builtin_ctz(marks_of(block).backslashes | 1U << width);
        } else {
            plain = span_until(raw, at, "\\") - at;
            memcpy(to, raw.ptr + at, plain);
        }
        to += plain;
        at += plain;
        if (span_at(raw, at) != '\\')
            continue;
        char letter = span_at(raw, at + 1);
        if (JSON_ESCAPED_BYTES[(uint8_t)letter]) {
            *to++ = JSON_ESCAPED_BYTES[(uint8_t)letter];
            at += 2;
            continue;
        }
        gunichar point = 0;
        size_t escape_len = json_read_escape(span_from(raw, at), &point);
        if (!escape_len)
            return SPAN_ABSENT;
        at += escape_len;
        to += g_unichar_to_utf8(point, to);
    }
    *to = '\0';
    return span_between(text, to);
}

// The cursor is at the opening quote.
ALWAYS_INLINE bool parse_string(Arena *arena, JsonCursor *cursor, Span *text) {
    Span all = cursor->text;
    size_t end = next_mark(all, cursor->at + 1);
    bool has_escape = span_at(all, end) == '\\';
    if (has_escape)
        end = end_of_escaped(all, end);
    if (span_at(all, end) != '"')
        return false;
    Span written = span_slice(all, cursor->at + 1, end);
    *text = has_escape ? unescape_string(arena, written) : written;
    cursor->at = text->ptr ? end + 1 : cursor->at;
    return text->ptr != NULL;
}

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
    if (!parse_string(arena, cursor, &member->key))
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
        parsed = parse_string(arena, cursor, &node->text);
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
