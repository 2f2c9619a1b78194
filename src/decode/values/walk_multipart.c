#include "decode/values/mime.h"
#include "decode/values/walker.h"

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

bool walk_multipart(const Scope *scope, Span content_type) {
    Span text = scope->text;
    Span boundary = find_boundary(text, content_type);
    if (!boundary.len || boundary.len > LONGEST_BOUNDARY)
        return false;
    size_t at = multipart_find_delimiter(text, 0, boundary);
    if (at == text.len)
        return false;
    walk_escaped(scope, span_slice(text, 0, at), ESCAPING_NONE);
    for (size_t index = 0; at < text.len; index++) {
        size_t line_end = span_until(text, at, "\n");
        bool last = span_at(text, at + 2 + boundary.len) == '-';
        size_t start = MIN(line_end + 1, text.len);
        at = MAX(start, multipart_find_delimiter(text, start, boundary));
        Span part = span_slice(text, start, at);
        if (last)
            walk_escaped(scope, part, ESCAPING_NONE);
        else
            walk_part(scope, at < text.len ? without_line_end(part) : part, index);
    }
    return true;
}
