#include "model/rules/pattern.h"

bool pattern_matches(Span pattern, Span text) {
    size_t after_star = SPAN_NOT_FOUND;
    size_t star_took_until = 0;
    size_t at = 0;
    for (size_t in = 0; in < text.len;) {
        size_t literal = at + (span_at(pattern, at) == '\\' && at + 1 < pattern.len);
        if (span_at(pattern, at) == '*') {
            after_star = ++at;
            star_took_until = in;
        } else if (at < pattern.len && span_same_letters(pattern.ptr + literal, text.ptr + in, 1)) {
            at = literal + 1;
            in++;
        } else if (after_star != SPAN_NOT_FOUND) {
            at = after_star;
            in = ++star_took_until;
        } else {
            return false;
        }
    }
    return span_skip(pattern, at, "*") == pattern.len;
}

bool pattern_matches_pieces(Span pattern, Span text, char separator, bool may_go_on) {
    for (Span wanted, piece; span_split(&pattern, separator, &wanted);) {
        if (!span_split(&text, separator, &piece) || !pattern_matches(wanted, piece))
            return false;
    }
    return may_go_on || !text.ptr;
}

void pattern_append_literal(GString *out, Span text) {
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        if (byte_in(byte, "\\*,;#\"'") || (byte == ' ' && (i == 0 || i + 1 == text.len)))
            g_string_append_c(out, '\\');
        g_string_append_c(out, g_ascii_iscntrl(byte) ? '*' : byte);
    }
}
