#include "decode/values/spelling_names.h"

#include "decode/values/recoding.h"

static const char *const escapings[] = {"plain", "percent", "form",   "json",
                                        "html",  "utf16le", "utf16be"};
static const char *const styles[] = {"case", "slash",   "marks",   "ascii", "web",
                                     "bare", "decimal", "numeric", "all"};

const char *escaping_name(Escaping escaping) {
    return escapings[escaping];
}

const char *escaping_style_name(size_t bit) {
    return bit < G_N_ELEMENTS(styles) ? styles[bit] : NULL;
}

bool spelling_take_layer(Span *spelling, Escaping *escaping, unsigned *style) {
    Span layer;
    Span word;
    if (!span_split(spelling, '+', &layer) || !span_split(&layer, '-', &word))
        return false;
    *escaping = ESCAPING_NONE;
    for (size_t kind = 0; kind < G_N_ELEMENTS(escapings); kind++) {
        if (span_equal(word, span_of_string(escapings[kind])))
            *escaping = (Escaping)kind;
    }
    *style = 0;
    while (span_split(&layer, '-', &word)) {
        for (size_t bit = 0; bit < G_N_ELEMENTS(styles); bit++)
            *style |= span_equal(word, span_of_string(styles[bit])) ? 1U << bit : 0;
    }
    return true;
}

Span spelling_write(Arena *arena, Span spelling, Span text) {
    text = arena_copy(arena, text);
    for (Span layer; span_split(&spelling, '+', &layer);) {
        Recoding recoding = recoding_named(layer);
        Escaping escaping = ESCAPING_NONE;
        unsigned style = 0;
        spelling_take_layer(&layer, &escaping, &style);
        GString *out = g_string_new(NULL);
        if (recoding == RECODING_NONE || !recoding_append(out, recoding, text))
            escape_append(out, escaping, style, text);
        text = arena_adopt(arena, out);
    }
    return text;
}
