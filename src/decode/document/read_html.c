// HTML, by Gumbo.
#include "core/json/scan.h"
#include "decode/document/gumbo_guard.h"
#include "decode/document/readers.h"

#define SPACES " \t\r\n\f"

enum {
    LONGEST_PAGE = 8 << 20,
    MAX_DEPTH = 500,
    MAX_UNCLOSED = 4096
};

static const char void_tags[] =
    " area base basefont bgsound br col embed frame hr img input keygen "
    "link meta param source track wbr ";
static const char table_tags[] = " caption col colgroup tbody td tfoot th thead tr ";
static const char other_self_ending_tags[] = " dd dt li optgroup option p rp rt ";
static const char boolean_attributes[] =
    " allowfullscreen async autofocus autoplay checked controls default defer disabled "
    "formnovalidate hidden inert ismap itemscope loop multiple muted nomodule novalidate nowrap "
    "open playsinline readonly required reversed selected ";

typedef enum {
    LINES_JOINED,
    LINES_TRIMMED,
    LINES_EXACT
} HtmlLines;

typedef struct {
    Arena *arena;
    Span source;
    size_t table_parts; // how many of the source's are not in the tree yet
} HtmlReader;

// Whether `name` is a word of `list`, which has a space on each side of every word.
static bool listed(Span name, const char *list) {
    for (const char *at = list; name.len && (at = memmem(at, strlen(at), name.ptr, name.len));) {
        if (at > list && at[-1] == ' ' && at[name.len] == ' ')
            return true;
        at++;
    }
    return false;
}

// The name in the tag whose "<" or "</" is just before `at`.
static Span tag_name(Span text, size_t at) {
    return span_slice(text, at, span_until(text, at, SPACES "/<>"));
}

bool starts_as_html(Span text) {
    text = span_trim(json_without_bom(text));
    return span_starts_with_nocase(text, SPAN("<!doctype html")) ||
           (span_at(text, 0) == '<' && span_equal_nocase(tag_name(text, 1), SPAN("html")));
}

// Gumbo reads these as U+FFFD or not at all, so that different pages would be equal.
static bool has_lost_characters(Span text) {
    if (!span_is_utf8(text))
        return true;
    for (const char *at = text.ptr; at < text.ptr + text.len; at = g_utf8_next_char(at)) {
        gunichar point = (guchar)*at < 0x80 ? (guchar)*at : g_utf8_get_char(at);
        if ((point < ' ' && !byte_in(*at, SPACES)) || (point >= 0x7f && point <= 0x9f) ||
            (point >= 0xfdd0 && point <= 0xfdef) || (point & 0xfffe) == 0xfffe)
            return true;
    }
    return false;
}

// A rough look at the tags. False if they nest so deep that Gumbo would take quadratic time.
static bool count_tags(Span text, bool *is_page, size_t *table_parts) {
    int64_t unclosed = 0;
    for (size_t at = 0; (at = span_until(text, at, "<") + 1) < text.len;) {
        bool closes = text.ptr[at] == '/';
        Span written = tag_name(text, at + closes);
        GumboTag tag = gumbo_tagn_enum(written.ptr, (unsigned)written.len);
        Span name = span_of_string(gumbo_normalized_tagname(tag));
        bool in_table = listed(name, table_tags);
        *table_parts += in_table && !closes;
        *is_page |= !closes && listed(name, " html head body frameset ");
        if (name.len && !in_table && !listed(name, void_tags) &&
            !listed(name, other_self_ending_tags))
            unclosed = MAX(0, unclosed + (closes ? -1 : 1));
        if (unclosed > MAX_UNCLOSED)
            return false;
    }
    return true;
}

// Empty, at `place`, for what Gumbo made up.
static Span as_written(const HtmlReader *reader, GumboStringPiece piece, const char *place) {
    size_t start = (uintptr_t)piece.data - (uintptr_t)reader->source.ptr;
    bool inside = start <= reader->source.len && piece.length <= reader->source.len - start;
    return inside ? (Span){piece.data, piece.length} : (Span){place, 0};
}

