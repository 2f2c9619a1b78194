// Names how a value was escaped, exactly enough to write the same bytes again, and without
// telling which characters it holds.
#include "values/layer.h"

static unsigned styles_of(Escaping escaping) {
    const unsigned shared = STYLE_SLASH | STYLE_MARKS | STYLE_WEB | STYLE_ALL;
    switch (escaping) {
    case ESCAPING_PERCENT:
    case ESCAPING_FORM:
        return shared | STYLE_CASE | STYLE_BARE;
    case ESCAPING_JSON:
        return shared | STYLE_CASE | STYLE_ASCII | STYLE_NUMERIC;
    case ESCAPING_HTML:
        return shared | STYLE_ASCII | STYLE_BARE | STYLE_DECIMAL | STYLE_NUMERIC;
    default:
        return 0;
    }
}

static bool find_style(Escaping escaping, Span text, Span written, unsigned *style) {
    g_autoptr(GString) attempt = g_string_sized_new(written.len);
    unsigned possible = styles_of(escaping);
    *style = 0;
    do {
        escape_append(g_string_truncate(attempt, 0), escaping, *style, text);
        if (span_equal(span_of_buffer(attempt), written))
            return true;
        *style = (*style - possible) & possible; // the next subset
    } while (*style);
    return false;
}

static GString *name_layer(Escaping escaping, Span text, Span written) {
    static const char *const escapings[] = {"plain", "percent", "form",   "json",
                                            "html",  "utf16le", "utf16be"};
    static const char *const styles[] = {"case", "slash",   "marks",   "ascii", "web",
                                         "bare", "decimal", "numeric", "all"};
    if (escaping == ESCAPING_FORM && span_find_byte(written, '+') == SPAN_NOT_FOUND)
        escaping = ESCAPING_PERCENT;
    GString *name = g_string_new(escapings[escaping]);
    unsigned style = 0;
    if (!find_style(escaping, text, written, &style))
        return g_string_append(name, "-mixed");
    for (size_t bit = 0; bit < G_N_ELEMENTS(styles); bit++) {
        if (style & 1U << bit)
            g_string_append_printf(name, "-%s", styles[bit]);
    }
    return name;
}

void escapings_name(GString *out, const Escapings *escapings, Span written) {
    g_auto(Arena) arena = {0};
    size_t start = out->len;
    for (size_t i = escapings->count; i-- > 0;) {
        Span text = unescape(&arena, escapings->kinds[i], written);
        if (text.ptr == written.ptr)
            continue;
        g_autoptr(GString) name = name_layer(escapings->kinds[i], text, written);
        if (out->len > start)
            g_string_append_c(name, '+');
        g_string_insert(out, (gssize)start, name->str);
        written = text;
    }
    if (out->len == start)
        g_string_append(out, "plain");
}
