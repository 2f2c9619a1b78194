#include "decode/values/mime.h"

Span header_parameter(Span header, Span name) {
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

size_t multipart_find_delimiter(Span text, size_t at, Span boundary) {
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

Span without_line_end(Span text) {
    text.len -= span_ends_with(text, SPAN("\n"));
    text.len -= span_ends_with(text, SPAN("\r"));
    return text;
}
