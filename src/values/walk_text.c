// Free text: an error page, a log line, an event stream, a reason phrase. It looks for the bytes
// that give structure away, and hands each find to the scanner for that structure.
#include "values/walker.h"

#include "values/json_scan.h"

enum {
    LONGEST_NAME = 128
};

typedef struct {
    const Scope *scope;
    Span text;
    size_t unclaimed; // where the text that no scanner has taken begins
    size_t word_end;  // of the last word after a colon, so that a:b:c:... is scanned once
} Search;

static bool is_name_byte(char byte) {
    return g_ascii_isalnum(byte) || byte_in(byte, "_-.%[]");
}

static size_t before_spaces(Span text, size_t at) {
    while (at > 0 && (text.ptr[at - 1] == ' ' || text.ptr[at - 1] == '\t'))
        at--;
    return at;
}

static size_t name_start(Span text, size_t end) {
    size_t start = end;
    while (start > 0 && end - start < LONGEST_NAME && is_name_byte(text.ptr[start - 1]))
        start--;
    // The n of "\npassword" is a line break.
    if (start > 0 && start < end && text.ptr[start - 1] == '\\' && byte_in(text.ptr[start], "nrt"))
        start++;
    return span_skip(span_slice(text, 0, end), start, "[].-");
}

static bool ends_word(Span text, size_t at) {
    char byte = text.ptr[at];
    if (g_ascii_isalnum(byte))
        return false;
    if ((unsigned char)byte <= ' ' || byte_in(byte, "\"<>\\`&"))
        return true;
    if (!byte_in(byte, "')]},;.:#"))
        return false;
    // Punctuation is part of the word when the word goes on, unless another pair follows.
    size_t next = at + 1;
    if (byte_in(byte, ",;#")) {
        while (next < at + LONGEST_NAME && is_name_byte(span_at(text, next)))
            next++;
        if (next > at + 1 && span_at(text, next) == '=' &&
            (g_ascii_isalnum(span_at(text, next + 1)) || span_at(text, next + 1) == '"'))
            return true;
    }
    char following = span_at(text, at + 1);
    return (unsigned char)following <= ' ' || byte_in(following, "\"<>\\')]},;.");
}

// http.server leaves an unread body in front of the next request line, and then quotes the two.
static size_t without_glued_method(Span text, size_t start, size_t end) {
    static const char *const methods[] = {"GET",   "POST", "PUT",    "DELETE",
                                          "PATCH", "HEAD", "OPTIONS"};
    Span after = span_from(text, end);
    if (!span_starts_with(after, SPAN("')")) && !span_starts_with(after, SPAN(" /")))
        return end;
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (span_ends_with(span_slice(text, start, end), span_of_string(methods[i])))
            return end - strlen(methods[i]);
    }
    return end;
}

static size_t word_end(Span text, size_t start) {
    size_t end = start;
    while (end < text.len && !ends_word(text, end))
        end++;
    return without_glued_method(text, start, end);
}