static const char *place_of(const HtmlReader *reader, GumboSourcePosition position) {
    return reader->source.ptr + MIN(position.offset, reader->source.len);
}

static Span with_single_spaces(Arena *arena, Span text) {
    char *out = arena_alloc(arena, text.len + 1);
    size_t len = 0;
    for (size_t at = 0; (at = span_skip(text, at, SPACES)) < text.len;) {
        if (len)
            out[len++] = ' ';
        while (at < text.len && !byte_in(text.ptr[at], SPACES))
            out[len++] = text.ptr[at++];
    }
    return (Span){out, len};
}

// Takes the next line that is not blank off `rest`; else gives an empty one.
static Span take_filled_line(Span *rest, HtmlLines lines) {
    Span line = span_slice(*rest, 0, 0);
    while (rest->len && !span_trim(line).len) {
        *rest = span_from(*rest, span_skip(*rest, 0, "\r\n"));
        line = span_slice(*rest, 0, span_until(*rest, 0, "\r\n"));
        *rest = span_from(*rest, line.len);
    }
    return lines == LINES_EXACT && span_trim(line).len ? line : span_trim(line);
}

static void add_text(HtmlReader *reader, Node *list, const GumboNode *from, HtmlLines lines) {
    Arena *arena = reader->arena;
    Span raw = as_written(reader, from->v.text.original_text, list->raw.ptr);
    Span text = span_of_string(from->v.text.text);
    if (from->type == GUMBO_NODE_COMMENT) {
        node_add_string(arena, list, SPAN("#comment"), with_single_spaces(arena, text), raw);
        return;
    }
    if (lines == LINES_JOINED) {
        if (span_skip(text, 0, SPACES) < text.len)
            node_add_string(arena, list, SPAN_ABSENT, with_single_spaces(arena, text),
                            span_trim(raw));
        return;
    }
    text = arena_copy(arena, text);
    if (from->parent->v.element.tag == GUMBO_TAG_SCRIPT && !list->count) {
        Node *whole = node_add_string(arena, list, SPAN_ABSENT, span_trim(text), span_trim(raw));
        node_read_json(arena, whole);
        if (whole->first)
            return;
        list->first = list->last = NULL;
        list->count = 0;
    }
    for (Span line; (line = take_filled_line(&text, lines)).len;)
        node_add_string(arena, list, SPAN_ABSENT, line, take_filled_line(&raw, lines));
}

static void add_attribute(HtmlReader *reader, Node *element, const GumboAttribute *from) {
    static const char *const prefixes[] = {"", "xlink:", "xml:", "xmlns:"};
    Span name = span_of_string(from->name);
    Span text = span_of_string(from->value);
    Span raw = as_written(reader, from->original_value, element->raw.ptr);
    // Gumbo gives the name as the written value of an attribute that has none.
    if (raw.ptr == from->original_name.data)
        raw = span_from(raw, raw.len);
    if (span_equal_nocase(name, text) && listed(name, boolean_attributes))
        text.len = 0;
    const char *prefix = span_equal(name, SPAN("xmlns")) ? "" : prefixes[from->attr_namespace];
    name = arena_printf(reader->arena, "@%s%s", prefix, from->name);
    text = arena_copy(reader->arena, text);
    node_read_json(reader->arena, node_add_string(reader->arena, element, name, text, raw));
}

