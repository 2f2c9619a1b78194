// A name and its value in free text: name=value, name: value and name => value. Without quotes,
// where the value ends is a guess.
#include "decode/values/free_text.h"

#include "core/json/scan.h"

enum {
    LONGEST_NAME = 128,
    MAX_LABELS_IN_A_WORD = 8
};

static size_t before_spaces(Span text, size_t at) {
    while (at > 0 && byte_in(text.ptr[at - 1], " \t"))
        at--;
    return at;
}

static Span name_ending_at(Span text, size_t end) {
    size_t start = end;
    while (start > 0 && end - start < LONGEST_NAME && is_name_byte(text.ptr[start - 1]))
        start--;
    // The n of "\npassword" is a line break.
    if (start > 0 && start < end && text.ptr[start - 1] == '\\' && byte_in(text.ptr[start], "nrt"))
        start++;
    return span_slice(text, span_skip(span_slice(text, 0, end), start, "[].-"), end);
}

static bool pair_starts(Span text, size_t at) {
    size_t end = at;
    // A connection string has names such as "Initial Catalog".
    bool spaced = text.ptr[at - 1] == ';' && g_ascii_isupper(span_at(text, at));
    while (end < at + LONGEST_NAME &&
           (is_name_byte(span_at(text, end)) ||
            (spaced && span_at(text, end) == ' ' && g_ascii_isupper(span_at(text, end + 1)))))
        end++;
    // Not the padding of base64.
    return end > at && byte_in(span_at(text, end), "=:") && span_at(text, end + 1) > ' ' &&
           span_at(text, end + 1) != '=';
}

static bool ends_any_word(char byte) {
    return (unsigned char)byte <= ' ' || byte_in(byte, "\"<>\\`");
}

