#include "sanitise/redact/echo.h"

#include "core/base/wide_vector.h"
#include "decode/values/long_runs.h"

enum {
    MAX_ESCAPINGS = 3,
    SHORT_TEXT = 256
};

static bool may_be_in_secret(const bool *alphabet, char byte) {
    return alphabet[(unsigned char)byte] || g_ascii_isalnum(byte) || byte_in(byte, "%\\&#;+/");
}

// Unescaping can only show a secret that holds the byte, another escape, a line break in a secret,
// or where a number or a word starts.
static bool worth_unescaping(const EchoSearch *search, Span text, const Escape *escape) {
    const bool *alphabet = secrets_alphabet(search->secrets);
    char next = span_at(text, escape->end);
    return may_be_in_secret(alphabet, escape->bytes[0]) || search->takes_short ||
           (byte_in(escape->bytes[0], "\r\n") && escape->start > 0 &&
            alphabet[(unsigned char)text.ptr[escape->start - 1]]) ||
           (g_ascii_isdigit(text.ptr[escape->end - 1]) && g_ascii_isdigit(next));
}

static ByteVector escapes_and_breaks(ByteVector bytes) {
    return (ByteVector)((bytes == '%') | (bytes == '&') | (bytes == '\\') | (bytes == '\n') |
                        (bytes == '<'));
}

// Most fields are short, and for them one loop is cheaper than a search for each escaping.
static bool may_hold_escape_or_break(Span text) {
    return text.len > SHORT_TEXT || bytes_hold(text.ptr, text.len, escapes_and_breaks);
}

static size_t shortest_echo(const EchoSearch *search) {
    return search->takes_short ? 1 : SHORTEST_ECHO;
}

static void search_layer(const EchoSearch *search, Layer *layer, unsigned depth);

// Only the runs around escapes are unescaped, which keeps large bodies cheap.
static void search_escaped(const EchoSearch *search, Layer *layer, Escaping escaping,
                           unsigned depth) {
    const bool *alphabet = secrets_alphabet(search->secrets);
    Span text = layer->text;
    size_t searched = 0;
    Escape escape;
    for (size_t end = 0; escape_find(escaping, text, end, &escape);) {
        end = escape.end;
        if (!worth_unescaping(search, text, &escape))
            continue;
        size_t start = escape.start;
        while (start > searched && may_be_in_secret(alphabet, text.ptr[start - 1]))
            start--;
        while (end < text.len && may_be_in_secret(alphabet, text.ptr[end]))
            end++;
        searched = end;
        if (end - start < shortest_echo(search))
            continue;
        g_auto(Layer) run = layer_open(layer, span_slice(text, start, end), escaping);
        search_layer(search, &run, depth + 1);
    }
}

static void report(const EchoSearch *search, Layer *layer, Secret *secret, size_t start,
                   size_t end) {
    Span found = span_slice(layer->text, start, end);
    search->visit(&(Echo){secret, layer_spot(layer, found), found}, search->context);
}

// Past any line ends and <br> tags at `at` and the indent after them; or past mail's "=" and line
// end.
static size_t past_break(Span text, size_t at) {
    size_t end = at + (span_at(text, at) == '=');
    for (size_t start = end;;) {
        size_t tag = span_starts_with_nocase(span_from(text, end), SPAN("<br"))
                         ? span_skip(text, end + strlen("<br"), " /")
                         : end;
        if (tag > end && span_at(text, tag) == '>')
            end = tag + 1;
        else if (byte_in(span_at(text, end), end > start ? "\r\n \t" : "\r\n"))
            end++;
        else
            return end > start ? end : at;
    }
}

// Where a line goes on in the text, and in the text without its breaks.
typedef struct {
    size_t in_text;
    size_t in_joined;
} LineJoin;