static Node *add_element(HtmlReader *reader, Node *list, const GumboElement *from) {
    Span tag = as_written(reader, from->original_tag, place_of(reader, from->start_pos));
    // Gumbo counts these, which mean nothing, as part of the next tag.
    while (span_starts_with(tag, SPAN("</>")))
        tag = span_from(tag, strlen("</>"));
    Span name = span_of_string(gumbo_normalized_tagname(from->tag));
    if (!name.len && tag.len) {
        GString *written =
            g_string_new_len(tag.ptr + 1, (gssize)span_until(tag, 1, SPACES "/>") - 1);
        name = arena_adopt(reader->arena, g_string_ascii_down(written));
    }
    Node *element = node_add(reader->arena, list, NODE_OBJECT, CONTENT_HTML, name);
    element->raw = tag;
    reader->table_parts -= reader->table_parts && tag.len && listed(name, table_tags);
    for (unsigned i = 0; i < from->attributes.length; i++)
        add_attribute(reader, element, from->attributes.data[i]);
    if (from->tag_namespace == GUMBO_NAMESPACE_HTML && listed(name, void_tags))
        return element;
    Span end_tag = as_written(reader, from->original_end_tag, place_of(reader, from->end_pos));
    // Gumbo gives whichever end tag closed the element, which may be an outer one's.
    if (end_tag.len < strlen("</>") || !span_equal_nocase(tag_name(end_tag, strlen("</")), name))
        end_tag.len = 0;
    Span inside = span_from(tag, tag.len);
    if (tag.len && end_tag.ptr >= inside.ptr) {
        inside.len = (size_t)(end_tag.ptr - inside.ptr);
        element->raw = span_through(tag, end_tag);
    }
    node_add(reader->arena, element, NODE_LIST, CONTENT_HTML, SPAN_ABSENT)->raw = inside;
    return element;
}

static bool add_children(HtmlReader *reader, Node *list, const GumboVector *children,
                         HtmlLines lines, unsigned depth) {
    for (unsigned i = 0; i < children->length; i++) {
        const GumboNode *child = children->data[i];
        if (child->type != GUMBO_NODE_ELEMENT && child->type != GUMBO_NODE_TEMPLATE) {
            add_text(reader, list, child, lines);
            continue;
        }
        Node *element = add_element(reader, list, &child->v.element);
        HtmlLines inner = listed(element->name, " pre textarea listing xmp plaintext ")
                              ? LINES_EXACT
                          : listed(element->name, " script style ") ? LINES_TRIMMED
                                                                    : lines;
        if (depth == MAX_DEPTH ||
            (element->last && element->last->kind == NODE_LIST &&
             !add_children(reader, element->last, &child->v.element.children, inner, depth + 1)))
            return false;
    }
    return true;
}

static void add_doctype(HtmlReader *reader, Node *page, const GumboDocument *from) {
    Span raw = reader->source;
    raw = span_from(raw, MIN(span_find_nocase(raw, SPAN("<!doctype")), raw.len));
    raw.len = MIN(span_until(raw, 0, ">") + 1, raw.len);
    Span text = arena_printf(reader->arena, "%s %s %s", from->name, from->public_identifier,
                             from->system_identifier);
    node_add_string(reader->arena, page, SPAN("#doctype"), span_trim(text), raw);
}

Node *read_html(Arena *arena, Span text) {
    HtmlReader reader = {arena, json_without_bom(text), 0};
    bool is_page = span_starts_with_nocase(span_trim(reader.source), SPAN("<!doctype"));
    if (text.len > LONGEST_PAGE || has_lost_characters(text) ||
        !count_tags(text, &is_page, &reader.table_parts))
        return NULL;
    g_auto(Arena) scratch = {0};
    const GumboOutput *output = gumbo_parse_guarded(&scratch, reader.source, !is_page);
    if (!output)
        return NULL;
    Node *page = node_new_root(arena, NODE_LIST, CONTENT_HTML, text);
    const GumboDocument *document = &output->document->v.document;
    if (is_page && document->has_doctype)
        add_doctype(&reader, page, document);
    const GumboVector *top = is_page ? &document->children : &output->root->v.element.children;
    // Even a template drops a row that follows a <div>.
    return add_children(&reader, page, top, LINES_JOINED, 0) && (is_page || !reader.table_parts)
               ? page
               : NULL;
}