// The escaping in which a quote, or a URL's separator, is written at `at`; else ESCAPING_NONE.
static Escaping hidden_syntax(Span text, size_t at) {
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

static size_t read_escaped(Search *search, size_t at) {
    Span text = search->text;
    Escaping escaping = hidden_syntax(text, at);
    if (escaping == ESCAPING_NONE)
        return at;
    const char *stops = escaping == ESCAPING_PERCENT ? " \t\r\n\"'<>&" : "\r\n\"<";
    size_t start = at;
    while (start > search->unclaimed && !byte_in(text.ptr[start - 1], stops))
        start--;
    size_t end = at;
    while (end < text.len &&
           (!byte_in(text.ptr[end], stops) || (escaping == ESCAPING_JSON && text.ptr[end] == '<')))
        end += text.ptr[end] == '\\' && end + 1 < text.len ? 2 : 1;
    // A pair whose value lies past the stop is left for the outer search.
    while (end > at + 1 && span_at(text, end) == '"' && byte_in(text.ptr[end - 1], "=: "))
        end--;
    walk_escaped(search->scope, span_slice(text, start, end), escaping);
    return end;
}

static size_t read_quoted(const Search *search, Value value, size_t quote) {
    Span line = search->text;
    JsonString string = json_scan_string(line, quote);
    size_t line_end = span_until(string.raw, 0, "\r\n");
    if (line_end < string.raw.len)
        string =
            (JsonString){.raw = span_slice(string.raw, 0, line_end), .end = quote + 1 + line_end};
    // In "token=" + token, the quote closes a string and opens none.
    size_t name = name_start(line, before_spaces(line, quote - 1));
    if (name > 0 && byte_in(line.ptr[name - 1], "?&\"'") &&
        byte_in(span_at(string.raw, 0), "+ ,;)>"))
        return quote;
    walk_scalar(search->scope, value, string.raw, ESCAPING_JSON);
    return string.end;
}

static size_t read_assignment(Search *search, size_t equals) {
    Span text = search->text;
    size_t name_end = before_spaces(text, equals);
    Span raw_name = span_slice(text, name_start(text, name_end), name_end);
    size_t start = name_end < equals ? span_skip(text, equals + 1, " \t") : equals + 1;
    char first = span_at(text, start);
    if (!raw_name.len || byte_in(first, "=>") ||
        (first != '%' && hidden_syntax(text, start) != ESCAPING_NONE))
        return equals;
    g_auto(Layer) name = layer_open(NULL, raw_name, ESCAPING_PERCENT);
    Value value = scope_value(search->scope, VALUE_MENTION, name.text, 0);
    if (first == '"' || first == '\'')
        return read_quoted(search, value, start);
    if (first == '{' || first == '[')
        return equals;
    size_t end = word_end(text, start);
    Span word = span_slice(text, start, end);
    if (span_at(text, end) == ' ' && text_after_scheme(span_from(text, start)).ptr != word.ptr)
        end = word_end(text, span_skip(text, end, " "));
    // Spaces around the = and brackets in the value are more usual in code.
    value.doubtful = name_end < equals || span_find_byte(word, '(') != SPAN_NOT_FOUND;
    walk_scalar(search->scope, value, span_slice(text, start, end), ESCAPING_FORM);
    return end;
}

static size_t read_quoted_key(const Search *search, size_t closing, size_t colon) {
    Span text = search->text;
    size_t opening = closing;
    while (opening > 0 && closing - opening < LONGEST_NAME) {
        if (text.ptr[--opening] == text.ptr[closing])
            return MAX(colon, walk_json_member(search->scope, opening));
    }
    return colon;
}

// "Name: value", as in a quoted request or a log. The value is not claimed unless the visitor
// wants it, because it may be anything: "data: {...}", "error: token=...".
static size_t read_labelled(Search *search, Span name, size_t colon) {
    Span text = search->text;
    size_t start = span_skip(text, colon + 1, " \t");
    Value value = scope_value(search->scope, VALUE_MENTION, name, 0);
    if (byte_in(span_at(text, start), "\"'"))
        return read_quoted(search, value, start);
    if (span_ends_with_nocase(name, SPAN("Cookie"))) {
        size_t end = span_until(text, start, "\r\n<\\'");
        Span line = span_slice(text, start, end);
        if (span_find_byte(line, '=') == SPAN_NOT_FOUND)
            walk_escaped(search->scope, line, ESCAPING_NONE);
        else
            walk_scalar(search->scope, value, line, ESCAPING_NONE);
        return end;
    }
    if (byte_in(span_at(text, start), "{["))
        return colon;
    size_t word = (size_t)(text_after_scheme(span_from(text, start)).ptr - text.ptr);
    if (word >= search->word_end)
        search->word_end = word_end(text, word);
    value.text = span_slice(text, start, MAX(word, search->word_end));
    value.doubtful = true;
    return scope_visit(search->scope, &value) ? start + value.text.len : colon;
}

static size_t read_colon(Search *search, size_t colon) {
    Span text = search->text;
    if (span_starts_with(span_from(text, colon), SPAN("://")))
        return walk_authority(search->scope, colon + 3);
    size_t name_end = before_spaces(text, colon);
    if (name_end > 0 && byte_in(text.ptr[name_end - 1], "\"'"))
        return read_quoted_key(search, name_end - 1, colon);
    Span name = span_slice(text, name_start(text, name_end), name_end);
    if (!g_ascii_isalpha(span_at(name, 0)) && span_at(name, 0) != '_')
        return colon;
    return read_labelled(search, name, colon);
}

// Each reader returns where it stopped, or `at` if it took nothing.
static size_t read_syntax(Search *search, size_t at) {
    switch (search->text.ptr[at]) {
    case '=':
        return read_assignment(search, at);
    case ':':
        return read_colon(search, at);
    case '[':
        // The brackets of user[password]=... are part of a name.
        if (g_ascii_isalpha(span_at(search->text, at + 1)) && at > 0 &&
            is_name_byte(search->text.ptr[at - 1]))
            return at;
        return walk_json(search->scope, at);
    case '{':
        return walk_json(search->scope, at);
    case '<':
        return walk_markup(search->scope, at);
    default:
        return read_escaped(search, at);
    }
}

void walk_free_text(const Scope *scope) {
    Search search = {scope, scope->text, 0, 0};
    for (size_t at = 0; at < search.text.len;) {
        bool syntax = json_byte_classes[(unsigned char)search.text.ptr[at]] & HOLDS_SYNTAX;
        size_t end = syntax ? read_syntax(&search, at) : at;
        if (end > at)
            at = search.unclaimed = end;
        else
            at++;
    }
}