static void search_joined(const EchoSearch *search, Layer *layer, Span joined,
                          const GArray *joins) {
    const LineJoin *line = &g_array_index(joins, LineJoin, 0);
    const LineJoin *last = line + joins->len - 1;
    size_t at = 0;
    for (Secret *secret; (secret = secrets_search(search->secrets, joined, &at));) {
        while (line < last && line[1].in_joined <= at)
            line++;
        const LineJoin *first = line;
        size_t start = first->in_text + at - first->in_joined;
        at += secret->value.len;
        while (line < last && line[1].in_joined < at)
            line++;
        if (line > first)
            report(search, layer, secret, start, line->in_text + at - line->in_joined);
    }
}

// Joins the lines from the one that ends at `at`, while they may be pieces of one secret. Returns
// where they end.
static size_t search_lines(const EchoSearch *search, Layer *layer, size_t searched, size_t at) {
    const bool *alphabet = secrets_alphabet(search->secrets);
    Span text = layer->text;
    while (at > searched && alphabet[(unsigned char)text.ptr[at - 1]])
        at--;
    g_autoptr(GString) joined = g_string_new(NULL);
    g_autoptr(GArray) joins = g_array_new(FALSE, FALSE, sizeof(LineJoin));
    for (size_t start = SPAN_NOT_FOUND; at != start; at = past_break(text, start)) {
        g_array_append_val(joins, ((LineJoin){at, joined->len}));
        for (start = at; start < text.len && alphabet[(unsigned char)text.ptr[start]] &&
                         !(byte_in(text.ptr[start], "\r\n<=") && past_break(text, start) > start);)
            start++;
        span_append(joined, span_slice(text, at, start));
    }
    search_joined(search, layer, span_of_buffer(joined), joins);
    return at;
}

// Line ends, or tags that start with a b. Where a tag ends, no secret is broken.
#define BREAKS_AT(Vector, load, here, mark)                                                        \
    (Vector)((load(here) == (uint8_t)(mark)) & (load((here)-1) != '>') &                           \
             ((load((here) + 1) | (uint8_t)((mark) == '<' ? 0x20 : 0xff)) ==                       \
              (uint8_t)((mark) == '<' ? 'b' : 0xff)))

// Whether what stands before the mark at `at`, which is not 0, may be a piece of a secret.
static inline bool may_follow_piece(const bool *alphabet, Span text, size_t at) {
    char before = text.ptr[at - 1];
    return alphabet[(unsigned char)before] || before == '=' ||
           (before == '\r' && at > 1 && text.ptr[at - 2] != '>');
}

// The first that may follow a piece, or where less than a stretch is left.
FOR_WIDE_CPU ALWAYS_INLINE size_t skip_unbroken(const bool *alphabet, Span text, size_t at,
                                                char mark) {
    for (size_t last = text.len - STRETCH; at < last; at += STRETCH) {
        WideVector blocks[STRETCH / sizeof(WideVector)];
        WideVector any = {0};
#pragma GCC unroll 4
        for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
            blocks[i] =
                BREAKS_AT(WideVector, wide_vector_load, text.ptr + at + i * sizeof any, mark);
            any |= blocks[i];
        }
        if (G_LIKELY(!wide_vector_bits(any)))
            continue;
        uint64_t breaks = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
            breaks |= wide_vector_bits(blocks[i]) << i * sizeof any;
        for (; breaks; breaks &= breaks - 1) {
            size_t found = at + (unsigned)__builtin_ctzll(breaks);
            if (may_follow_piece(alphabet, text, found))
                return found;
        }
    }
    return at;
}

FOR_WIDE_CPU static size_t skip_unbroken_widely(const bool *alphabet, Span text, size_t at,
                                                char mark) {
    return mark == '<' ? skip_unbroken(alphabet, text, at, '<')
                       : skip_unbroken(alphabet, text, at, '\n');
}

