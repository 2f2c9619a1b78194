#include "report/html/paired_document.h"

#include "analyse/diff/diff.h"
#include "core/json/json.h"
#include "core/message/placeholder.h"
#include "decode/document/head.h"
#include "report/html/marked_text.h"
#include "report/html/paired_bytes.h"

typedef struct {
    PairedRows *rows;
    const PairedDocument *document;
    Arena *arena;
} RowMaker;

// A pair, and where it stands.
typedef struct {
    NodePair pair;
    unsigned depth;
    const Mark *around;
    Span at; // as a JSON Pointer
} PlacedPair;

#define FOR_EACH_SIDE(side, own)                                                                   \
    for (int(side) = 0; (side) < 2; (side)++)                                                      \
        if ((own)->pair.nodes[side])

static void add_node(const RowMaker *maker, const PlacedPair *own);

static void add_label(const RowMaker *maker, const PlacedPair *own, int side, Span text,
                      const Mark *mark) {
    row_add_piece(maker->rows, side, own->depth, text, "label", mark);
}

static void add_fixed(const RowMaker *maker, const PlacedPair *own, const char *text) {
    FOR_EACH_SIDE(side, own) {
        add_label(maker, own, side, span_of_string(text), NULL);
    }
}

static void add_marks(const RowMaker *maker, const PlacedPair *own) {
    for (int side = 0; side < 2; side++) {
        for (const Mark *mark = own->pair.traced[side] ? own->pair.traced[side]->marks : NULL; mark;
             mark = mark->next) {
            row_add_mark(maker->rows, mark);
            const Node *node = own->pair.nodes[side];
            if (node && !(mark->is_on_name && holds_placeholder(node->name)))
                g_hash_table_add(maker->document->shown, (void *)mark);
        }
    }
}

static void end_row(const RowMaker *maker, const PlacedPair *own, bool is_first) {
    const NodePair *pair = &own->pair;
    maker->rows->row.around = own->around;
    if (is_first && pair->has_moved)
        maker->rows->row.note = arena_printf(maker->arena, "moved from %u to %u",
                                             pair->nodes[0]->position, pair->nodes[1]->position);
    row_end(maker->rows);
}

// What its children and its last row stand in.
static const Mark *mark_around(const PlacedPair *own) {
    const Mark *mark = node_pair_mark(&own->pair, false);
    return mark && mark->kind != MARK_MINOR ? mark : own->around;
}

static PlacedPair place_child(const RowMaker *maker, const PlacedPair *parent, NodePair pair,
                              unsigned depth) {
    const Node *node = node_pair_either(&pair);
    PlacedPair child = {pair, depth, mark_around(parent), parent->at};
    if (node->content == CONTENT_HTML || node->content == CONTENT_TEXT || node->is_root)
        return child;
    GString *at = g_string_new_len(parent->at.ptr, (gssize)parent->at.len);
    if (node->content == CONTENT_HEAD || node->content == CONTENT_FORM)
        span_append(at, at->len ? SPAN("") : node->name);
    else if (node->name.ptr)
        json_pointer_append(at, node->name);
    else
        g_string_append_printf(at, "/%u", node->position);
    child.at = arena_adopt(maker->arena, at);
    return child;
}

static void add_children(const RowMaker *maker, const PlacedPair *own, unsigned depth) {
    NodePairs children = node_pair_children(maker->arena, &own->pair);
    for (size_t i = 0; i < children.count; i++) {
        PlacedPair child = place_child(maker, own, children.items[i], depth);
        add_node(maker, &child);
    }
}

static bool is_markup(const Node *node) {
    return node->content == CONTENT_XML || node->content == CONTENT_HTML;
}

static bool is_attribute(const Node *node) {
    return is_markup(node) && span_at(node->name, 0) == '@' && !node->is_root;
}

static bool is_xml_leaf(const Node *node) {
    return node->content == CONTENT_XML && node->kind == NODE_STRING && node->name.ptr &&
           !byte_in(node->name.ptr[0], "@?");
}

// A head's tree leaves out the length and the boundary, since they are not compared.
static Span header_as_written(const RowMaker *maker, int side, const Node *node) {
    const Headers *headers = maker->document->headers[side];
    bool is_rewritten = span_equal(node->key, SPAN("content-length")) ||
                        (span_equal(node->key, SPAN("content-type")) &&
                         span_starts_with(node->raw, SPAN("multipart/")));
    return headers && is_rewritten && !node->parent->parent ? headers_find(headers, node->name)
                                                            : node->raw;
}

