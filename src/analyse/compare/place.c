#include "analyse/compare/place.h"

#include "analyse/compare/words.h"
#include "core/json/json.h"

enum {
    NAMING_WORDS = 3 // how far before a word its name may stand
};

Span place_where(const Place *place) {
    while (place->parent)
        place = place->parent;
    return place->key;
}

Span place_header(const Place *place) {
    while (place && place->kind != PLACE_NAME)
        place = place->parent;
    return place && place->in_head ? place->key : SPAN_ABSENT;
}

static bool has_name(const Place *place) {
    return (place->kind == PLACE_NAME || place->kind == PLACE_MEMBER ||
            place->kind == PLACE_DETAIL) &&
           place->key.ptr;
}

Span place_name(const Place *place) {
    while (place && !has_name(place))
        place = place->parent;
    return place ? place->key : SPAN_ABSENT;
}

static void append_steps(GString *out, const Place *place, bool general, bool as_rule) {
    if (!place->parent)
        return;
    append_steps(out, place->parent, general, as_rule);
    bool positioned = !general && place->position != ANY_POSITION;
    if (place->kind == PLACE_NAME && (place->in_head || !as_rule))
        span_append(out, place->key);
    else if (place->kind == PLACE_ENTRY ? positioned
                                        : place->kind != PLACE_DETAIL && has_name(place))
        json_pointer_append(out, place->key);
    else if (positioned &&
             (place->kind == PLACE_ITEM || (place->kind == PLACE_REPEAT && !place->in_head)))
        g_string_append_printf(out, "/%zu", place->position);
    else if (place->kind == PLACE_ITEM || place->kind == PLACE_ENTRY)
        g_string_append(out, "/*");
    else if (place->kind == PLACE_LINE && !as_rule)
        g_string_append_printf(out, "line %zu", place->position + 1);
    else if (place->kind == PLACE_OFFSET && !as_rule)
        g_string_append_printf(out, "offset %zu", place->position);
}

bool place_append_at(GString *out, const Place *place, bool general) {
    append_steps(out, place, general, false);
    return place->parent || span_ends_with(place->key, SPAN(".body"));
}

void place_append_pointer(GString *out, const Place *place, bool general) {
    append_steps(out, place, general, true);
}

static bool is_detail(const Place *place) {
    return place->kind == PLACE_KEY || place->kind == PLACE_DETAIL || place->kind == PLACE_WORD;
}

void place_append_detail(GString *out, const Place *place, unsigned width) {
    if (!is_detail(place))
        return;
    place_append_detail(out, place->parent, width);
    if (is_detail(place->parent))
        g_string_append_c(out, ' ');
    if (place->kind == PLACE_WORD)
        words_append_context(out, place->text, place->key, width);
    else
        span_append(out, place->kind == PLACE_KEY ? SPAN("key") : place->key);
}

static bool is_segment(const Place *word) {
    const char *before = word->key.ptr - 1;
    return word->key.ptr > word->text.ptr && *before == '/' &&
           !(before > word->text.ptr && before[-1] == '/');
}

bool place_is_named_id(const Place *place) {
    if (place->kind == PLACE_WORD)
        return is_segment(place) || name_is_id(words_name_before(place->text, place->key));
    return place->kind == PLACE_KEY || name_is_id(place_name(place));
}

static bool add_words_before(Meaning *meaning, const Place *word) {
    Span name = word->key;
    for (int i = 0; i < NAMING_WORDS && (name = words_name_before(word->text, name)).len; i++) {
        if (meaning_add(meaning, name))
            return true;
    }
    return false;
}

Meaning place_meaning(const Place *place, Span path) {
    Meaning meaning = {0};
    if (place->kind == PLACE_KEY || (place->kind == PLACE_WORD && is_segment(place)))
        meaning_add(&meaning, SPAN("id"));
    if (place->kind == PLACE_WORD && add_words_before(&meaning, place))
        return meaning;
    for (; place; place = place->parent) {
        if (has_name(place) && meaning_add(&meaning, place->key))
            return meaning;
    }
    meaning_add_path(&meaning, path);
    return meaning;
}
