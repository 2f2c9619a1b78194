// Outer values are visited first. One walk lists the finds, and a second reports those that no
// value further in has found too.
#include "sanitise/redact/holders.h"

typedef struct {
    size_t start;
    size_t end;
    guint order;
} HeldFind;

typedef struct {
    TextSearch search;
    HolderVisitor visit;
    void *context;
    GArray *finds;
    bool *superseded; // by order; NULL during the first walk
    guint order;
} HolderSearch;

static const void *search_value(const Value *value, void *context) {
    HolderSearch *search = context;
    int kind = 0;
    Span rest = value->kind == VALUE_TOO_DEEP || value->doubtful ? SPAN("") : value->text;
    for (Span found; rest.len && (found = search->search(rest, &kind, search->context)).ptr;) {
        if (!search->superseded) {
            Spot spot = value_spot(value, found);
            HeldFind find = {spot.offset, spot.offset + spot.length, search->finds->len};
            g_array_append_val(search->finds, find);
        } else if (!search->superseded[search->order++]) {
            search->visit(value, found, kind, search->context);
        }
        rest = span_from(rest, (size_t)(found.ptr - rest.ptr) + found.len);
    }
    return NULL;
}

static void search_field(HolderSearch *search, const Field *field) {
    g_auto(Layer) layer = field_open_layer(field);
    search_value(
        &(Value){.kind = VALUE_MENTION, .field = field, .text = layer.text, .layer = &layer},
        search);
    walk_field(field, search_value, search);
}

static gint by_end(gconstpointer a, gconstpointer b) {
    const HeldFind *first = a;
    const HeldFind *second = b;
    if (first->end != second->end)
        return first->end < second->end ? -1 : 1;
    return first->order < second->order ? -1 : 1;
}

// Escapes cut a find into pieces for the values further out, so a find gives way to a later one
// in which it ends.
static void mark_superseded(GArray *finds, bool *superseded) {
    g_array_sort(finds, by_end);
    const HeldFind *all = &g_array_index(finds, HeldFind, 0);
    for (guint i = 0; i < finds->len; i++) {
        for (guint k = i; k-- > 0 && all[k].end > all[i].start;)
            superseded[all[k].order] |= all[k].order < all[i].order;
    }
}

void holders_search(const Field *field, TextSearch search, HolderVisitor visit, void *context) {
    g_autoptr(GArray) finds = g_array_new(FALSE, FALSE, sizeof(HeldFind));
    HolderSearch holders = {search, visit, context, finds, NULL, 0};
    search_field(&holders, field);
    if (!finds->len)
        return;
    g_autofree bool *superseded = g_new0(bool, finds->len);
    mark_superseded(finds, superseded);
    holders.superseded = superseded;
    search_field(&holders, field);
}
