#include "drive/player/write_value.h"

#include "core/json/json.h"
#include "decode/values/spelling_names.h"

static bool has_no_syntax(Span text, const char *syntax) {
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] < ' ' || byte_in(text.ptr[i], syntax))
            return false;
    }
    return true;
}

// Whether the text may stand as it is. A client that left it so is followed; but a secret that was
// changed since must not break out of its place.
static bool needs_no_escape(const Spot *spot, Span text) {
    static const char *const syntax[] = {[ESCAPING_PERCENT] = " %/?#;",
                                         [ESCAPING_FORM] = " %&#",
                                         [ESCAPING_JSON] = "\"\\",
                                         [ESCAPING_HTML] = "<&\""};
    for (size_t i = 0; i < spot->escapings.count; i++) {
        uint8_t kind = spot->escapings.kinds[i];
        if (kind >= G_N_ELEMENTS(syntax) || !has_no_syntax(text, syntax[kind]))
            return false;
    }
    return true;
}

WritingPlace writing_place(const Use *use) {
    Span spelling = use->record ? use->record->spelling : SPAN("plain");
    return (WritingPlace){use_spot(use), spelling,
                          .is_number = use->value ? use->value->kind == VALUE_NUMBER && !use->is_key
                                                  : span_starts_with(spelling, SPAN("json-number")),
                          .is_cookie = use->value && use->value->kind == VALUE_COOKIE,
                          .in_head = use->field->part != PART_BODY};
}

static Span escape_for(Arena *arena, const WritingPlace *place, Span text, bool is_original) {
    const Spot *spot = &place->spot;
    // A secret's zero does not show what kind of number it was, but its record does.
    if (recoding_is_numeric(recoding_named(place->spelling)))
        return spelling_write(arena, place->spelling, text);
    bool was_escaped = !place->is_number && !span_equal(place->spelling, SPAN("plain"));
    if (was_escaped && (is_original || !spot->escapings.count))
        return spelling_write(arena, place->spelling, text);
    if (place->is_number && !spot_recoding(spot) && !json_is_number(text)) {
        GString *string = g_string_new("\"");
        escape_append(string, ESCAPING_JSON, 0, text);
        text = arena_adopt(arena, g_string_append_c(string, '"'));
    }
    // Most servers read a cookie as it stands.
    if ((place->is_cookie && !was_escaped && has_no_syntax(text, ";")) ||
        (is_original && needs_no_escape(spot, text)))
        return arena_copy(arena, text);
    GString *out = g_string_new(NULL);
    escapings_write(out, &spot->escapings, text);
    return arena_adopt(arena, out);
}

Span write_value(Arena *arena, const WritingPlace *place, Span text, bool is_original) {
    text = escape_for(arena, place, text, is_original);
    // What a peer sent must not be able to end a line of the next head.
    bool breaks_head = place->in_head && span_until(text, 0, "\r\n") < text.len;
    return breaks_head ? spelling_write(arena, SPAN("percent"), text) : text;
}