// A line's break is shown only where the other side has another.
static Span line_as_shown(const NodePair *pair, int side) {
    Span breaks[2];
    for (int i = 0; i < 2; i++) {
        Span line = (pair->nodes[i] ?: pair->nodes[side])->raw;
        breaks[i] = span_from(
            line,
            line.len - (span_ends_with(line, SPAN("\r\n")) ? 2 : span_ends_with(line, SPAN("\n"))));
    }
    Span line = pair->nodes[side]->raw;
    return span_equal(breaks[0], breaks[1]) ? span_between(line.ptr, breaks[side].ptr) : line;
}

static Span xml_leaf_content(const Node *node) {
    const char *end = node->raw.len ? memrchr(node->raw.ptr, '<', node->raw.len) : NULL;
    size_t start = span_until(node->raw, 0, ">") + 1;
    return end && start < node->raw.len && end >= node->raw.ptr + start
               ? span_between(node->raw.ptr + start, end)
               : SPAN("");
}

static ShownText shown_text(const RowMaker *maker, const NodePair *pair, int side) {
    const Node *node = pair->nodes[side];
    if (node->content == CONTENT_HEAD)
        return (ShownText){header_as_written(maker, side, node), "text"};
    if (node->content == CONTENT_TEXT)
        return (ShownText){line_as_shown(pair, side), "text"};
    if (node->content == CONTENT_FORM || node->content == CONTENT_EVENTS)
        return (ShownText){node->text, "text"};
    if (is_markup(node))
        return (ShownText){is_xml_leaf(node)                     ? xml_leaf_content(node)
                           : node->raw.len || is_attribute(node) ? node->raw
                                                                 : node->text,
                           is_attribute(node)              ? "string"
                           : span_at(node->name, 0) == '#' ? "label"
                                                           : "text"};
    return (ShownText){node->raw.len ? node->raw : node->text, node->kind == NODE_STRING ? "string"
                                                               : node->kind == NODE_NUMBER
                                                                   ? "number"
                                                                   : "literal"};
}

static void add_value(const RowMaker *maker, const PlacedPair *own) {
    FOR_EACH_SIDE(side, own) {
        ShownText shown = shown_text(maker, &own->pair, side);
        shown.text = shown.text.ptr ? shown.text : SPAN("");
        row_add_marked_text(maker->rows, side, own->depth, shown, &own->pair,
                            maker->document->hidden);
    }
}

// A name is marked where it is a value itself, and where all of its member came or went.
static const Mark *mark_of_name(const PlacedPair *own) {
    return node_pair_mark(&own->pair, own->pair.nodes[0] && own->pair.nodes[1]);
}

static void add_name(const RowMaker *maker, const PlacedPair *own) {
    FOR_EACH_SIDE(side, own) {
        const Node *node = own->pair.nodes[side];
        if (!node->name.ptr || !node->parent || is_markup(node->parent))
            continue;
        bool is_quoted = node->parent->content == CONTENT_JSON;
        add_label(maker, own, side, is_quoted ? SPAN("\"") : SPAN(""), NULL);
        add_label(maker, own, side, node->name, mark_of_name(own));
        add_label(maker, own, side, is_quoted ? SPAN("\": ") : SPAN(": "), NULL);
    }
}

// An attribute of an element or of a cookie, within the row of that.
static void add_attribute(const RowMaker *maker, const PlacedPair *own) {
    add_marks(maker, own);
    FOR_EACH_SIDE(side, own) {
        const Node *node = own->pair.nodes[side];
        bool is_cookie = node->content == CONTENT_HEAD;
        if (node->name.ptr) {
            add_label(maker, own, side, is_cookie ? SPAN("; ") : SPAN(" "), NULL);
            add_label(maker, own, side, span_from(node->name, !is_cookie), mark_of_name(own));
        }
        add_label(maker, own, side, node->raw.len || !node->name.ptr ? SPAN("=") : SPAN(""), NULL);
    }
    add_value(maker, own);
}

static void add_cookie(const RowMaker *maker, const PlacedPair *own) {
    add_marks(maker, own);
    add_fixed(maker, own, "Set-Cookie: ");
    FOR_EACH_SIDE(side, own) {
        row_add_piece(maker->rows, side, own->depth, own->pair.nodes[side]->name, "text",
                      mark_of_name(own));
    }
    NodePairs children = node_pair_children(maker->arena, &own->pair);
    for (size_t i = 0; i < children.count; i++)
        add_attribute(maker, &(PlacedPair){children.items[i], own->depth, .around = NULL});
    maker->rows->row.at = own->at;
    end_row(maker, own, false);
}

