#include "model/operation/graphql.h"

#include "core/base/words.h"

static bool is_name(Span token) {
    return g_ascii_isalpha(span_at(token, 0)) || span_at(token, 0) == '_';
}

static size_t string_end(Span text) {
    Span quote = span_starts_with(text, SPAN("\"\"\"")) ? SPAN("\"\"\"") : SPAN("\"");
    size_t at = quote.len;
    while (at < text.len && !span_starts_with(span_from(text, at), quote))
        at += text.ptr[at] == '\\' ? 2 : 1;
    return MIN(at + quote.len, text.len);
}

// A name, a string or one other byte; empty at the end. Commas and comments are space.
static Span take_token(Span *text) {
    size_t start = span_skip(*text, 0, " \t\r\n,");
    while (span_at(*text, start) == '#')
        start = span_skip(*text, span_until(*text, start, "\r\n"), " \t\r\n,");
    Span rest = span_from(*text, start);
    size_t end = span_at(rest, 0) == '"' ? string_end(rest) : MIN(1, rest.len);
    while (is_name(rest) && (g_ascii_isalnum(span_at(rest, end)) || span_at(rest, end) == '_'))
        end++;
    *text = span_from(rest, end);
    return span_slice(rest, 0, end);
}

static char peek(Span text) {
    return span_at(take_token(&text), 0);
}

// After an opening bracket: takes all up to the one that closes it. False if none does.
static bool skip_brackets(Span *text) {
    size_t depth = 1;
    for (Span token; depth && (token = take_token(text)).len;) {
        depth += byte_in(token.ptr[0], "({");
        depth -= byte_in(token.ptr[0], ")}");
    }
    return !depth;
}

// Takes all up to and with the { of a definition's selection set.
static bool skip_to_selection(Span *text) {
    for (Span token; (token = take_token(text)).len;) {
        if (token.ptr[0] == '{')
            return true;
        if (token.ptr[0] == '(' ? !skip_brackets(text) : !is_name(token) && token.ptr[0] != '@')
            return false;
    }
    return false;
}

// The field of `alias: field` counts, and a fragment by its name.
static bool append_fields(GString *out, Span text) {
    size_t start = out->len;
    for (Span token; (token = take_token(&text)).len;) {
        if (token.ptr[0] == '}')
            return out->len > start;
        if (token.ptr[0] == '@') {
            take_token(&text);
        } else if (byte_in(token.ptr[0], "({")) {
            skip_brackets(&text);
        } else if (!is_name(token)) {
            if (!byte_in(token.ptr[0], ".:"))
                return false;
        } else if (peek(text) != ':' && !span_equal(token, SPAN("on"))) {
            span_append(g_string_append(out, out->len > start ? "," : ""), token);
        }
    }
    return false;
}

bool graphql_append_name(GString *out, Span document) {
    Span rest = document;
    Span keyword = take_token(&rest);
    while (span_equal(keyword, SPAN("fragment")) && skip_to_selection(&rest) &&
           skip_brackets(&rest))
        keyword = take_token(&rest);
    Span name = SPAN_ABSENT;
    if (word_is_among(keyword, "query mutation subscription")) {
        name = take_token(&(Span){rest.ptr, rest.len});
        if (!skip_to_selection(&rest))
            return false;
    } else if (span_at(keyword, 0) != '{') {
        return false;
    }
    size_t start = out->len;
    bool valid = append_fields(out, rest);
    if (!valid || is_name(name))
        g_string_truncate(out, start);
    if (valid && is_name(name))
        span_append(out, name);
    return valid;
}
