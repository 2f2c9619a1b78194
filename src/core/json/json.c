#include "core/json/json.h"

#include "core/json/escape.h"
#include "core/json/scan.h"

const uint8_t json_byte_classes[256] = {
    [0 ... 0x1f] = HOLDS_CONTROL, ['\\'] = HOLDS_ESCAPE | HOLDS_SYNTAX,
    ['='] = HOLDS_SYNTAX,         [':'] = HOLDS_SYNTAX,
    ['{'] = HOLDS_SYNTAX,         ['['] = HOLDS_SYNTAX,
    ['<'] = HOLDS_SYNTAX,         ['%'] = HOLDS_SYNTAX,
    ['&'] = HOLDS_SYNTAX};

typedef struct {
    Arena *arena;
    Span text;
    size_t at;
} JsonParser;

static bool skip_digits(Span text, size_t *at) {
    size_t start = *at;
    while (g_ascii_isdigit(span_at(text, *at)))
        (*at)++;
    return *at > start;
}

bool json_is_number(Span text) {
    size_t at = span_at(text, 0) == '-';
    if (span_at(text, at) == '0')
        at++;
    else if (!skip_digits(text, &at))
        return false;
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

// Absent if an escape is not one of JSON's. No escape is shorter than what it stands for.
static Span unescape_string(Arena *arena, Span raw) {
    char *text = arena_alloc(arena, raw.len + 1);
    size_t len = 0;
    for (size_t at = 0; at < raw.len;) {
        if (raw.ptr[at] != '\\') {
            text[len++] = raw.ptr[at++];
            continue;
        }
        gunichar point = 0;
        size_t escape_len = json_read_escape(span_from(raw, at), &point);
        if (!escape_len)
            return SPAN_ABSENT;
        at += escape_len;
        len += (size_t)g_unichar_to_utf8(point, text + len);
    }
    return (Span){text, len};
}

static char peek(JsonParser *parser) {
    parser->at = json_skip_space(parser->text, parser->at);
    return span_at(parser->text, parser->at);
}

static bool take(JsonParser *parser, char byte) {
    bool there = peek(parser) == byte;
    parser->at += there;
    return there;
}

static bool parse_string(JsonParser *parser, Span *raw, Span *text) {
    if (peek(parser) != '"')
        return false;
    JsonString string = json_scan_string(parser->text, parser->at);
    if (!string.closed || string.holds & HOLDS_CONTROL)
        return false;
    *text = string.holds & HOLDS_ESCAPE ? unescape_string(parser->arena, string.raw) : string.raw;
    if (!text->ptr)
        return false;
    parser->at = string.end;
    *raw = string.raw;
    return true;
}

static bool parse_word(JsonParser *parser, JsonNode *node) {
    Span word = span_slice(parser->text, parser->at, json_scan_word(parser->text, parser->at));
    if (json_is_number(word))
        node->kind = JSON_KIND_NUMBER;
    else if (span_equal(word, SPAN("true")) || span_equal(word, SPAN("false")))
        node->kind = JSON_KIND_BOOLEAN;
    else if (!span_equal(word, SPAN("null")))
        return false;
    parser->at += word.len;
    return true;
}

static bool parse_value(JsonParser *parser, JsonNode *node, unsigned depth);

static bool parse_children(JsonParser *parser, JsonNode *node, unsigned depth) {
    bool object = node->kind == JSON_KIND_OBJECT;
    char closer = object ? '}' : ']';
    if (depth >= JSON_MAX_DEPTH)
        return false;
    parser->at++;
    if (take(parser, closer))
        return true;
    JsonNode **link = &node->first;
    do {
        JsonNode *child = arena_new(parser->arena, JsonNode, 1);
        if (object && !(parse_string(parser, &child->raw_key, &child->key) && take(parser, ':')))
            return false;
        if (!parse_value(parser, child, depth + 1))
            return false;
        *link = child;
        link = &child->next;
        node->count++;
    } while (take(parser, ','));
    return take(parser, closer);
}

static bool parse_value(JsonParser *parser, JsonNode *node, unsigned depth) {
    char first = peek(parser);
    size_t start = parser->at;
    bool parsed = false;
    if (first == '"') {
        node->kind = JSON_KIND_STRING;
        parsed = parse_string(parser, &node->raw, &node->text);
    } else if (first == '{' || first == '[') {
        node->kind = first == '{' ? JSON_KIND_OBJECT : JSON_KIND_ARRAY;
        parsed = parse_children(parser, node, depth);
    } else {
        parsed = parse_word(parser, node);
    }
    node->raw = span_slice(parser->text, start, parser->at);
    if (node->kind != JSON_KIND_STRING)
        node->text = node->raw;
    return parsed;
}

JsonNode *json_parse(Arena *arena, Span text, size_t *fault) {
    JsonParser parser = {arena, text, text.len - json_without_bom(text).len};
    JsonNode *root = arena_new(arena, JsonNode, 1);
    bool parsed = parse_value(&parser, root, 0);
    parser.at = json_skip_space(text, parser.at);
    if (fault)
        *fault = parser.at;
    return parsed && parser.at == text.len ? root : NULL;
}

const JsonNode *json_member(const JsonNode *object, Span key) {
    const JsonNode *found = NULL;
    if (!object || object->kind != JSON_KIND_OBJECT)
        return NULL;
    for (const JsonNode *member = object->first; member; member = member->next) {
        if (span_equal(member->key, key))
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
