// Names how a value was escaped, exactly enough to write the same bytes again, and without
// telling which characters it holds.
#include "decode/values/layer.h"
#include "decode/values/spelling_names.h"

enum {
    REORDERED_KINDS = ESCAPING_HTML + 1
};

static unsigned styles_of(Escaping escaping) {
    const unsigned shared = STYLE_SLASH | STYLE_MARKS | STYLE_WEB | STYLE_ALL;
    switch (escaping) {
    case ESCAPING_PERCENT:
    case ESCAPING_FORM:
        return shared | STYLE_CASE | STYLE_BARE;
    case ESCAPING_JSON:
        return shared | STYLE_CASE | STYLE_ASCII | STYLE_BARE | STYLE_NUMERIC;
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

// Returns false if no style gives `written`; the name then ends in "-mixed".
static bool append_layer_name(GString *out, Escaping escaping, Span text, Span written) {
    if (escaping == ESCAPING_FORM && span_find_byte(written, '+') == SPAN_NOT_FOUND)
        escaping = ESCAPING_PERCENT;
    g_string_append_printf(out, "%s%s", out->len ? "+" : "", escaping_name(escaping));
    unsigned style = 0;
    if (!find_style(escaping, text, written, &style)) {
        g_string_append(out, "-mixed");
        return false;
    }
    for (unsigned bit = 0; style >> bit; bit++) {
        if (style & 1U << bit)
            g_string_append_printf(out, "-%s", escaping_style_name(bit));
    }
    return true;
}

// Names the layers that changed any byte, and gives the text under them all.
static bool name_layers(GString *name, Arena *arena, const Escapings *escapings, Span written,
                        Span *text) {
    Span texts[MAX_LAYERS + 1];
    texts[escapings->count] = written;
    for (size_t i = escapings->count; i-- > 0;)
        texts[i] = unescape(arena, escapings->kinds[i], texts[i + 1]);
    bool exact = true;
    for (size_t i = 0; i < escapings->count; i++) {
        if (texts[i].ptr != texts[i + 1].ptr)
            exact &= append_layer_name(name, escapings->kinds[i], texts[i], texts[i + 1]);
    }
    *text = texts[0];
    return exact;
}

// An echo can be read through its layers in more than one order, of which one is the writer's.
static GString *name_in_another_order(Span text, Span written) {
    for (unsigned order = 0; order < REORDERED_KINDS * REORDERED_KINDS * REORDERED_KINDS; order++) {
        Escapings escapings = {3,
                               {(uint8_t)(order % REORDERED_KINDS),
                                (uint8_t)(order / REORDERED_KINDS % REORDERED_KINDS),
                                (uint8_t)(order / REORDERED_KINDS / REORDERED_KINDS)}};
        g_auto(Arena) arena = {0};
        Span read = written;
        for (size_t i = escapings.count; i-- > 0;)
            read = unescape(&arena, escapings.kinds[i], read);
        g_autoptr(GString) name = g_string_new(NULL);
        if (span_equal(read, text) && name_layers(name, &arena, &escapings, written, &read))
            return g_steal_pointer(&name);
    }
    return NULL;
}

// Recoded layers stand only on one another.
static Span name_recodings(Arena *arena, const Escapings *escapings) {
    GString *name = g_string_new(NULL);
    for (size_t i = 0; i < escapings->count; i++)
        g_string_append_printf(name, "%s%s", i ? "+" : "",
                               recoding_name(recoding_of_escaping(escapings->kinds[i])));
    return arena_adopt(arena, name);
}

Span escapings_name(Arena *arena, const Escapings *escapings, Span written) {
    if (escapings->count && recoding_of_escaping(escapings->kinds[0]))
        return name_recodings(arena, escapings);
    Escape escape;
    size_t unchanged = 0;
    while (unchanged < escapings->count &&
           !escape_find(escapings->kinds[unchanged], written, 0, &escape))
        unchanged++;
    if (unchanged == escapings->count)
        return SPAN("plain");
    g_auto(Arena) scratch = {0};
    g_autoptr(GString) name = g_string_new(NULL);
    Span text;
    bool exact = name_layers(name, &scratch, escapings, written, &text);
    bool layered = strchr(name->str, '+') != NULL;
    g_autoptr(GString) other = !exact && layered ? name_in_another_order(text, written) : NULL;
    return name->len ? arena_copy(arena, span_of_buffer(other ? other : name)) : SPAN("plain");
}
