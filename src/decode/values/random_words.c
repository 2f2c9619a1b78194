#include "decode/values/random_words.h"

#include "core/json/json.h"
#include "core/message/made_up.h"
#include "core/message/placeholder.h"
#include "decode/values/long_runs.h"
#include "decode/values/randomness.h"

enum {
    SHORTEST_RANDOM = 16
};

// Base64 has slashes too, but a path has words between them, or none of base64's capitals.
static bool is_path(Span run) {
    bool capitals = false;
    for (size_t i = 0; i < run.len; i++)
        capitals |= g_ascii_isupper(run.ptr[i]);
    if (!capitals || span_until(run, 0, "-_") < run.len)
        return true;
    for (Span piece; span_split(&run, '/', &piece);) {
        if (piece.len >= 3 && span_skip(piece, 0, "abcdefghijklmnopqrstuvwxyz") == piece.len &&
            looks_like_words(piece))
            return true;
    }
    return false;
}

static bool is_filler(Span piece) {
    return is_made_up(piece) ||
           span_equal(span_from(piece, 1), span_slice(piece, 0, piece.len - 1));
}

static Span random_piece(Span run) {
    bool path = is_path(run);
    for (size_t start = 0; start + SHORTEST_RANDOM <= run.len;) {
        Span piece = span_slice(run, start, path ? span_until(run, start, "/+") : run.len);
        start += piece.len + 1;
        if (piece.len >= SHORTEST_RANDOM && looks_generated(piece) && !json_is_number(piece) &&
            !is_filler(piece))
            return piece;
    }
    return SPAN_ABSENT;
}

// The 22 of %22, or the n of \n.
static size_t escape_tail(Span text, size_t start) {
    if (start > 0 && text.ptr[start - 1] == '\\')
        return text.ptr[start] == 'u' ? strlen("u0022") : 1;
    return start > 0 && text.ptr[start - 1] == '%' ? strlen("22") : 0;
}

Span random_word_find(Span text) {
    size_t at = 0;
    for (Span run; (run = long_run_next(text, &at)).ptr;) {
        run = span_from(run, escape_tail(text, at - run.len));
        while (run.len >= SHORTEST_RANDOM) {
            Span placeholder = placeholder_find(run);
            size_t end = placeholder.ptr ? (size_t)(placeholder.ptr - run.ptr) : run.len;
            Span found = random_piece(span_slice(run, 0, end));
            if (found.ptr && found.ptr + found.len == text.ptr + at) {
                size_t padded = span_skip(text, at, "=");
                found.len += padded - at <= 2 && !is_run_byte(span_at(text, padded)) &&
                                     (found.len + padded - at) % 4 == 0
                                 ? padded - at
                                 : 0;
            }
            if (found.ptr)
                return found;
            run = span_from(run, end + placeholder.len);
        }
    }
    return SPAN_ABSENT;
}
