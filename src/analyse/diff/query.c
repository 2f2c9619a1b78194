#include "analyse/diff/query.h"

#include "decode/values/escape.h"

enum {
    MOST_PARAMETERS = 64
};

static Span query_of(Span url) {
    size_t mark = url.len ? span_find_byte(url, '?') : SPAN_NOT_FOUND;
    if (mark == SPAN_NOT_FOUND || span_until(url, 0, " \t\r\n<>\"") < url.len)
        return SPAN_ABSENT;
    Span scheme = span_slice(url, 0, span_skip(url, 0, G_CSET_a_2_z));
    bool is_url =
        byte_in(url.ptr[0], "/?") || span_starts_with(span_from(url, scheme.len), SPAN("://"));
    return is_url ? span_slice(url, mark + 1, span_until(url, mark, "#")) : SPAN_ABSENT;
}

static Span name_of(Span parameter) {
    return span_slice(parameter, 0, span_until(parameter, 0, "="));
}

static bool mean_the_same(Arena *arena, Span a, Span b) {
    return span_equal(unescape(arena, ESCAPING_FORM, a), unescape(arena, ESCAPING_FORM, b));
}

Span query_respell(Arena *arena, Span model, Span url) {
    Span wanted = query_of(model);
    Span query = wanted.len ? query_of(url) : SPAN_ABSENT;
    if (!query.len)
        return url;
    Span unused[MOST_PARAMETERS];
    size_t count = 0;
    Span rest = query;
    while (count < MOST_PARAMETERS && span_split(&rest, '&', &unused[count]))
        count++;
    if (count == MOST_PARAMETERS)
        return url;
    g_autoptr(GString) out = g_string_new_len(url.ptr, query.ptr - url.ptr);
    // Those of one name keep their order, since they are a list.
    for (Span parameter; span_split(&wanted, '&', &parameter);) {
        size_t i = 0;
        while (i < count && !mean_the_same(arena, name_of(parameter), name_of(unused[i])))
            i++;
        if (i == count)
            return url;
        Span name = name_of(parameter);
        Span value = span_from(parameter, name.len);
        Span own = span_from(unused[i], name_of(unused[i]).len);
        span_append(out, name);
        span_append(out, mean_the_same(arena, value, own) ? value : own);
        memmove(&unused[i], &unused[i + 1], (--count - i) * sizeof *unused);
        g_string_append(out, count ? "&" : "");
    }
    span_append(out, span_between(span_end(query), span_end(url)));
    return count || span_equal(span_of_buffer(out), url) ? url
                                                         : arena_copy(arena, span_of_buffer(out));
}
