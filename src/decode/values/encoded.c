#include "decode/values/encoded.h"

#include "core/base/base64.h"
#include "decode/values/long_runs.h"
#include "decode/values/recoding.h"

enum {
    MAX_ESCAPINGS = 3,
    SHORTEST_HEX = 16,
    SHORTEST_WRAPPED_LINE = 40,
    SAMPLE = 16,
    MAX_WORDS_BEFORE = 32,
    LONGEST_PREFIXED = 512 // a longer run is a file, and starts where it seems to
};

#define SEPARATORS "+/_-"

typedef struct {
    bool only_readable;
    bool (*is_packed)(Span bytes);
    DecodingVisitor visit;
    void *context;
    GString *bytes; // NULL until it is needed
} EncodedSearch;

// How many of the bytes, from the first, are text.
static size_t text_length(Span bytes) {
    size_t len = 0;
    while (len < bytes.len &&
           ((unsigned char)bytes.ptr[len] >= ' ' || byte_in(bytes.ptr[len], "\t\r\n")))
        len++;
    const char *end = NULL;
    g_utf8_validate_len(bytes.ptr, len, &end);
    return (size_t)(end - bytes.ptr);
}

static Span decode(EncodedSearch *search, Span written, bool is_hex) {
    search->bytes = search->bytes ? g_string_truncate(search->bytes, 0) : g_string_new(NULL);
    (is_hex ? hex_decode_append : base64_decode_append)(search->bytes, written);
    return span_of_buffer(search->bytes);
}

// Returns whether it is readable.
static bool offer(EncodedSearch *search, Layer *layer, Span written, bool is_hex) {
    Span bytes = decode(search, written, is_hex);
    bool readable = text_length(bytes) == bytes.len || search->is_packed(bytes);
    if (readable || !search->only_readable)
        search->visit(&(Decoding){layer, written, bytes, is_hex, readable}, search->context);
    return readable;
}

// Returns whether the run holds nothing else.
static bool offer_hex(EncodedSearch *search, Layer *layer, Span run) {
    for (size_t start = 0; start + SHORTEST_HEX <= run.len;) {
        size_t end = start;
        while (end < run.len && g_ascii_isxdigit(run.ptr[end]))
            end++;
        Span digits = span_slice(run, start, end);
        if (digits.len >= SHORTEST_HEX && !offer(search, layer, digits, true) && digits.len % 2)
            offer(search, layer, span_from(digits, 1), true);
        if (digits.len == run.len)
            return true;
        start = end + 1;
    }
    return false;
}

// Words and paths have few capitals, and base64 has many.
static bool may_be_base64(Span run) {
    size_t capitals = 0;
    for (size_t i = 0; i < run.len && capitals < 2; i++)
        capitals += g_ascii_isupper(run.ptr[i]) ? 1 : 0;
    return capitals == 2;
}

// Mail and PEM break base64 into lines of one length, of which the last may be shorter.
static size_t past_wrapped_lines(Span text, size_t start, size_t end) {
    size_t width = end - start;
    size_t indent = 0;
    while (indent < start && byte_in(text.ptr[start - indent - 1], " \t"))
        indent++;
    bool is_indented = indent < start && text.ptr[start - indent - 1] == '\n';
    for (size_t len = width; width >= SHORTEST_WRAPPED_LINE && len == width;) {
        size_t line = end + (span_at(text, end) == '\r');
        if (span_at(text, line) != '\n')
            break;
        line = is_indented ? span_skip(text, line + 1, " \t") : line + 1;
        len = span_skip_alnum(text, line, "+/") - line;
        if (!len || len > width || byte_in(span_at(text, line + len), "-_:. "))
            break;
        end = line + len;
    }
    return end;
}

// The readable base64 that `text` starts with, up to a separator; else empty.
static Span readable_start(EncodedSearch *search, Span text) {
    Span sample = decode(search, span_slice(text, 0, MIN(text.len, SAMPLE)), false);
    if (search->is_packed(sample))
        return text;
    if (text_length(sample) < SHORTEST_LONG_RUN * 3 / 4)
        return span_slice(text, 0, 0);
    size_t readable = text_length(decode(search, text, false));
    size_t end = 0;
    for (size_t at = 0, digits = 0; at <= text.len && digits * 3 / 4 <= readable; at++) {
        end = at == text.len || byte_in(text.ptr[at], SEPARATORS "\r\n") ? at : end;
        digits += is_run_byte(span_at(text, at));
    }
    return span_slice(text, 0, end < SHORTEST_LONG_RUN ? 0 : end);
}

