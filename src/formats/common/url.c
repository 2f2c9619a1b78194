#include "formats/common/url.h"

enum {
    AUTHORITY_MAX = 300
};

static bool is_plain_authority(Span text) {
    return text.len && text.len <= AUTHORITY_MAX && text.ptr[0] != ':' &&
           span_skip(text, 0, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._~%:[]") == text.len;
}

static bool is_secure(Span scheme) {
    return span_equal_nocase(scheme, SPAN("https")) || span_equal_nocase(scheme, SPAN("wss"));
}

bool url_parse(Span text, Url *url) {
    Span scheme = span_slice(text, 0, span_until(text, 0, ":"));
    bool known = is_secure(scheme) || span_equal_nocase(scheme, SPAN("http")) ||
                 span_equal_nocase(scheme, SPAN("ws"));
    if (!known || !span_starts_with(span_from(text, scheme.len), SPAN("://")))
        return false;
    Span rest = span_from(text, scheme.len + strlen("://"));
    Span authority = span_slice(rest, 0, span_until(rest, 0, "/?#"));
    const char *user_end = memrchr(authority.ptr, '@', authority.len);
    *url = (Url){.scheme = is_secure(scheme) ? SPAN("https") : SPAN("http"),
                 .authority =
                     span_from(authority, user_end ? (size_t)(user_end + 1 - authority.ptr) : 0),
                 .target = span_slice(rest, authority.len, span_until(rest, authority.len, "#"))};
    return is_plain_authority(url->authority);
}

void url_append_address(GString *out, const Url *url) {
    Span authority = url->authority;
    size_t host_end = authority.ptr[0] == '[' ? span_until(authority, 0, "]") : 0;
    span_append(out, authority);
    if (span_until(authority, host_end, ":") == authority.len)
        g_string_append(out, is_secure(url->scheme) ? ":443" : ":80");
}

void url_append_target(GString *out, Span target) {
    for (size_t i = 0; i < target.len; i++) {
        if (g_ascii_isgraph(target.ptr[i]) && target.ptr[i] != '#')
            g_string_append_c(out, target.ptr[i]);
        else
            g_string_append_printf(out, "%%%02X", (unsigned char)target.ptr[i]);
    }
}

void url_append_origin(GString *out, const Transaction *transaction, Span preferred) {
    const Span choices[] = {preferred, transaction->upstream, transaction->listen,
                            SPAN("localhost")};
    const Span *choice = choices;
    while (!is_plain_authority(*choice))
        choice++;
    Span scheme =
        choice == &choices[1] ? transaction_server_scheme(transaction) : transaction->scheme;
    g_string_append(out, is_secure(scheme) ? "https://" : "http://");
    span_append(out, *choice);
}