static void add_tag(const RowMaker *maker, const PlacedPair *own, const char *before,
                    const char *after) {
    add_fixed(maker, own, before);
    FOR_EACH_SIDE(side, own) {
        row_add_piece(maker->rows, side, own->depth, own->pair.nodes[side]->name, "element",
                      mark_of_name(own));
    }
    add_fixed(maker, own, after);
}

// Whether the comparison went into the JSON that a string holds.
static bool is_opened(const NodePair *pair) {
    return pair->nodes[0] && pair->nodes[1] && pair->nodes[0]->first && pair->nodes[1]->first &&
           !node_is_container(pair->nodes[0]) && !node_is_container(pair->nodes[1]) &&
           pair->traced[0] && pair->traced[0]->children;
}

static bool is_plain_text(const NodePair *pair) {
    for (int side = 0; side < 2; side++) {
        const Node *node = pair->nodes[side];
        if (node && (node->name.ptr || node->kind != NODE_STRING ||
                     span_find_byte(node->raw, '\n') != SPAN_NOT_FOUND))
            return false;
    }
    return !is_opened(pair);
}

// Adds the attributes to the row at hand, and gives what else is in the element.
static NodePairs add_attributes(const RowMaker *maker, PlacedPair *own) {
    NodePairs children = node_pair_children(maker->arena, &own->pair);
    NodePairs rest = {children.items, 0};
    for (size_t i = 0; i < children.count; i++) {
        NodePair child = children.items[i];
        if (is_attribute(node_pair_either(&child)) && !is_opened(&child))
            add_attribute(maker, &(PlacedPair){child, own->depth, .around = NULL});
        else
            rest.items[rest.count++] = child;
    }
    // An element of a page has its children in a list of their own.
    if (rest.count != 1 || node_pair_either(rest.items)->kind != NODE_LIST)
        return rest;
    PlacedPair list = {rest.items[0], .around = mark_around(own)};
    add_marks(maker, &list);
    own->around = mark_around(&list);
    return node_pair_children(maker->arena, &list.pair);
}

static void add_element(const RowMaker *maker, const PlacedPair *own) {
    const Node *node = node_pair_either(&own->pair);
    bool is_void = node->content == CONTENT_HTML && (!node->last || node->last->kind != NODE_LIST);
    PlacedPair inner = *own;
    add_marks(maker, own);
    add_tag(maker, own, "<", "");
    NodePairs rest = add_attributes(maker, &inner);
    add_fixed(maker, own, ">");
    bool is_one_row = !rest.count || (rest.count == 1 && is_plain_text(rest.items));
    if (!is_one_row)
        end_row(maker, own, true);
    for (size_t i = 0; i < rest.count; i++) {
        PlacedPair child = place_child(maker, &inner, rest.items[i], own->depth + 1);
        if (is_one_row) {
            add_marks(maker, &child);
            add_value(maker, &child);
        } else {
            add_node(maker, &child);
        }
    }
    if (!is_void)
        add_tag(maker, own, "</", ">");
    inner.around = mark_around(&inner);
    if (is_one_row || !is_void)
        end_row(maker, is_one_row ? own : &inner, is_one_row);
}

static void add_scalar(const RowMaker *maker, const PlacedPair *own) {
    const Node *node = node_pair_either(&own->pair);
    add_marks(maker, own);
    add_name(maker, own);
    if (is_xml_leaf(node))
        add_tag(maker, own, "<", ">");
    add_value(maker, own);
    if (is_xml_leaf(node))
        add_tag(maker, own, "</", ">");
    maker->rows->row.at = own->at;
    end_row(maker, own, true);
}

static void add_json_in_string(const RowMaker *maker, const PlacedPair *own) {
    const Node *node = own->pair.nodes[0];
    add_marks(maker, own);
    add_name(maker, own);
    if (is_markup(node) && node->name.ptr)
        add_tag(maker, own, "", ": ");
    add_fixed(maker, own, "(a string that holds this JSON)");
    end_row(maker, own, true);
    add_children(maker, own, own->depth + 1);
}

