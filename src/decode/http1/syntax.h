// The lines of a message's head. Parsing accepts whatever some server does; the strict tests are
// for recognising a message among bytes that may be anything.
#pragma once

#include "core/message/transaction.h"

enum {
    HTTP_HEAD_LIMIT = 1024 * 1024, // bytes in a head, in the trailers, or in a chunk's size line
    HTTP_FIELD_LIMIT = 10000       // lines after the start line, or in the trailers
};

// Its spans point into the line that was parsed.
typedef struct {
    Span method; // absent in a status line
    Span target;
    int status;
    Span reason;
    Span version;
    bool loosely_spaced;
} StartLine;

// Takes bytes off `rest` up to and including the next LF, or all of them.
static inline Span take_line(Span *rest) {
    const char *newline = memchr(rest->ptr, '\n', rest->len);
    Span line = {rest->ptr, newline ? (size_t)(newline - rest->ptr) + 1 : rest->len};
    *rest = span_from(*rest, line.len);
    return line;
}

static inline bool line_is_whole(Span line) {
    return line.len && line.ptr[line.len - 1] == '\n';
}

// Without its LF or CRLF, or the CR of a line that was cut between the two.
static inline Span line_text(Span line) {
    line.len -= line_is_whole(line);
    line.len -= line.len && line.ptr[line.len - 1] == '\r';
    return line;
}

// False once the first bytes of a line rule it out. These take constant time.
bool request_line_may_begin(Span start);
bool status_line_may_begin(Span start);

// `line` has its ending, unless it was cut short.
bool request_line_parse(Span line, StartLine *parsed);
bool status_line_parse(Span line, StartLine *parsed);

bool version_is_http1(Span version);

// "HTTP/1.x", a space, three digits, and then a space or the end of the line.
bool begins_with_strict_status(Span bytes);

// The length of the longest well-known method that `text` ends with, or 0.
size_t known_method_suffix(Span text);
bool begins_with_known_method(Span bytes);

bool begins_like_tls(Span bytes);

// A name and a colon, or the continuation of a folded line.
bool field_line_is_regular(Span line);

// Splits header or trailer lines, which must already be the transaction's. An irregular line is
// kept, with an anomaly that names the message by `role`. Returns whether a line ends in a bare LF.
bool fields_parse(Transaction *transaction, const char *role, Span lines, Headers *fields);

// A NUL or a CR within a line, where one reader ends the line and another goes on.
bool has_unsafe_byte(Span text);
