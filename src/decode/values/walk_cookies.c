#include "decode/values/walker.h"

#include "core/json/scan.h"

static void walk_cookie(const Scope *scope, Span pair, size_t index) {
    size_t equals = span_find_byte(pair, '=');
    bool named = equals != SPAN_NOT_FOUND;
    Span name = span_trim(span_slice(pair, 0, named ? equals : 0));
    Span raw = span_trim(span_from(pair, named ? equals + 1 : 0));
    bool quoted = raw.len >= 2 && raw.ptr[0] == '"' && raw.ptr[raw.len - 1] == '"';
    // Python's http.cookies and others write escapes inside quotes.
    if (quoted)
        raw = span_slice(raw, 1, raw.len - 1);
    bool backslashed = quoted && span_find_byte(raw, '\\') != SPAN_NOT_FOUND;
    walk_scalar(scope, scope_value(scope, VALUE_COOKIE, name, index), raw,
                backslashed ? ESCAPING_JSON : ESCAPING_PERCENT);
}

// The next semicolon that is not inside a quoted value.
static size_t pair_end(Span text, size_t start) {
    size_t at = span_until(text, start, "=;");
    // A browser would cut JSON at a semicolon in a string, but the server meant all of it.
    if (span_at(text, at) == '=' && byte_in(span_at(text, at + 1), "{[")) {
        while ((at = span_until(text, at, "\";")) < text.len && text.ptr[at] == '"')
            at = json_scan_string(text, at).end;
        return at;
    }
    if (span_at(text, at) == '=' && span_at(text, at + 1) == '"') {
        JsonString quoted = json_scan_string(text, at + 1);
        if (quoted.closed && (quoted.end == text.len || text.ptr[quoted.end] == ';'))
            return quoted.end;
    }
    return span_until(text, at, ";");
}

// Some servers join several Set-Cookie values with commas. The comma of a date has no "name=".
static size_t next_joined_cookie(Span text, size_t at) {
    while ((at = span_until(text, at, ",")) < text.len) {
        at = span_skip(text, at + 1, " ");
        if (span_at(text, span_until(text, at, "=;, ")) == '=')
            break;
    }
    return at;
}

void walk_cookies(const Scope *scope) {
    bool sets = span_starts_with_nocase(scope->parent->name, SPAN("Set-"));
    Span text = scope->text;
    for (size_t start = 0, index = 0; start < text.len; index++) {
        size_t end = pair_end(text, start);
        walk_cookie(scope, span_slice(text, start, end), index);
        start = sets ? next_joined_cookie(text, end) : end + 1;
    }
}
