#include "sanitise/redact/echo.h"

enum {
    MAX_ESCAPINGS = 3,
    SHORT_TEXT = 40
};

typedef struct {
    const Secrets *secrets;
    const bool *alphabet;
    EchoVisitor visit;
    void *context;
} EchoSearch;

static bool could_spell_secret(const EchoSearch *search, char byte) {
    return search->alphabet[(unsigned char)byte] || g_ascii_isalnum(byte) ||
           byte_in(byte, "%\\&#;+/");
}

// Unescaping can only show a secret that holds the byte, another escape, or where a number starts.
static bool worth_unescaping(const EchoSearch *search, Span text, const Escape *escape) {
    return could_spell_secret(search, escape->bytes[0]) ||
           (g_ascii_isdigit(text.ptr[escape->end - 1]) &&
            g_ascii_isdigit(span_at(text, escape->end)));
}

// Most fields are short, and for them one loop is cheaper than a search for each escaping.
static bool may_hold_escape(Span text) {
    return text.len > SHORT_TEXT || span_until(text, 0, "%&\\") < text.len;
}

static void search_layer(const EchoSearch *search, Layer *layer, unsigned depth);

// Only the runs around escapes are unescaped, which keeps large bodies cheap.
static void search_escaped(const EchoSearch *search, Layer *layer, Escaping escaping,
                           unsigned depth) {
    Span text = layer->text;
    size_t searched = 0;
    Escape escape;
    for (size_t end = 0; escape_find(escaping, text, end, &escape);) {
        end = escape.end;
        if (!worth_unescaping(search, text, &escape))
            continue;
        size_t start = escape.start;
        while (start > searched && could_spell_secret(search, text.ptr[start - 1]))
            start--;
        while (end < text.len && could_spell_secret(search, text.ptr[end]))
            end++;
        searched = end;
        if (end - start < SHORTEST_ECHO)
            continue;
        g_auto(Layer) run = layer_open(layer, span_slice(text, start, end), escaping);
        search_layer(search, &run, depth + 1);
    }
}

static void search_layer(const EchoSearch *search, Layer *layer, unsigned depth) {
    Span text = layer->text;
    size_t at = 0;
    for (Secret *secret; (secret = secrets_search(search->secrets, text, &at));) {
        Span found = {text.ptr + at, secret->value.len};
        search->visit(secret, layer_spot(layer, found), search->context);
        at += found.len;
    }
    if (depth == MAX_ESCAPINGS)
        return;
    if (may_hold_escape(text)) {
        search_escaped(search, layer, ESCAPING_PERCENT, depth);
        search_escaped(search, layer, ESCAPING_JSON, depth);
        search_escaped(search, layer, ESCAPING_HTML, depth);
    }
    if (search->alphabet[' '] && span_find_byte(text, '+') != SPAN_NOT_FOUND)
        search_escaped(search, layer, ESCAPING_FORM, depth);
}

void echo_search(const Secrets *secrets, Layer *layer, EchoVisitor visit, void *context) {
    if (layer->text.len >= SHORTEST_ECHO && secrets_echo_count(secrets) > 0)
        search_layer(&(EchoSearch){secrets, secrets_alphabet(secrets), visit, context}, layer, 0);
}