static void add_brackets(const RowMaker *maker, const PlacedPair *own) {
    bool is_list = node_pair_either(&own->pair)->kind == NODE_LIST;
    add_marks(maker, own);
    add_name(maker, own);
    bool has_children = false;
    FOR_EACH_SIDE(side, own) {
        add_label(maker, own, side, is_list ? SPAN("[") : SPAN("{"), NULL);
        has_children |= own->pair.nodes[side]->count > 0;
    }
    PlacedPair end = *own;
    if (has_children) {
        end_row(maker, own, true);
        add_children(maker, own, own->depth + 1);
        end.around = own->pair.nodes[0] && own->pair.nodes[1] ? own->around : mark_around(own);
    }
    add_fixed(maker, own, is_list ? "]" : "}");
    end_row(maker, &end, !has_children);
}

// Lines, headers or the parts of a page, which nothing written encloses.
static void add_bare_children(const RowMaker *maker, const PlacedPair *own) {
    const Node *node = node_pair_either(&own->pair);
    bool has_name = node->name.ptr && node->content != CONTENT_HEAD;
    if (has_name) {
        add_marks(maker, own);
        add_name(maker, own);
        end_row(maker, own, true);
    }
    add_children(maker, own, own->depth + has_name);
    // With no row of their own, the marks are left over, and so become those of the part.
    if (!has_name)
        add_marks(maker, own);
}

static void add_bytes(const RowMaker *maker, const PlacedPair *own) {
    const NodePair *pair = &own->pair;
    add_marks(maker, own);
    if (node_pair_either(pair)->name.ptr) {
        add_name(maker, own);
        end_row(maker, own, true);
    }
    paired_bytes_add(maker->rows, own->depth,
                     (Span[]){pair->nodes[0] ? pair->nodes[0]->raw : SPAN_ABSENT,
                              pair->nodes[1] ? pair->nodes[1]->raw : SPAN_ABSENT},
                     mark_around(own));
}

// Things of two kinds have no parts in common.
static void add_apart(const RowMaker *maker, const PlacedPair *own) {
    guint starts[2];
    for (int side = 0; side < 2; side++) {
        PlacedPair alone = {.depth = own->depth, .around = mark_around(own), .at = own->at};
        alone.pair.nodes[side] = own->pair.nodes[side];
        alone.pair.traced[side] = own->pair.traced[side];
        starts[side] = rows_count(maker->rows);
        add_node(maker, &alone);
    }
    rows_put_side_by_side(maker->rows, starts[0], starts[1]);
}

static bool have_one_layout(const Node *a, const Node *b) {
    return nodes_are_alike(a, b) ||
           (a->content == b->content && !node_is_container(a) && !node_is_container(b));
}

static void add_node(const RowMaker *maker, const PlacedPair *own) {
    const Node *const *nodes = own->pair.nodes;
    const Node *node = node_pair_either(&own->pair);
    bool has_both = nodes[0] && nodes[1];
    bool is_bare =
        node->is_root && node->content != CONTENT_JSON && node->content != CONTENT_PROTOBUF;
    if (has_both && !have_one_layout(nodes[0], nodes[1]) && !nodes_are_bytes(nodes[0], nodes[1]))
        add_apart(maker, own);
    else if (node->kind == NODE_BYTES || (has_both && nodes[1]->kind == NODE_BYTES))
        add_bytes(maker, own);
    else if (node->content == CONTENT_EMPTY && !node->parent)
        add_marks(maker, own);
    else if (is_opened(&own->pair))
        add_json_in_string(maker, own);
    else if (!node_is_container(node))
        add_scalar(maker, own);
    else if (node->content == CONTENT_HEAD && node->first && node_is_cookie_value(node->first))
        add_cookie(maker, own);
    else if (is_bare || node->content == CONTENT_HEAD || (is_markup(node) && !node->name.ptr))
        add_bare_children(maker, own);
    else if (is_markup(node))
        add_element(maker, own);
    else
        add_brackets(maker, own);
}

void paired_document_add(PairedRows *rows, const PairedDocument *document) {
    const TracedPart *traced = document->traced;
    RowMaker maker = {rows, document, &rows->arena};
    PlacedPair root = {{{document->roots[0], document->roots[1]},
                        {traced ? &traced->roots[0] : NULL, traced ? &traced->roots[1] : NULL},
                        false},
                       .around = document->around,
                       .at = SPAN("")};
    if (node_pair_either(&root.pair))
        add_node(&maker, &root);
    else
        add_marks(&maker, &root);
    for (const Mark *mark = traced ? traced->marks : NULL; mark; mark = mark->next)
        row_add_mark(rows, mark);
}
