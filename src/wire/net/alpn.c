#include "wire/net/alpn.h"

bool alpn_take(Span *list, Span *name) {
    size_t size = (uint8_t)span_at(*list, 0);
    if (!size || size >= list->len)
        return false;
    *name = span_slice(*list, 1, 1 + size);
    *list = span_from(*list, 1 + size);
    return true;
}

void alpn_append(GString *list, Span name) {
    span_append(g_string_append_c(list, (char)name.len), name);
}

static bool has(Span list, Span wanted) {
    for (Span name; alpn_take(&list, &name);) {
        if (span_equal(name, wanted))
            return true;
    }
    return false;
}

void alpn_append_common(GString *list, Span first, Span second) {
    for (Span name; alpn_take(&first, &name);) {
        if (has(second, name))
            alpn_append(list, name);
    }
}

GString *alpn_parse(Span text) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (Span name; span_split(&text, ',', &name);) {
        name = span_trim(name);
        if (!name.len || name.len > UINT8_MAX)
            return NULL;
        alpn_append(list, name);
    }
    return list->len ? g_steal_pointer(&list) : NULL;
}
