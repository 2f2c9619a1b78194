#include "analyse/schema/seen_values.h"

G_STATIC_ASSERT(MOST_SEEN_VALUES <= sizeof((SeenValues *)NULL)->tags);

SeenValue *seen_values_add_new(SeenValues *values, SeenValue value, Span text, uint8_t tag) {
    values->has_more = values->count == MOST_SEEN_VALUES;
    if (values->has_more)
        return NULL;
    values->items = g_renew(SeenValue, values->items, values->count + 1);
    value.text = span_dup(text);
    values->items[values->count] = value;
    values->tags[values->count] = (char)tag;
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
