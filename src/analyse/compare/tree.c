#include "analyse/compare/tree.h"

#include "core/json/scan.h"
#include "decode/values/walk.h"

enum {
    MAX_XML_DEPTH = 256,
    SNIFFED = 8192,
    LONGEST_EXPONENT = 15
};

Branch branch_new(Arena *arena, JsonKind kind, Span key) {
    JsonNode *node = arena_new(arena, JsonNode, 1);
    *node = (JsonNode){.kind = kind, .key = key};
    return (Branch){node, NULL};
}

void branch_attach(Branch *branch, JsonNode *child) {
    *(branch->last ? &branch->last->next : &branch->node->first) = child;
    branch->last = child;
    branch->node->count++;
}

void branch_add_leaf(Branch *branch, Arena *arena, Span key, Span text) {
    JsonNode *leaf = arena_new(arena, JsonNode, 1);
    *leaf = tree_leaf(key, text);
    branch_attach(branch, leaf);
}

static JsonNode *read_json_lines(Arena *arena, Span text) {
    Branch lines = branch_new(arena, JSON_KIND_ARRAY, SPAN_ABSENT);
    for (Span line; span_split(&text, '\n', &line);) {
        if (!span_trim(line).len)
            continue;
        JsonNode *node = json_parse(arena, line, NULL);
        if (!node || !tree_is_container(node))
            return NULL;
        branch_attach(&lines, node);
    }
    return lines.node->count ? lines.node : NULL;
}

static JsonNode *read_form(Arena *arena, Span text) {
    Branch form = branch_new(arena, JSON_KIND_OBJECT, SPAN_ABSENT);
    for (Span pair, name; span_split(&text, '&', &pair);) {
        if (pair.len && span_split(&pair, '=', &name))
            branch_add_leaf(&form, arena, unescape(arena, ESCAPING_FORM, name),
                            pair.ptr ? unescape(arena, ESCAPING_FORM, pair) : SPAN(""));
    }
    return form.node;
}

typedef struct {
    Arena *arena;
    Branch open[MAX_XML_DEPTH]; // the document, and the elements around the walk's position
} XmlReader;

// The walk also looks inside comments and values, which are no part of the tree.
static size_t markup_depth(const Value *value) {
    const Layer *layer = value->kind == VALUE_ELEMENT ? value->layer : value->layer->outer;
    if (value->kind < VALUE_ELEMENT || value->kind > VALUE_ELEMENT_TEXT || !layer || layer->outer)
        return MAX_XML_DEPTH;
    size_t depth = 0;
    for (const Value *around = value->parent; around; around = around->parent)
        depth += around->kind == VALUE_ELEMENT ? 1 : MAX_XML_DEPTH;
    return depth;
}

static const void *add_markup(const Value *value, void *context) {
    XmlReader *reader = context;
    size_t depth = markup_depth(value);
    if (depth + 1 >= MAX_XML_DEPTH)
        return NULL;
    Arena *arena = reader->arena;
    Branch *parent = &reader->open[depth];
    if (value->kind == VALUE_ELEMENT) {
        reader->open[depth + 1] = branch_new(arena, JSON_KIND_OBJECT, value->name);
        branch_attach(parent, reader->open[depth + 1].node);
        return NULL;
    }
    Span key = SPAN_ABSENT;
    if (value->kind == VALUE_ATTRIBUTE)
        key = arena_printf(arena, "@%.*s", (int)value->name.len, value->name.ptr);
    branch_add_leaf(parent, arena, key, arena_copy(arena, value->text));
    return NULL;
}

static JsonNode *read_xml(Arena *arena, const Message *message) {
    // The walk reads these as a page's scripts, and would leave their text out.
    if (span_find_nocase(message->body, SPAN("<script")) != SPAN_NOT_FOUND ||
        span_find_nocase(message->body, SPAN("<style")) != SPAN_NOT_FOUND ||
        !span_ends_with(span_trim(message->body), SPAN(">")))
        return NULL;
    XmlReader reader = {arena, {branch_new(arena, JSON_KIND_OBJECT, SPAN_ABSENT)}};
    Message copy = *message;
    walk_field(&(Field){.part = PART_BODY, .message = &copy, .bytes = &copy.body}, add_markup,
               &reader);
    return reader.open[0].node->count == 1 ? reader.open[0].node : NULL;
}

