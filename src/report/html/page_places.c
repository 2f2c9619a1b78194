#include "report/html/page_places.h"

#include "core/base/decimal.h"
#include "core/json/quote.h"

enum {
    FEWEST_LATEST = 32
};

// Its texts are in the buffer of the places, which may move.
typedef struct {
    ValuePlace place;
    size_t value_start;
    size_t at_start;
} KeptPlace;

struct PagePlaces {
    KeptPlace *kept;
    size_t count;
    GString *texts;
    GString *scratch;
    // Open addressing by the value's hash: the position of its latest place, from 1. There are
    // twice as many slots as there is room in `kept`.
    size_t *latest;
    size_t slot_count;
};

static void make_slots(PagePlaces *places, size_t slot_count) {
    g_free(places->latest);
    places->latest = g_new0(size_t, slot_count);
    places->kept = g_renew(KeptPlace, places->kept, slot_count / 2);
    places->slot_count = slot_count;
}

PagePlaces *page_places_new(void) {
    PagePlaces *places = g_new0(PagePlaces, 1);
    places->texts = g_string_new(NULL);
    places->scratch = g_string_new(NULL);
    make_slots(places, FEWEST_LATEST);
    return places;
}

void page_places_free(PagePlaces *places) {
    g_free(places->kept);
    g_free(places->latest);
    g_string_free(places->texts, TRUE);
    g_string_free(places->scratch, TRUE);
    g_free(places);
}

GString *page_places_scratch(const PagePlaces *places) {
    return places->scratch;
}

static size_t *latest_slot(const PagePlaces *places, uint64_t hash) {
    for (uint64_t at = hash;; at++) {
        size_t *slot = &places->latest[at & (places->slot_count - 1)];
        if (!*slot || places->kept[*slot - 1].place.hash == hash)
            return slot;
    }
}

static Span kept_text(const PagePlaces *places, size_t start, Span original) {
    return (Span){places->texts->str + start, original.len};
}

void page_places_add(PagePlaces *places, ValuePlace place, bool any_name) {
    if (places->count == places->slot_count / 2) {
        make_slots(places, 2 * places->slot_count);
        for (size_t i = 0; i < places->count; i++)
            *latest_slot(places, places->kept[i].place.hash) = i + 1;
    }
    size_t *slot = latest_slot(places, place.hash);
    KeptPlace *kept = &places->kept[*slot ? *slot - 1 : 0];
    bool is_same =
        *slot && kept->place.variable == place.variable && kept->place.start == place.start;
    if (is_same &&
        (any_name || span_equal(kept_text(places, kept->at_start, kept->place.at), place.at))) {
        kept->place.is_issued |= place.is_issued;
        return;
    }
    // The same bytes come again from the inside, and a place with a name is the better one.
    if (is_same && !kept->place.at.len)
        place.is_issued |= kept->place.is_issued;
    else
        *slot = ++places->count;
    places->kept[*slot - 1] =
        (KeptPlace){place, places->texts->len, places->texts->len + place.value.len};
    span_append(places->texts, place.value);
    span_append(places->texts, place.at);
}

bool page_places_are_empty(const PagePlaces *places) {
    return !places->count;
}

// A page may have a million of these, so their keys are copied as literals.
static void write_place(const PagePlaces *places, const JsonWriter *json, const KeptPlace *kept) {
    const ValuePlace *place = &kept->place;
    span_append(json->out, SPAN("{\"value\":"));
    json_quote_text(json->out, kept_text(places, kept->value_start, place->value), json->escaping);
    span_append(json->out, SPAN(",\"at\":"));
    json_quote_text(json->out, kept_text(places, kept->at_start, place->at), json->escaping);
    if (place->variable) {
        span_append(json->out, SPAN(",\"variable\":\0"));
        span_append(json->out, (Span){(const char *)&place->variable, sizeof place->variable});
    }
    if (place->is_issued)
        span_append(json->out, SPAN(",\"issued\":true"));
    if (place->end) {
        span_append(json->out, SPAN(",\"start\":"));
        decimal_append(json->out, place->start);
        span_append(json->out, SPAN(",\"end\":"));
        decimal_append(json->out, place->end);
    }
    g_string_append_c(json->out, '}');
}

void page_places_write(PagePlaces *places, JsonWriter *json, const char *key) {
    write_open(json, key, '[');
    for (size_t i = 0; i < places->count; i++) {
        if (i)
            g_string_append_c(json->out, ',');
        write_place(places, json, &places->kept[i]);
    }
    write_close(json, ']');
    places->count = 0;
    g_string_truncate(places->texts, 0);
    if (places->slot_count > FEWEST_LATEST)
        make_slots(places, FEWEST_LATEST);
    else
        memset(places->latest, 0, FEWEST_LATEST * sizeof *places->latest);
}
