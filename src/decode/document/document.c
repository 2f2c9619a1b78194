// Tells which kind a body is, and hands it to that kind's reader.
#include "decode/document/document.h"

#include "core/json/scan.h"
#include "decode/document/archive.h"
#include "decode/document/readers.h"
#include "decode/values/mime.h"

enum {
    MAX_VALUES = 4000000, // in one body, since a node is far larger than its text
    MAX_NESTING = 4,      // of archives and multiparts
    SNIFFED = 8192,
    CHARSET_WITHIN = 1024
};

// What a body and all the documents inside it may still use.
typedef struct {
    Arena *arena;
    size_t bytes;
    size_t values;
} DocumentBudget;

Node *document_parse_text(Arena *arena, Span bytes) {
    Node *lines = node_new_root(arena, NODE_LIST, CONTENT_TEXT, bytes);
    for (Span rest = bytes; rest.len;) {
        size_t end = lines->count + 1 < MAX_VALUES ? span_find_byte(rest, '\n') : SPAN_NOT_FOUND;
        Span line = span_slice(rest, 0, MIN(end, rest.len - 1) + 1);
        node_add_string(arena, lines, SPAN_ABSENT, line, line);
        rest = span_from(rest, line.len);
    }
    return lines;
}

static bool mentions(Span text, const char *word) {
    return text.len && span_find_nocase(text, span_of_string(word)) != SPAN_NOT_FOUND;
}

static bool is_binary(Span bytes, Span type) {
    size_t controls = 0;
    Span start = span_slice(bytes, 0, MIN(bytes.len, SNIFFED));
    for (size_t i = 0; i < start.len; i++)
        controls += (unsigned char)start.ptr[i] < ' ' && !byte_in(start.ptr[i], "\t\n\r\f\x1b");
    bool says_text = span_starts_with_nocase(type, SPAN("text/")) ||
                     span_starts_with_nocase(type, SPAN("multipart/"));
    return says_text ? controls > start.len / 32 : controls || !span_is_utf8(bytes);
}

// Absent if the bytes are not in that charset, or it is unknown.
static Span to_utf8(Arena *arena, Span bytes, Span charset) {
    // A slash would start an option, such as //IGNORE.
    if (!charset.len || mentions(charset, "utf-8") || mentions(charset, "utf8") ||
        mentions(charset, "/"))
        return bytes;
    // Browsers read Latin-1 as this, and pages rely on it.
    if (span_equal_nocase(charset, SPAN("iso-8859-1")) ||
        span_equal_nocase(charset, SPAN("latin1")))
        charset = SPAN("windows-1252");
    gsize len = 0;
    g_autofree char *text = g_convert(bytes.ptr, (gssize)bytes.len, "UTF-8",
                                      arena_copy(arena, charset).ptr, NULL, &len, NULL);
    return arena_copy(arena, (Span){text, text ? len : 0});
}

// What XML's prolog or a <meta> says, but for UTF-16: text that says so in ASCII is not.
static Span charset_within(Span text) {
    Span rest = span_slice(text, 0, MIN(text.len, CHARSET_WITHIN));
    for (Span tag; span_split(&rest, '<', &tag);) {
        tag.len = span_until(tag, 0, ">");
        Span word = span_starts_with(tag, SPAN("?xml"))           ? SPAN("encoding=")
                    : span_starts_with_nocase(tag, SPAN("meta ")) ? SPAN("charset=")
                                                                  : SPAN_ABSENT;
        size_t at = word.ptr ? span_find_nocase(tag, word) : SPAN_NOT_FOUND;
        if (at == SPAN_NOT_FOUND)
            continue;
        at = span_skip(tag, at + word.len, "\"'");
        Span charset = span_slice(tag, at, span_until(tag, at, "\"'; /"));
        return mentions(charset, "utf") ? SPAN_ABSENT : charset;
    }
    return SPAN_ABSENT;
}

static Node *read_markup(Arena *arena, Span content_type, Span type, Span text) {
    Span start = json_without_bom(text);
    bool has_prolog = span_starts_with(start, SPAN("<?xml"));
    // A page may have a prolog, and a script that sets no type may send XML as text/html.
    bool is_html = span_equal_nocase(type, SPAN("text/html"))
                       ? !has_prolog || mentions(text, "<html")
                       : (!type.len || mentions(type, "/octet-stream") || mentions(type, "*/*")) &&
                             starts_as_html(text);
    if (!is_html && !has_prolog && !mentions(type, "/xml") && !mentions(type, "+xml"))
        return NULL;
    // A BOM outranks the header, and that the text.
    Span charset = header_parameter(content_type, SPAN("charset"));
    if (start.len == text.len)
        text = to_utf8(arena, text, charset.len ? charset : charset_within(text));
    return !text.ptr ? NULL : is_html ? read_html(arena, text) : read_xml(arena, text);
}

