#include "analyse/baseline/sorting.h"

#include "analyse/baseline/claims.h"
#include "analyse/baseline/number.h"
#include "core/message/placeholder.h"

enum {
    BEYOND_CHANCE = 2000, // orders that the samples' items could have been in
    MOST_MEMBERS = 32     // that are tried
};

typedef enum {
    STRICTLY,
    BY_BYTES,
    IN_ANY_CASE
} Collation;

static const Node *value_of(const Node *item, Sorting sorting) {
    const Node *value = sorting.by.len ? node_member(item, sorting.by) : item;
    return value && (value->kind == NODE_NUMBER || value->kind == NODE_STRING) ? value : NULL;
}

static int compare_values(const Node *a, const Node *b, Collation collation) {
    double left = 0;
    double right = 0;
    if (number_read(a->text, &left, NULL) && number_read(b->text, &right, NULL) &&
        a->kind == NODE_NUMBER)
        return (left > right) - (left < right);
    size_t shared = MIN(a->text.len, b->text.len);
    int folded = collation == IN_ANY_CASE && shared
                     ? g_ascii_strncasecmp(a->text.ptr, b->text.ptr, shared)
                     : 0;
    return folded ?: span_compare(a->text, b->text);
}

// In how many orders the items could have been; 0 if they are not sorted.
static double count_orders(Sorting sorting, const Node *container, Span key, Collation collation) {
    double orders = 1;
    unsigned count = 0;
    const Node *last = NULL;
    for (const Node *item = container->first; item; item = item->next) {
        if (!span_equal(item->key, key))
            continue;
        const Node *value = value_of(item, sorting);
        // A redacted value says nothing, and one that is gone is a difference of its own.
        if (value ? holds_placeholder(value->text) : collation != STRICTLY)
            continue;
        int order = value && last ? compare_values(last, value, collation) : 0;
        if (!value || (sorting.descends ? order < 0 : order > 0) ||
            (last && !order && collation == STRICTLY))
            return 0;
        count++;
        orders = MIN(orders * count, BEYOND_CHANCE);
        last = value;
    }
    return orders;
}

static bool is_shown(Sorting sorting, const Node *const *containers, size_t count, Span key) {
    double orders = 1;
    for (size_t s = 0; s < count && orders > 0; s++)
        orders *= containers[s] ? count_orders(sorting, containers[s], key, STRICTLY) : 1;
    return orders >= BEYOND_CHANCE;
}

Sorting sorting_infer(const Node *const *containers, size_t count, const Node *item) {
    bool is_record = item->kind == NODE_OBJECT;
    for (const Node *member = is_record ? item->first : item;
         member && (!is_record || member->position < MOST_MEMBERS);
         member = is_record ? member->next : NULL) {
        for (int descends = 0; descends < 2; descends++) {
            Sorting sorting = {is_record ? member->name : SPAN(""), descends};
            if (!holds_placeholder(sorting.by) && sorting.by.ptr &&
                is_shown(sorting, containers, count, item->key))
                return sorting;
        }
    }
    return (Sorting){0};
}

// A few samples may not show whether the server's order heeds letter case.
bool sorting_holds(Sorting sorting, const Node *container, const Node *item) {
    return count_orders(sorting, container, item->key, BY_BYTES) > 0 ||
           count_orders(sorting, container, item->key, IN_ANY_CASE) > 0;
}
