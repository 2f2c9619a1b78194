#include "sanitise/audit/random_places.h"

#include "core/base/words.h"
#include "decode/values/value_format.h"
#include "model/flow/meaning.h"
#include "sanitise/redact/clean.h"
#include "sanitise/redact/finder.h"
#include "sanitise/redact/formats.h"

#define SECRET_WORDS                                                                               \
    "key keys token tokens secret code codes auth session sig signature credential private seed "  \
    "access"
#define PUBLIC_WORDS                                                                               \
    "etag sha md hash digest checksum integrity rev revision version commit "                      \
    "ref public match boundary trace"

enum {
    LINES_NOTED = 1000
};

// What is known of one random value.
enum {
    STANDS_ALONE = 1, // somewhere it is the whole of a named value
    WAS_ISSUED = 2,
    WAS_SEEN = 4
};

struct RandomPlaces {
    Arena arena;
    Finder *finder;
    GPtrArray *list;
    GHashTable *by_key;
    GHashTable *values; // by hash, which spares keeping a copy of every id
    GString *key;
    uint64_t line;
    const Span *plain_body; // of that line, which need not be searched; or NULL
    uint64_t found;         // values so far
    CleanFields clean;
};

static void place_clear(void *data) {
    RandomPlace *place = data;
    g_array_unref(place->lines);
    g_array_unref(place->parts);
}

RandomPlaces *random_places_new(const Rules *rules) {
    RandomPlaces *places = g_new0(RandomPlaces, 1);
    places->finder = finder_new(rules);
    places->list = g_ptr_array_new_with_free_func(place_clear);
    places->by_key = span_table_new(NULL, NULL);
    places->values = g_hash_table_new(NULL, NULL);
    places->key = g_string_new(NULL);
    return places;
}

void random_places_free(RandomPlaces *places) {
    finder_free(places->finder);
    g_ptr_array_unref(places->list);
    g_hash_table_unref(places->by_key);
    g_hash_table_unref(places->values);
    g_string_free(places->key, TRUE);
    arena_clear(&places->arena);
    g_free(places);
}

static int likelihood_of(const CorpusPlace *place, const Value *value, Span found) {
    const Field *field = value->field;
    bool in_asset = field->part == PART_BODY && field->role != ROLE_REQUEST && !place->whole;
    return (name_has_word(place->name, SECRET_WORDS) ? 4 : 0) -
           (name_is_id(place->name) || name_has_word(place->name, PUBLIC_WORDS) ? 6 : 0) +
           (field->role == ROLE_REQUEST) - (in_asset ? 2 : 0) -
           (value_format_of(found) == VALUE_FORMAT_UUID);
}

static RandomPlace *place_for(RandomPlaces *places, const Value *value, Span found) {
    corpus_place_append_key(g_string_truncate(places->key, 0), value->field, value);
    Span key = span_of_buffer(places->key);
    RandomPlace *place = g_hash_table_lookup(places->by_key, &key);
    if (place)
        return place;
    place = arena_new(&places->arena, RandomPlace, 1);
    place->place = corpus_place_of(&places->arena, value->field, value, found);
    place->likelihood = likelihood_of(&place->place, value, found);
    place->lines = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    place->parts = g_array_new(FALSE, FALSE, sizeof(gpointer));
    g_hash_table_insert(places->by_key, &place->place.key, place);
    g_ptr_array_add(places->list, place);
    return place;
}

static void note_value(const Value *value, Span found, Format format G_GNUC_UNUSED, void *context) {
    RandomPlaces *places = context;
    places->found++;
    bool in_request = value->field->role == ROLE_REQUEST;
    bool alone = is_whole_value(value, found) &&
                 (value->name.len || (value->parent && value_is_container(value->parent)));
    gpointer hash = GSIZE_TO_POINTER(span_hash(found));
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(places->values, hash));
    known |= WAS_SEEN | (alone ? STANDS_ALONE : 0) | (known || in_request ? 0 : WAS_ISSUED);
    g_hash_table_insert(places->values, hash, GUINT_TO_POINTER(known));
    if (finder_keeps(places->finder, value))
        return;
    RandomPlace *place = place_for(places, value, found);
    if (place->place.last_line != places->line && place->lines->len < LINES_NOTED)
        g_array_append_val(place->lines, places->line);
    corpus_place_count_line(&place->place, places->line);
    place->has_own_value |= alone;
    // One rule must take every value here.
    place->place.whole &= is_whole_value(value, found);
    if (!place->has_own_value && !(known & STANDS_ALONE))
        g_array_append_val(place->parts, hash);
    if (in_request && known & WAS_ISSUED && !place->is_sent_back) {
        place->is_sent_back = true;
        place->likelihood += 2;
    }
}

// A handshake's nonce and its digest prove nothing of anyone.
static void observe_field(const Field *field, void *context) {
    RandomPlaces *places = context;
    if (field->bytes == places->plain_body || clean_has(&places->clean, field, 0) ||
        span_equal_nocase(field->name, SPAN("Sec-WebSocket-Key")) ||
        span_equal_nocase(field->name, SPAN("Sec-WebSocket-Accept")))
        return;
    uint64_t found = places->found;
    formats_search(field, 1U << FORMAT_RANDOM, note_value, places);
    if (places->found == found)
        clean_add(&places->clean, field, 0);
}

static bool holds_none(const Field *place, const Header *header, void *places) {
    return clean_has_header(&((const RandomPlaces *)places)->clean, place, header, 0);
}

void random_places_observe(RandomPlaces *places, Transaction *transaction, uint64_t line,
                           bool has_only_placeholders) {
    places->line = line;
    places->plain_body = has_only_placeholders ? &transaction->response->body : NULL;
    finder_enter(places->finder, transaction);
    fields_of_transaction_sparsely(transaction, holds_none, observe_field, places);
}

static bool only_repeats(const RandomPlaces *places, const RandomPlace *place) {
    for (guint i = 0; !place->has_own_value && i < place->parts->len; i++) {
        gpointer known =
            g_hash_table_lookup(places->values, g_array_index(place->parts, gpointer, i));
        if (!(GPOINTER_TO_UINT(known) & STANDS_ALONE))
            return false;
    }
    return !place->has_own_value;
}

static gint likeliest_first(gconstpointer a, gconstpointer b) {
    return (*(RandomPlace *const *)b)->likelihood - (*(RandomPlace *const *)a)->likelihood;
}

GPtrArray *random_places_list(const RandomPlaces *places) {
    GPtrArray *list = g_ptr_array_new();
    for (guint i = 0; i < places->list->len; i++) {
        if (!only_repeats(places, places->list->pdata[i]))
            g_ptr_array_add(list, places->list->pdata[i]);
    }
    g_ptr_array_sort(list, likeliest_first);
    return list;
}
