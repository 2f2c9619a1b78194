#include "drive/serve/addresses.h"

#include "core/base/words.h"
#include "wire/net/tls_name.h"

SplitUrl url_split(Span text) {
    size_t slashes = span_find(text, SPAN("://"));
    if (slashes == SPAN_NOT_FOUND)
        return (SplitUrl){.before = text};
    size_t scheme = slashes;
    while (scheme && g_ascii_isalpha(text.ptr[scheme - 1]))
        scheme--;
    size_t start = slashes + strlen("://");
    size_t end = span_skip_alnum(text, start, ".-_:[]");
    return (SplitUrl){span_slice(text, 0, scheme), span_slice(text, start, end),
                      span_from(text, end)};
}

bool address_is_of_server(const Transaction *transaction, Span authority) {
    return authority.len &&
           (span_equal(authority, headers_find(&transaction->request->headers, SPAN("Host"))) ||
            span_equal(authority, transaction->listen) ||
            span_equal(authority, transaction->upstream));
}

bool address_is_local(Span authority) {
    return authority.len && word_is_among(authority_host(authority), "localhost 127.0.0.1 ::1");
}

Span addresses_replace(Arena *arena, Span text, Span from, Span to) {
    GString *out = NULL;
    const char *copied = text.ptr;
    for (SplitUrl url = {.after = text}; url.after.len && (url = url_split(url.after)).after.ptr;) {
        if (!span_equal(url.authority, from))
            continue;
        span_append(out = out ?: g_string_new(NULL), span_between(copied, url.authority.ptr));
        span_append(out, to);
        copied = url.after.ptr;
    }
    if (out)
        span_append(out, span_between(copied, span_end(text)));
    return out ? arena_adopt(arena, out) : text;
}
