#include "analyse/baseline/shape.h"

#include "model/endpoint/endpoint.h"
#include "model/flow/location.h"

enum {
    MOST_MEMBERS = 256
};

static const char *const KIND_NAMES[] = {"null",  "boolean", "number", "string",
                                         "bytes", "array",   "object"};

static Span name_in_shape(const Node *child) {
    bool is_item = child->parent->kind == NODE_LIST || member_looks_like_id(child);
    return is_item ? SPAN_ABSENT : child->name.ptr ? child->name : SPAN("#text");
}

Shape *shape_of_child(const Shape *shape, const Node *child) {
    Span name = name_in_shape(child);
    Shape *inner = shape->first;
    while (inner && (!inner->name.ptr != !name.ptr || !span_equal(inner->name, name)))
        inner = inner->next;
    return inner;
}

static Shape *add_child(Arena *arena, Shape *shape, const Node *child) {
    Shape **link = &shape->first;
    for (size_t count = 0; *link; link = &(*link)->next)
        shape->is_open |= ++count == MOST_MEMBERS;
    if (shape->is_open)
        return NULL;
    *link = arena_new(arena, Shape, 1);
    (*link)->name = name_in_shape(child);
    return *link;
}

void shape_add(Arena *arena, Shape *shape, const Node *node) {
    if (node->kind == NODE_STRING) {
        bool is_first = !(shape->kinds & 1U << NODE_STRING);
        Notation notation = time_of(node->text).notation;
        bool is_time = (is_first || notation == shape->notation) && !notation_is_number(notation);
        shape->notation = is_time ? notation : NOTATION_NONE;
        shape->is_uuid = (is_first || shape->is_uuid) && text_is_uuid(node->text);
        shape->was_uuid |= text_is_uuid(node->text);
    }
    shape->kinds |= 1U << node->kind;
    if (!node_is_container(node))
        return;
    shape->objects += node->kind == NODE_OBJECT;
    for (const Node *child = node->first; child; child = child->next) {
        Shape *inner = shape_of_child(shape, child) ?: add_child(arena, shape, child);
        if (!inner)
            continue;
        inner->is_optional |= inner->count + 1 < shape->objects;
        inner->count = shape->objects;
        shape_add(arena, inner, child);
    }
    for (Shape *inner = shape->first; inner; inner = inner->next)
        inner->is_optional =
            inner->name.ptr && (inner->is_optional || inner->count < shape->objects);
}

Span shape_describe_kinds(Arena *arena, unsigned kinds) {
    GString *out = g_string_new(NULL);
    for (size_t kind = 0; kind < G_N_ELEMENTS(KIND_NAMES); kind++) {
        if (kinds & 1U << kind)
            g_string_append_printf(out, "%s%s", out->len ? " or " : "", KIND_NAMES[kind]);
    }
    return arena_adopt(arena, out);
}

unsigned shape_read_kinds(Span text) {
    unsigned kinds = 0;
    for (size_t kind = 0; text.len && kind < G_N_ELEMENTS(KIND_NAMES); kind++)
        kinds |= (unsigned)(span_find(text, span_of_string(KIND_NAMES[kind])) != SPAN_NOT_FOUND)
                 << kind;
    return kinds;
}
