#include "decode/values/spelling_names.h"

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
