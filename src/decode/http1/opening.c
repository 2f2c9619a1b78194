#include "decode/http1/opening.h"

Span opening_held(const Opening *opening) {
    return opening->held ? span_of_buffer(opening->held) : SPAN("");
}

Span opening_blank(const Opening *opening) {
    return span_slice(opening_held(opening), 0, opening->blank_len);
}

Span opening_line(const Opening *opening) {
    return span_from(opening_held(opening), opening->blank_len);
}

static OpeningState classify_line(Span line, HttpSide from, StartLine *parsed) {
    bool is_request = from == HTTP_CLIENT;
    if (!(is_request ? request_line_may_begin(line) : status_line_may_begin(line)))
        return OPENING_REFUSED;
    if (!line_is_whole(line) && line.len < HTTP_HEAD_LIMIT)
        return OPENING_UNDECIDED;
    bool accepted = is_request ? request_line_parse(line, parsed) : status_line_parse(line, parsed);
    return accepted ? OPENING_ACCEPTED : OPENING_REFUSED;
}

OpeningState opening_feed(Opening *opening, HttpSide from, Span *bytes, ReadPart part,
                          StartLine *parsed) {
    if (!opening->held)
        opening->held = g_string_new(NULL);
    size_t before = opening->held->len;
    size_t line_len = before - opening->blank_len;
    if (!before)
        opening->first = part;
    if (!line_len && (bytes->ptr[0] == '\r' || bytes->ptr[0] == '\n')) {
        if (before >= HTTP_HEAD_LIMIT)
            return OPENING_REFUSED;
        g_string_append_c(opening->held, bytes->ptr[0]);
        opening->blank_len++;
        *bytes = span_from(*bytes, 1);
        return OPENING_UNDECIDED;
    }
    if (!line_len)
        opening->line_first = part;
    Span window = span_slice(*bytes, 0, MIN(bytes->len, HTTP_HEAD_LIMIT - line_len));
    Span piece = take_line(&window);
    span_append(opening->held, piece);
    OpeningState state = classify_line(opening_line(opening), from, parsed);
    if (state == OPENING_REFUSED) {
        g_string_truncate(opening->held, before);
    } else {
        *bytes = span_from(*bytes, piece.len);
        opening->last = part.event;
    }
    return state;
}

size_t opening_reset(Opening *opening) {
    size_t len = opening_held(opening).len;
    if (len)
        g_string_truncate(opening->held, 0);
    opening->blank_len = 0;
    return len;
}

void opening_clear(Opening *opening) {
    if (opening->held)
        g_string_free(opening->held, TRUE);
    *opening = (Opening){0};
}
