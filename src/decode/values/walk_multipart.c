#include "decode/values/walker.h"

enum {
    LONGEST_BOUNDARY = 200
};

// The value of `name` among a header's "; name=value" parameters, or absent.
static Span header_parameter(Span header, Span name) {
    for (size_t at = span_until(header, 0, ";"); at < header.len;) {
        size_t equals = span_until(header, at + 1, "=;");
        Span found = span_trim(span_slice(header, at + 1, equals));
        at = equals;
        if (span_at(header, equals) != '=')
            continue;
        size_t start = span_skip(header, equals + 1, " ");
        bool quoted = span_at(header, start) == '"';
        size_t end = span_until(header, start + quoted, quoted ? "\"" : ";");
        if (span_equal_nocase(found, name))
            return span_trim(span_slice(header, start + quoted, end));
        at = span_until(header, end, ";");
    }
    return SPAN_ABSENT;
}

static Span find_boundary(Span text, Span content_type) {
    if (span_starts_with_nocase(content_type, SPAN("multipart/"))) {
        Span declared = header_parameter(content_type, SPAN("boundary"));
        if (declared.len)
            return declared;
    }
    if (!span_starts_with(text, SPAN("--")))
        return SPAN_ABSENT;
    size_t line_end = span_until(text, 2, "\r\n");
    Span next_line = span_from(text, span_skip(text, line_end, "\r\n"));
    return span_starts_with_nocase(next_line, SPAN("Content-")) ? span_slice(text, 2, line_end)
                                                                : SPAN_ABSENT;
}

// The start of the next line that is "--" and the boundary, or the text's length.
static size_t find_delimiter(Span text, size_t at, Span boundary) {
    for (size_t found; (found = span_find(span_from(text, at), boundary)) != SPAN_NOT_FOUND;) {
        at += found;
        char next = span_at(text, at + boundary.len);
        if (span_ends_with(span_slice(text, 0, at), SPAN("--")) &&
            (at == 2 || text.ptr[at - 3] == '\n') && (next == '\0' || byte_in(next, "\r\n\t -")))
            return at - 2;
        at++;
    }
    return text.len;
}

static void walk_part(const Scope *scope, Span part, size_t index) {
    Span name = SPAN_ABSENT;
    Span content_type = SPAN_ABSENT;
    Span content = part;
    for (Span line; span_split(&content, '\n', &line) && span_trim(line).len;) {
        size_t colon = span_until(line, 0, ":");
        Span header = span_trim(span_from(line, MIN(colon + 1, line.len)));
        if (span_starts_with_nocase(line, SPAN("Content-Disposition:")))
            name = header_parameter(header, SPAN("name"));
        else if (span_starts_with_nocase(line, SPAN("Content-Type:")))
            content_type = header;
        Scope head = scope_of(scope, line);
        walk_text(&head);
    }
    if (!content.ptr)
        return;
    Value value = scope_value(scope, VALUE_PART, name, index);
    value.text = content;
    scope_visit(scope, &value);
    walk_content(&(Scope){scope->walker, scope->layer, &value, content}, content_type);
}

static Span without_line_end(Span text) {
    text.len -= span_ends_with(text, SPAN("\n"));
    text.len -= span_ends_with(text, SPAN("\r"));
    return text;
}

bool walk_multipart(const Scope *scope, Span content_type) {
    Span text = scope->text;
    Span boundary = find_boundary(text, content_type);
    if (!boundary.len || boundary.len > LONGEST_BOUNDARY)
        return false;
    size_t at = find_delimiter(text, 0, boundary);
    if (at == text.len)
        return false;
    walk_escaped(scope, span_slice(text, 0, at), ESCAPING_NONE);
    for (size_t index = 0; at < text.len; index++) {
        size_t line_end = span_until(text, at, "\n");
        bool last = span_at(text, at + 2 + boundary.len) == '-';
        size_t start = MIN(line_end + 1, text.len);
        at = MAX(start, find_delimiter(text, start, boundary));
        Span part = span_slice(text, start, at);
        if (last)
            walk_escaped(scope, part, ESCAPING_NONE);
        else
            walk_part(scope, at < text.len ? without_line_end(part) : part, index);
    }
    return true;
}