bool xml_is_malformed(Span body) {
    static const GMarkupParser nothing = {0};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&nothing, 0, NULL, NULL);
    g_autoptr(GError) error = NULL;
    body = json_without_bom(body);
    if (g_markup_parse_context_parse(context, body.ptr, (gssize)body.len, &error))
        g_markup_parse_context_end_parse(context, &error);
    return g_error_matches(error, G_MARKUP_ERROR, G_MARKUP_ERROR_PARSE);
}

static bool is_binary(Span body, Span type) {
    size_t controls = 0;
    Span start = span_slice(body, 0, MIN(body.len, SNIFFED));
    for (size_t i = 0; i < start.len; i++)
        controls += (unsigned char)start.ptr[i] < ' ' && !byte_in(start.ptr[i], "\t\n\r\f\x1b");
    bool says_text = span_starts_with_nocase(type, SPAN("text/")) ||
                     span_starts_with_nocase(type, SPAN("multipart/"));
    return says_text ? controls > start.len / 32 : controls || !span_is_utf8(body);
}

static bool mentions(Span type, Span word) {
    return type.len && span_find_nocase(type, word) != SPAN_NOT_FOUND;
}

Tree tree_of_body(Arena *arena, const Message *message) {
    Span body = message->body;
    Span type = message_media_type(message);
    if (!body.len)
        return (Tree){CONTENT_EMPTY, NULL};
    bool by_lines = mentions(type, SPAN("ndjson")) || mentions(type, SPAN("jsonl"));
    JsonNode *root = by_lines ? NULL : json_parse(arena, body, NULL);
    if (root && (tree_is_container(root) || mentions(type, SPAN("json"))))
        return (Tree){CONTENT_JSON, root};
    if (byte_in(body.ptr[0], "{[") && (root = read_json_lines(arena, body)))
        return (Tree){CONTENT_JSON_LINES, root};
    if (mentions(type, SPAN("x-www-form-urlencoded")))
        return (Tree){CONTENT_FORM, read_form(arena, span_trim(body))};
    bool is_xml = mentions(type, SPAN("/xml")) || mentions(type, SPAN("+xml")) ||
                  span_starts_with(body, SPAN("<?xml"));
    if (is_xml && (root = read_xml(arena, message)))
        return (Tree){CONTENT_XML, root};
    return (Tree){is_binary(body, type) ? CONTENT_BINARY : CONTENT_TEXT, NULL};
}

const char *content_kind_name(ContentKind kind) {
    static const char *const names[] = {"no body", "JSON", "JSON Lines", "a form",
                                        "XML",     "text", "binary data"};
    return names[kind];
}

Span number_canonical(Arena *arena, Span number) {
    size_t mantissa_end = span_until(number, 0, "eE");
    if (number.len - mantissa_end > LONGEST_EXPONENT)
        return number;
    int64_t exponent = 0;
    if (mantissa_end < number.len)
        exponent =
            g_ascii_strtoll(arena_copy(arena, span_from(number, mantissa_end + 1)).ptr, NULL, 10);
    char *digits = arena_alloc(arena, mantissa_end + 1);
    size_t count = 0;
    bool in_fraction = false;
    for (size_t i = 0; i < mantissa_end; i++) {
        char byte = number.ptr[i];
        exponent -= in_fraction;
        in_fraction |= byte == '.';
        if (g_ascii_isdigit(byte) && (count || byte != '0'))
            digits[count++] = byte;
    }
    for (; count && digits[count - 1] == '0'; exponent++)
        digits[--count] = '\0';
    if (!count)
        return SPAN("0");
    return arena_printf(arena, "%s%se%" G_GINT64_FORMAT, number.ptr[0] == '-' ? "-" : "", digits,
                        exponent);
}
