// Free text: an error page, a log line, an event stream, a reason phrase. It looks for the bytes
// that give structure away, and hands each find to the scanner for that structure.
#include "decode/values/free_text.h"

#include "core/json/scan.h"

Escaping hidden_syntax(Span text, size_t at) {
    char byte = span_at(text, at);
    Escaping escaping = byte == '\\'  ? ESCAPING_JSON
                        : byte == '&' ? ESCAPING_HTML
                        : byte == '%' ? ESCAPING_PERCENT
                                      : ESCAPING_NONE;
    Escape escape;
    Span near = span_slice(text, 0, MIN(text.len, at + strlen("&#x0000022;")));
    bool hides = escape_find(escaping, near, at, &escape) && escape.start == at &&
                 escape.len == 1 && byte_in(escape.bytes[0], "\"'=<&/");
    return hides ? escaping : ESCAPING_NONE;
}

static bool ends_escaped_run(Escaping escaping, char byte) {
    if (escaping == ESCAPING_PERCENT)
        return byte_in(byte, " \t\r\n\"'<>&");
    return byte_in(byte, "\r\n\"") || (byte == '<' && escaping == ESCAPING_HTML);
}

static size_t read_escaped(const FreeText *search, size_t at) {
    Span text = search->text;
    Escaping escaping = hidden_syntax(text, at);
    if (escaping == ESCAPING_NONE)
        return at;
    size_t start = at;
    while (start > search->unclaimed && !ends_escaped_run(escaping, text.ptr[start - 1]))
        start--;
    size_t end = at;
    while (end < text.len && !ends_escaped_run(escaping, text.ptr[end]))
        end += text.ptr[end] == '\\' && end + 1 < text.len ? 2 : 1;
    // A pair whose value lies past the stop is left for the outer search.
    while (end > at + 1 && span_at(text, end) == '"' && byte_in(text.ptr[end - 1], "=: "))
        end--;
    walk_escaped(search->scope, span_slice(text, start, end), escaping);
    return end;
}

// Python quotes what it could not read as ('...'), with each backslash doubled.
static size_t read_repr(FreeText *search, size_t quote) {
    Span text = search->text;
    if (quote == 0 || text.ptr[quote - 1] != '(')
        return quote;
    JsonString string = json_scan_string(text, quote);
    if (!(string.holds & HOLDS_ESCAPE) || span_at(text, string.end) != ')')
        return quote;
    for (size_t at = 0; at < string.raw.len; at++) {
        if (string.raw.ptr[at] == '\\' && !byte_in(span_at(string.raw, ++at), "\\'xnrt"))
            return quote;
    }
    walk_escaped(search->scope, span_slice(text, quote + 1, string.end + 1), ESCAPING_JSON);
    return string.end + 1;
}

// A link with no scheme, as in url(//TOKEN@host/a.png); `at` is the @ or the colon after its user.
// Outside quotes and brackets, //TODO:fix@once is likelier a comment than a password.
static size_t read_user_info(const FreeText *search, size_t at) {
    Span text = search->text;
    size_t start = at;
    while (start > search->unclaimed && !byte_in(text.ptr[start - 1], "/?#@: \t\r\n\"<>\\"))
        start--;
    if (!span_ends_with(span_slice(text, search->unclaimed, start), SPAN("//")))
        return at;
    bool is_enclosed = start > strlen("//") && byte_in(text.ptr[start - strlen("(//")], "\"'`(<");
    return text.ptr[at] == '@' || is_enclosed ? MAX(walk_authority(search->scope, start), at) : at;
}

static size_t read_colon(FreeText *search, size_t colon) {
    if (span_starts_with(span_from(search->text, colon), SPAN("://")))
        return walk_authority(search->scope, colon + strlen("://"));
    size_t end = read_user_info(search, colon);
    return end > colon ? end : read_labelled(search, colon);
}

// Each reader returns where it stopped, or `at` if it took nothing.
static size_t read_syntax(FreeText *search, size_t at) {
    switch (search->text.ptr[at]) {
    case '=':
        return read_assignment(search, at);
    case ':':
        return read_colon(search, at);
    case '@':
        return read_user_info(search, at);
    case '[':
        // The brackets of user[password]=... are part of a name.
        if (g_ascii_isalpha(span_at(search->text, at + 1)) && at > 0 &&
            is_name_byte(search->text.ptr[at - 1]))
            return at;
        return walk_json(search->scope, at, SPAN_ABSENT);
    case '{':
        return walk_json(search->scope, at, SPAN_ABSENT);
    case '<':
        return walk_markup(search->scope, at);
    case '\'':
        return at > 0 && search->text.ptr[at - 1] == ' ' ? read_quotation(search, at)
                                                         : read_repr(search, at);
    default:
        return read_escaped(search, at);
    }
}

void walk_free_text(const Scope *scope) {
    FreeText search = {.scope = scope, .text = scope->text};
    for (size_t at = 0; (at = json_find_syntax(search.text, at)) < search.text.len &&
                        !scope_is_past_wanted(scope, at);) {
        size_t end = read_syntax(&search, at);
        if (end > at)
            at = search.unclaimed = end;
        else
            at++;
    }
}
