// The pieces of MIME syntax that the walk and the document tree share. Results point into the
// arguments.
#pragma once

#include "core/base/span.h"

enum {
    LONGEST_BOUNDARY = 200
};

// The value of `name` among a header's "; name=value" parameters, or absent.
Span header_parameter(Span header, Span name);

// The start of the next line from `at` on that is "--" and the boundary, or the text's length.
size_t multipart_find_delimiter(Span text, size_t at, Span boundary);

// Without one LF or CRLF at its end.
Span without_line_end(Span text);
