#include "drive/serve/own_headers.h"

#include "core/base/words.h"
#include "wire/net/tls_name.h"

Span own_address(const Transaction *live) {
    Span host = headers_find(&live->request->headers, SPAN("Host"));
    return host.len && span_skip_alnum(host, 0, ".-_:[]") == host.len ? host : live->listen;
}

bool header_is_sound(Header header) {
    return header.name.len &&
           span_skip_alnum(header.name, 0, "-_.!#$%&'*+^`|~") == header.name.len &&
           span_until(header.value, 0, "\r\n") == header.value.len;
}

bool header_is_passed_on(const Message *head, Header header) {
    return header_is_sound(header) &&
           !word_is_among(header.name, CONNECTION_HEADERS " Sec-WebSocket-Accept") &&
           (!span_equal_nocase(header.name, SPAN("Content-Length")) ||
            (head->framing == FRAMING_NONE && head->status != 101));
}

static bool client_takes(const Message *request, Span codings) {
    for (Span coding; span_split(&codings, ',', &coding);) {
        bool is_taken = false;
        Span offered = headers_find(&request->headers, SPAN("Accept-Encoding"));
        for (Span offer, name; offered.len && span_split(&offered, ',', &offer);) {
            span_split(&offer, ';', &name);
            offer = span_trim(offer);
            is_taken |= span_equal_nocase(span_trim(name), span_trim(coding)) &&
                        !(offer.len && span_skip(offer, 0, "qQ=0.") == offer.len);
        }
        if (!is_taken)
            return false;
    }
    return true;
}

// A client drops a cookie for another domain, and keeps a secure one from a plain server.
static Span adapt_cookie(Arena *arena, Span cookie, Span host, bool is_tls) {
    bool may_be_secure = is_tls || span_starts_with(cookie, SPAN("__"));
    GString *out = g_string_new(NULL);
    for (Span piece; span_split(&cookie, ';', &piece);) {
        Span attribute = span_trim(piece);
        Span value =
            span_from(attribute, span_skip(attribute, span_until(attribute, 0, "="), "=."));
        bool is_dropped =
            out->len &&
            (span_starts_with_nocase(attribute, SPAN("Domain="))
                 ? !span_ends_with_nocase(host, value)
                 : !may_be_secure && word_is_among(attribute, "Secure SameSite=None Partitioned"));
        if (!is_dropped)
            span_append(g_string_append(out, out->len ? ";" : ""), piece);
    }
    return arena_adopt(arena, out);
}

void own_headers_adapt(Arena *arena, Headers *headers, const Transaction *live, bool is_tls,
                       bool is_streamed) {
    size_t kept = 0;
    for (size_t i = 0; i < headers->count; i++) {
        Header header = headers->items[i];
        if (span_equal_nocase(header.name, SPAN("Set-Cookie")))
            header.value =
                adapt_cookie(arena, header.value, authority_host(own_address(live)), is_tls);
        // A browser would remember the first two for all of this machine's servers.
        if (!word_is_among(header.name,
                           "Strict-Transport-Security Alt-Svc Sec-WebSocket-Extensions") &&
            (!span_equal_nocase(header.name, SPAN("Content-Encoding")) ||
             (!is_streamed && client_takes(live->request, header.value))))
            headers->items[kept++] = header;
    }
    headers->count = kept;
}