static Node *read_structure(Arena *arena, Span content_type, Span type, Span text) {
    bool by_lines = mentions(type, "ndjson") || mentions(type, "jsonl");
    Node *root = by_lines ? NULL : read_json(arena, text);
    if (root && (node_is_container(root) || mentions(type, "json")))
        return root;
    if (byte_in(span_at(json_without_bom(text), 0), "{[") && (root = read_json_lines(arena, text)))
        return root;
    if (mentions(type, "x-www-form-urlencoded"))
        return read_form(arena, text);
    if (span_equal_nocase(type, SPAN("text/event-stream")))
        return read_events(arena, text);
    return read_markup(arena, content_type, type, text);
}

// Takes off the budget a value for each of `marks` in the text, if it has that many.
static inline bool spend_values(DocumentBudget *budget, Span text, const char *marks) {
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += byte_in(text.ptr[i], marks);
    bool fits = count <= budget->values;
    budget->values -= fits ? count : 0;
    return fits;
}

// The type of an archive's member, by its extension, or of a part's content, by its header.
static Span type_of_content(const Node *content) {
    static const char *const types[][2] = {
        {".json", "application/json"},    {".jsonl", "application/jsonl"},
        {".ndjson", "application/jsonl"}, {".xml", "application/xml"},
        {".svg", "application/xml"},      {".xhtml", "application/xml"},
        {".html", "text/html"},           {".htm", "text/html"},
        {".txt", "text/plain"},           {".csv", "text/csv"}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (span_ends_with_nocase(content->name, span_of_string(types[i][0])))
            return span_of_string(types[i][1]);
    }
    for (const Node *header = content->parent->first; !content->name.ptr && header;
         header = header->next) {
        if (span_equal(header->name, SPAN("@content-type")))
            return header->text;
    }
    return SPAN_ABSENT;
}

static Node *parse(DocumentBudget *budget, Span content_type, Span bytes, unsigned nesting);

// Reads the content that a reader left as bytes, in its place.
static void parse_contents(DocumentBudget *budget, Node *parent, unsigned nesting) {
    for (Node *node = parent->first; node; node = node->next) {
        parse_contents(budget, node, nesting);
        if (node->kind != NODE_BYTES)
            continue;
        Node root = *parse(budget, type_of_content(node), node->raw, nesting);
        root.name = root.key = node->name;
        root.position = node->position;
        root.parent = parent;
        root.next = node->next;
        *node = root;
        for (Node *child = node->first; child; child = child->next)
            child->parent = node;
    }
}

static Node *parse(DocumentBudget *budget, Span content_type, Span bytes, unsigned nesting) {
    Arena *arena = budget->arena;
    if (!bytes.len)
        return node_new_root(arena, NODE_NULL, CONTENT_EMPTY, bytes);
    Span type = span_trim(span_slice(content_type, 0, span_until(content_type, 0, ";")));
    Node *root = NULL;
    if (nesting < MAX_NESTING && !span_starts_with_nocase(type, SPAN("multipart/")))
        root = read_archive(arena, bytes, &budget->bytes);
    else if (nesting < MAX_NESTING && spend_values(budget, bytes, "\n"))
        root = read_multipart(arena, content_type, bytes);
    if (root) {
        parse_contents(budget, root, nesting + 1);
        return root;
    }
    // The BOM is kept, so that the text still differs from the same in plain UTF-8.
    Span text = span_starts_with(bytes, SPAN("\xff\xfe")) ? to_utf8(arena, bytes, SPAN("UTF-16LE"))
                : span_starts_with(bytes, SPAN("\xfe\xff"))
                    ? to_utf8(arena, bytes, SPAN("UTF-16BE"))
                    : bytes;
    // A body by itself cannot have more values than bytes, and most need no counting.
    bool is_small = !nesting && text.len <= budget->values;
    if (text.ptr && (is_small || spend_values(budget, text, "\n"))) {
        if (is_small || spend_values(budget, text, ",[<=&\r"))
            root = read_structure(arena, content_type, type, text);
        if (root || !is_binary(text, type))
            return root ? root : document_parse_text(arena, text);
    }
    root = node_new_root(arena, NODE_BYTES, CONTENT_BINARY, bytes);
    root->text = bytes;
    return root;
}

Node *document_parse(Arena *arena, Span content_type, Span bytes, size_t limit) {
    return parse(&(DocumentBudget){arena, limit, MAX_VALUES}, content_type, bytes, 0);
}