// http.server leaves an unread body in front of the next request line, and then quotes the two.
static size_t without_trailing_method(Span text, size_t start, size_t end) {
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

// Punctuation is part of a word if the word goes on, unless another pair follows.
static size_t word_end(Span text, size_t start, bool in_url) {
    size_t end = start;
    size_t brackets = 0;
    for (size_t at = start; at < text.len && !ends_any_word(text.ptr[at]); at++) {
        char byte = text.ptr[at];
        if ((byte_in(byte, ",;#&") && pair_starts(text, at + 1)) ||
            (byte == '&' && (in_url || hidden_syntax(text, at) != ESCAPING_NONE)) ||
            (byte == '\'' && !g_ascii_isalnum(span_at(text, at + 1))))
            break;
        bool closes = brackets > 0 && byte_in(byte, ")]}");
        brackets = brackets + byte_in(byte, "([{") - closes;
        if (closes || !byte_in(byte, ")]},;.:#&"))
            end = at + 1;
    }
    return without_trailing_method(text, start, end);
}

// In "token=" + token, the quote closes a string and opens none.
static bool closes_string(Span text, size_t quote) {
    if (!byte_in(span_at(text, quote + 1), "+ ,;)>\r\n"))
        return false;
    size_t quotes = 0;
    for (size_t at = quote; at > 0 && quote - at < LONGEST_NAME && text.ptr[at - 1] != '\n'; at--) {
        if (text.ptr[at - 1] == text.ptr[quote] && quotes++ == 0 &&
            (at == 1 || byte_in(text.ptr[at - 2], "(=+,:[ \t\n")))
            return true;
    }
    return quotes % 2 == 1;
}

static size_t read_quoted(const FreeText *search, Value value, size_t quote) {
    if (closes_string(search->text, quote))
        return quote;
    JsonString string = json_scan_string(search->text, quote);
    Span line = span_slice(string.raw, 0, span_until(string.raw, 0, "\r\n"));
    walk_scalar(search->scope, value, line, ESCAPING_JSON);
    return line.len < string.raw.len ? quote + 1 + line.len : string.end;
}

// The end of a value in a connection string, such as "Data Source=db;Password=two
// words;Pooling=no"; else `start`. Only a semicolon ends it, or a closing brace, and nothing in it
// is escaped.
static size_t setting_end(Span text, size_t name, size_t start) {
    size_t semicolon = before_spaces(text, name);
    if (semicolon < 2 || text.ptr[semicolon - 1] != ';')
        return start;
    size_t equals = semicolon - 2;
    while (equals > 0 && name - equals < LONGEST_NAME && !byte_in(text.ptr[equals], "=;\r\n\"'?&"))
        equals--;
    Span near = span_slice(text, 0, MIN(text.len, start + 2 * (size_t)LONGEST_NAME));
    size_t brace = span_at(near, start) == '{' ? span_until(near, start, "}\r\n") : start;
    size_t end = span_until(near, brace, ";\r\n\"<\\");
    bool ends = span_at(text, end) == ';' || (brace > start && end == brace + 1) ||
                span_until(near, start, " \t'&%") >= end;
    return text.ptr[equals] == '=' && ends && (end < near.len || end == text.len) ? end : start;
}

static bool starts_json(Span text, size_t at) {
    char next = span_at(text, json_skip_space(text, at + 1));
    return byte_in(span_at(text, at), "{[") && (next == '\0' || byte_in(next, "\"'{[]}\\"));
}

// How many bytes close a quoted name, as in 'name' and settings['name'].
static size_t closing_of_name(Span before) {
    size_t bracket = span_ends_with(before, SPAN("]"));
    bool is_quoted = before.len > bracket && byte_in(before.ptr[before.len - bracket - 1], "\"'");
    return is_quoted ? bracket + 1 : 0;
}

// SQL's SET PASSWORD FOR 'ann'@'%' = '…'.
static bool ends_with_password_for_user(Span before) {
    size_t user = before.len;
    while (user && before.len - user < LONGEST_NAME && before.ptr[user - 1] != ' ')
        user--;
    return span_ends_with_nocase(span_slice(before, 0, user), SPAN("SET PASSWORD FOR "));
}

size_t read_assignment(FreeText *search, size_t equals) {
    Span text = search->text;
    size_t name_end = before_spaces(text, equals);
    bool arrow = span_at(text, equals + 1) == '>';
    size_t closing = closing_of_name(span_slice(text, 0, name_end));
    bool quoted_name = closing > 0;
    Span raw_name = name_ending_at(text, name_end - closing);
    bool spaced = arrow || name_end < equals;
    size_t start = spaced ? span_skip(text, equals + 1 + arrow, " \t") : equals + 1;
    char first = span_at(text, start);
    if (first == '\'' && ends_with_password_for_user(span_slice(text, 0, name_end)))
        return read_quoted(search, scope_value(search->scope, VALUE_MENTION, SPAN("password"), 0),
                           start);
    if (!raw_name.len || (first != '%' && hidden_syntax(text, start) != ESCAPING_NONE))
        return equals;
    g_auto(Layer) name = layer_open(NULL, raw_name, ESCAPING_PERCENT);
    Value value = scope_value(search->scope, VALUE_MENTION, name.text, 0);
    // Captions are listed so too: text['password'] = 'Your password'.
    value.doubtful = closing > 1;
    if (byte_in(first, "\"'"))
        return read_quoted(search, value, start);
    if (starts_json(text, start))
        return walk_json(search->scope, start, name.text);
    bool in_url = raw_name.ptr > text.ptr && byte_in(raw_name.ptr[-1], "?&#");
    size_t end = spaced || first == '='
                     ? start
                     : setting_end(text, (size_t)(raw_name.ptr - text.ptr), start);
    if (end > start) {
        value.doubtful = span_until(span_slice(text, 0, end), start, "([") < end;
        walk_scalar(search->scope, value, span_slice(text, start, end), ESCAPING_PERCENT);
        return end;
    }
    size_t word = (size_t)(text_after_scheme(span_from(text, start)).ptr - text.ptr);
    Span raw = span_slice(text, start, word_end(text, word, in_url));
    // Each of these is more usual in code or in a template.
    value.doubtful = spaced || quoted_name || first == '=' || span_until(raw, 0, "([{") < raw.len;
    walk_scalar(search->scope, value, raw, ESCAPING_FORM);
    return start + raw.len;
}

static size_t read_quoted_key(const FreeText *search, size_t closing, size_t colon) {
    Span text = search->text;
    size_t opening = closing;
    while (opening > 0 && closing - opening < LONGEST_NAME) {
        if (text.ptr[--opening] == text.ptr[closing]) {
            size_t end = walk_json_member(search->scope, opening);
            return MAX(colon, end);
        }
    }
    return colon;
}

static size_t read_cookie_line(const FreeText *search, Value value, size_t start) {
    Span line = span_slice(search->text, start, span_until(search->text, start, "\r\n<\\'"));
    if (span_find_byte(line, '=') == SPAN_NOT_FOUND)
        walk_escaped(search->scope, line, ESCAPING_NONE);
    else
        walk_scalar(search->scope, value, line, ESCAPING_NONE);
    return start + line.len;
}

// YAML's "name: |" has its value on the next line.
static size_t past_block_header(Span text, size_t at) {
    if (!byte_in(span_at(text, at), "|>"))
        return at;
    size_t end = span_skip(text, at + 1, "+-\r");
    return span_starts_with(span_from(text, end), SPAN("\n ")) ? span_skip(text, end + 1, " ") : at;
}

// The password of user:password@tcp(host)/database, a connection string with no scheme; or absent.
static Span password_before_network(Span word) {
    const char *at_sign = word.len ? memrchr(word.ptr, '@', word.len) : NULL;
    Span address = at_sign ? span_between(at_sign, span_end(word)) : SPAN("");
    return span_starts_with(address, SPAN("@tcp(")) || span_starts_with(address, SPAN("@unix("))
               ? span_between(word.ptr, at_sign)
               : SPAN_ABSENT;
}

// A bare value is not claimed unless the visitor wants it, because it may be anything:
// "data: {...}", "error: token=...".
size_t read_labelled(FreeText *search, size_t colon) {
    Span text = search->text;
    size_t name_end = before_spaces(text, colon);
    if (name_end > 0 && byte_in(text.ptr[name_end - 1], "\"'"))
        return read_quoted_key(search, name_end - 1, colon);
    Span name = name_ending_at(text, name_end);
    if (!g_ascii_isalpha(span_at(name, 0)) && span_at(name, 0) != '_')
        return colon;
    size_t start = past_block_header(text, span_skip(text, colon + 1, " \t"));
    Value value = scope_value(search->scope, VALUE_MENTION, name, 0);
    if (byte_in(span_at(text, start), "\"'"))
        return read_quoted(search, value, start);
    if (byte_in(span_at(text, start), "{["))
        return colon;
    if (names_cookies(name))
        return read_cookie_line(search, value, start);
    size_t word = (size_t)(text_after_scheme(span_from(text, start)).ptr - text.ptr);
    if (word >= search->word_end) {
        search->word_end = word_end(text, word, true);
        search->labels = 0;
    }
    if (search->labels++ >= MAX_LABELS_IN_A_WORD)
        return colon;
    value.text = span_slice(text, start, MAX(word, search->word_end));
    Span password = start == colon + 1 ? password_before_network(value.text) : SPAN_ABSENT;
    if (password.len) {
        walk_scalar(search->scope, scope_value(search->scope, VALUE_URL_PASSWORD, SPAN_ABSENT, 0),
                    password, ESCAPING_NONE);
        return start + password.len;
    }
    value.doubtful = true;
    return scope_visit(search->scope, &value) ? start + value.text.len : colon;
}

size_t read_quotation(const FreeText *search, size_t quote) {
    Span before = span_slice(search->text, 0, before_spaces(search->text, quote));
    Span name = name_ending_at(before, before.len);
    bool identifies = span_ends_with_nocase(before, SPAN("IDENTIFIED BY"));
    bool sql = identifies || span_equal(name, SPAN("PASSWORD")) ||
               span_ends_with_nocase(before, SPAN("WITH PASSWORD"));
    if (!sql && !span_equal_nocase(name, SPAN("password")))
        return quote;
    Value value =
        scope_value(search->scope, VALUE_MENTION, identifies ? SPAN("password") : name, 0);
    value.doubtful = !sql;
    return read_quoted(search, value, quote);
}