// The next of them, though it may pass some that follow no piece; else the text's length.
ALWAYS_INLINE size_t find_break(const bool *alphabet, Span text, size_t at, char mark) {
    const size_t width = sizeof(ByteVector);
    at = MAX(at, 1);
    if (at + STRETCH < text.len && cpu_is_wide())
        at = skip_unbroken_widely(alphabet, text, at, mark);
    for (; at + width < text.len; at += width) {
        uint64_t breaks =
            byte_vector_bits(BREAKS_AT(ByteVector, byte_vector_load, text.ptr + at, mark));
        if (breaks)
            return at + (size_t)__builtin_ctzll(breaks);
    }
    while (at < text.len && text.ptr[at] != mark)
        at++;
    return MIN(at, text.len);
}

ALWAYS_INLINE void search_over_breaks(const EchoSearch *search, Layer *layer, char mark) {
    const bool *alphabet = secrets_alphabet(search->secrets);
    Span text = layer->text;
    size_t searched = 0;
    // JSON has neither mark as a rule, and memchr says so soonest.
    size_t at = span_find_byte(text, mark) == SPAN_NOT_FOUND ? text.len : 0;
    for (size_t found; (found = find_break(alphabet, text, at, mark)) < text.len;) {
        size_t start = found;
        for (const char *byte = "\r="; mark == '\n' && *byte; byte++)
            start -= start > at && text.ptr[start - 1] == *byte;
        at = found + 1;
        if (!start || !alphabet[(unsigned char)text.ptr[start - 1]] || text.ptr[start - 1] == '>')
            continue;
        size_t end = past_break(text, start);
        at = MAX(end, at);
        if (end > start && end < text.len && alphabet[(unsigned char)text.ptr[end]]) {
            searched = search_lines(search, layer, searched, start);
            at = MAX(at, searched);
        }
    }
}

static void search_layer(const EchoSearch *search, Layer *layer, unsigned depth) {
    Span text = layer->text;
    size_t at = 0;
    for (Secret *secret; (secret = secrets_search(search->secrets, text, &at));
         at += secret->value.len)
        report(search, layer, secret, at, at + secret->value.len);
    at = 0;
    for (Secret *secret;
         search->takes_short && (secret = secrets_search_short(search->secrets, text, &at)); at++) {
        if (search->takes_short(secret, text, at, search->context))
            report(search, layer, secret, at, at + secret->value.len);
    }
    bool may_hide = may_hold_escape_or_break(text);
    if (may_hide) {
        search_over_breaks(search, layer, '\n');
        search_over_breaks(search, layer, '<');
    }
    if (depth == MAX_ESCAPINGS)
        return;
    if (may_hide) {
        search_escaped(search, layer, ESCAPING_PERCENT, depth);
        search_escaped(search, layer, ESCAPING_JSON, depth);
        search_escaped(search, layer, ESCAPING_HTML, depth);
    }
    if (secrets_alphabet(search->secrets)[' '] && span_find_byte(text, '+') != SPAN_NOT_FOUND)
        search_escaped(search, layer, ESCAPING_FORM, depth);
}

void echo_search(const EchoSearch *search, Layer *layer) {
    if (layer->text.len >= shortest_echo(search) &&
        (search->takes_short || secrets_echo_count(search->secrets) > 0))
        search_layer(search, layer, 0);
}

bool holds_unknown_run(const Secrets *secrets, const Field *field) {
    g_auto(Layer) layer = field_open_layer(field);
    size_t at = 0;
    for (Span run; (run = long_run_next(layer.text, &at)).ptr;) {
        const Secret *secret = secrets_lookup(secrets, run);
        if (!secret || !secret->echoes)
            return true;
    }
    return false;
}

static void note_found(const Echo *echo G_GNUC_UNUSED, void *found) {
    *(bool *)found = true;
}

bool holds_echo(const Secrets *secrets, Span bytes) {
    bool found = false;
    Layer layer = layer_plain(NULL, bytes, ESCAPING_NONE);
    echo_search(&(EchoSearch){secrets, NULL, note_found, &found}, &layer);
    return found;
}

bool field_holds_echo(const Secrets *secrets, const Field *field) {
    g_auto(Layer) layer = field_open_layer(field);
    return holds_echo(secrets, layer.text);
}
