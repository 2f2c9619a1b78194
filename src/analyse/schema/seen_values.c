#include "analyse/schema/seen_values.h"

SeenValue *seen_values_add(SeenValues *values, Span text, bool is_cut, uint64_t times) {
    if (values->has_more)
        return NULL;
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].is_cut == is_cut && span_equal_short(*values->items[i].text, text)) {
            values->items[i].count += times;
            return &values->items[i];
        }
    }
    values->has_more = values->count == MOST_SEEN_VALUES;
    if (values->has_more)
        return NULL;
    values->items = g_renew(SeenValue, values->items, values->count + 1);
    values->items[values->count] = (SeenValue){span_dup(text), times, .is_cut = is_cut};
    return &values->items[values->count++];
}

void seen_values_merge(SeenValues *into, const SeenValues *from) {
    for (size_t i = 0; i < from->count; i++)
        seen_values_add(into, *from->items[i].text, from->items[i].is_cut, from->items[i].count);
    into->has_more |= from->has_more;
}

void seen_values_clear(SeenValues *values) {
    for (size_t i = 0; i < values->count; i++)
        g_free(values->items[i].text);
    g_free(values->items);
}