// A run may go on into the words around the base64, as in /confirm/YW5uOmh1bnRlcjI/now.
static void offer_pieces(EncodedSearch *search, Layer *layer, Span run) {
    for (size_t tries = 0; tries < MAX_WORDS_BEFORE && run.len >= SHORTEST_LONG_RUN; tries++) {
        Span piece = readable_start(search, run);
        if (piece.len)
            offer(search, layer, piece, false);
        run = span_from(run, MIN(span_until(run, piece.len, SEPARATORS) + 1, run.len));
    }
}

// Returns where it ends.
static size_t offer_run(EncodedSearch *search, Layer *layer, Span run) {
    Span text = layer->text;
    size_t start = (size_t)(run.ptr - text.ptr);
    size_t end = start + run.len;
    if (offer_hex(search, layer, run) || !may_be_base64(run))
        return end;
    end = past_wrapped_lines(text, start, end);
    end = MIN(span_skip(text, end, "="), end + 2);
    Span written = span_slice(text, start, end);
    if (offer(search, layer, written, false))
        return end;
    if (span_until(written, 0, SEPARATORS "\n") < written.len)
        offer_pieces(search, layer, written);
    for (size_t shift = 1; shift < 4 && !search->only_readable && end - start <= LONGEST_PREFIXED;
         shift++) {
        Span shifted = span_slice(text, start + shift, end);
        search->visit(&(Decoding){layer, shifted, decode(search, shifted, false), false, false},
                      search->context);
    }
    return end;
}

static bool is_run_or_escape(char byte) {
    return is_run_byte(byte) || byte_in(byte, "%\\&#;=");
}

static Escaping first_escaping(Span text) {
    static const Escaping kinds[] = {ESCAPING_JSON, ESCAPING_HTML, ESCAPING_PERCENT};
    Escape escape;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (escape_find(kinds[i], text, 0, &escape))
            return kinds[i];
    }
    return ESCAPING_NONE;
}

static void search_layer(EncodedSearch *search, Layer *layer, unsigned depth) {
    Span text = layer->text;
    size_t searched = 0;
    size_t plain_until = 0; // the end of a stretch that is known to hold no escape
    size_t at = 0;
    for (Span run; (run = long_run_next(text, &at)).ptr; searched = at) {
        size_t start = at - run.len;
        if (depth < MAX_ESCAPINGS && at > plain_until) {
            while (start > searched && is_run_or_escape(text.ptr[start - 1]))
                start--;
            for (plain_until = at;
                 plain_until < text.len && is_run_or_escape(text.ptr[plain_until]);)
                plain_until++;
            Span around = span_slice(text, start, plain_until);
            Escaping escaping = around.len > run.len ? first_escaping(around) : ESCAPING_NONE;
            if (escaping != ESCAPING_NONE) {
                g_auto(Layer) inner = layer_open(layer, around, escaping);
                search_layer(search, &inner, depth + 1);
                at = plain_until;
                continue;
            }
        }
        at = offer_run(search, layer, run);
    }
}

void encoded_search(Layer *layer, bool only_readable, bool (*is_packed)(Span bytes),
                    DecodingVisitor visit, void *context) {
    EncodedSearch search = {only_readable, is_packed, visit, context, NULL};
    search_layer(&search, layer, 0);
    if (search.bytes)
        g_string_free(search.bytes, TRUE);
}

Span decoding_around(const Decoding *decoding, Span part) {
    Span written = decoding->written;
    if (decoding->is_readable || decoding->is_hex ||
        span_find_byte(written, '\n') != SPAN_NOT_FOUND)
        return written;
    size_t offset = (size_t)(part.ptr - decoding->bytes.ptr);
    size_t start = offset * 4 / 3;
    while (start > 0 && !byte_in(written.ptr[start - 1], SEPARATORS))
        start--;
    return span_slice(written, start,
                      span_until(written, ((offset + part.len) * 4 + 2) / 3, SEPARATORS));
}
