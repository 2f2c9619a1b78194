#include "model/flow/scheme.h"

#include "decode/document/words.h"

enum {
    LONGEST_ORIGIN = 300
};

static const char *const SCHEMES[][2] = {{"http", "https"}, {"ws", "wss"}};

bool run_has_scheme(const Run *run, Span word) {
    for (size_t i = 0; i < G_N_ELEMENTS(SCHEMES); i++) {
        if (span_equal(word, span_of_string(SCHEMES[i][run->host.is_tls])))
            return true;
    }
    return false;
}

Span scheme_opposite(Span word) {
    for (size_t i = 0; i < G_N_ELEMENTS(SCHEMES); i++) {
        for (size_t is_tls = 0; is_tls < 2; is_tls++) {
            if (span_equal(word, span_of_string(SCHEMES[i][is_tls])))
                return span_of_string(SCHEMES[i][!is_tls]);
        }
    }
    return SPAN_ABSENT;
}

bool run_is_named_after_scheme(const Run *run, const Message *request, Span rest) {
    g_auto(Arena) arena = {0};
    Span text = words_unescape(&arena, span_slice(rest, 0, MIN(rest.len, LONGEST_ORIGIN)));
    if (!span_starts_with(text, SPAN("://")))
        return false;
    text = span_from(text, strlen("://"));
    Span authority = span_slice(text, 0, span_skip_alnum(text, 0, ".-_:[]"));
    authority.len -= span_ends_with(authority, SPAN("."));
    return authority.len &&
           (run_has_port(run, authority) ||
            span_equal_nocase(authority, headers_find(&request->headers, SPAN("Host"))));
}
