#include "analyse/compare/trace.h"

Trace *trace_new(Arena *arena) {
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){arena, span_table_new(g_free, NULL), g_ptr_array_new(), .sample_count = 0};
    return trace;
}

void trace_free(Trace *trace) {
    g_hash_table_unref(trace->parts);
    g_ptr_array_unref(trace->marks);
    g_free(trace);
}

const TracedPart *trace_part(const Trace *trace, Span where) {
    return trace ? g_hash_table_lookup(trace->parts, &where) : NULL;
}

static TracedPart *enter_part(Trace *trace, const Location *location) {
    Span where = location_where(location);
    TracedPart *part = g_hash_table_lookup(trace->parts, &where);
    if (!part)
        g_hash_table_insert(trace->parts, span_dup(where),
                            part = arena_new(trace->arena, TracedPart, 1));
    return part;
}

static const Node *top_of(const Node *node) {
    while (node->parent)
        node = node->parent;
    return node;
}

static TracedNode *enter_node(Trace *trace, TracedNode *root, const Node *node) {
    if (!node->parent)
        return root;
    TracedNode *parent = enter_node(trace, root, node->parent);
    if (!parent->children) {
        parent->count = node->parent->count;
        parent->children = arena_new(trace->arena, TracedNode, parent->count);
        for (const Node *child = node->parent->first; child; child = child->next)
            parent->children[child->position] =
                (TracedNode){span_hash(child->raw), .partner = UNPAIRED};
    }
    // Protocol Buffers without a descriptor may be read in two ways.
    return node->position < parent->count ? &parent->children[node->position] : parent;
}

void trace_pair(Trace *trace, const Location *location, const Node *expected, const Node *actual) {
    if (!trace)
        return;
    TracedNode *roots = enter_part(trace, location)->roots;
    if (actual) {
        enter_node(trace, &roots[1], actual);
        trace->actual_root = top_of(actual);
    }
    if (expected && expected->parent) {
        enter_node(trace, &roots[0], expected)->partner = actual ? actual->position : UNPAIRED;
        enter_node(trace, &roots[0], expected->parent)->has_pairs = true;
    }
}

static Mark *add_mark(Trace *trace, const Location *location) {
    TracedPart *part = enter_part(trace, location);
    Mark *mark = arena_new(trace->arena, Mark, 1);
    bool is_on_name = location->kind == LOCATION_KEY;
    while (!location->node && location->parent)
        location = location->parent;
    const Node *node = location->node;
    Mark **list =
        node ? &enter_node(trace, &part->roots[top_of(node) == trace->actual_root], node)->marks
             : &part->marks;
    *mark = (Mark){.number = trace->marks->len,
                   .is_on_name = is_on_name,
                   .message = trace->message,
                   .next = *list};
    g_ptr_array_add(trace->marks, mark);
    return *list = mark;
}

const Mark *trace_mark(Trace *trace, const Location *location, MarkKind kind, const char *label) {
    if (!trace)
        return NULL;
    Mark *mark = trace->value ?: add_mark(trace, location);
    if (kind >= mark->kind) {
        mark->kind = kind;
        mark->label = label;
    }
    return mark;
}

static MarkedWord word_in(Arena *arena, Span text, Span word) {
    MarkedWord marked = {arena_copy(arena, word), 0};
    Span rest = word.len && span_holds(text, word) ? span_between(text.ptr, word.ptr) : SPAN("");
    for (size_t at; rest.len && (at = span_find(rest, word)) != SPAN_NOT_FOUND; marked.before++)
        rest = span_from(rest, at + word.len);
    return marked;
}

Mark *trace_begin_value(Trace *trace, const Location *location, const Location *word,
                        const Node *actual, Span actual_word) {
    if (!trace)
        return NULL;
    Mark *mark = trace->value = add_mark(trace, location);
    mark->name = arena_copy(trace->arena, location_name(location));
    if (word && location->node) {
        mark->words[0] = word_in(trace->arena, location->node->text, word->name);
        mark->words[1] = word_in(trace->arena, actual->text, actual_word);
    }
    return mark;
}

void trace_end_value(Trace *trace) {
    if (trace)
        trace->value = NULL;
}

const Mark *trace_latest(const Trace *trace) {
    return trace && trace->marks->len ? trace->marks->pdata[trace->marks->len - 1] : NULL;
}

void trace_continue(Trace *trace, const Location *location, const Mark *first) {
    if (trace && first)
        ((Mark *)trace_mark(trace, location, first->kind, first->label))->continues = first;
}

void trace_message(Trace *trace, size_t message) {
    if (trace)
        trace->message = message;
}

// A secret of several lines becomes one, and the lines after it move up.
static const uint32_t *align_by_hash(Arena *arena, const TracedNode *traced, const Node *node) {
    Items own = {arena_new(arena, Item, node->count), node->count};
    Items known = {arena_new(arena, Item, traced->count), traced->count};
    uint64_t *hashes = arena_new(arena, uint64_t, (size_t)node->count + traced->count);
    for (const Node *child = node->first; child; child = child->next) {
        *hashes = span_hash(child->raw);
        own.items[child->position] = (Item){hashes++, 1};
    }
    for (uint32_t i = 0; i < traced->count; i++) {
        *hashes = traced->children[i].hash;
        known.items[i] = (Item){hashes++, 1};
    }
    return align(arena, own, known, 0).partners;
}

const TracedNode **trace_children(Arena *arena, const TracedNode *traced, const Node *node) {
    const TracedNode **children = arena_new(arena, const TracedNode *, node->count);
    if (!traced || !traced->children || !node->count)
        return children;
    const uint32_t *moved =
        traced->count == node->count ? NULL : align_by_hash(arena, traced, node);
    for (uint32_t i = 0; i < node->count; i++) {
        uint32_t position = moved ? moved[i] : i;
        children[i] = position == UNPAIRED ? NULL : &traced->children[position];
    }
    return children;
}
