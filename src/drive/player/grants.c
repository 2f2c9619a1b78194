#include "drive/player/grants.h"

#include "analyse/compare/pairing.h"
#include "analyse/compare/words.h"
#include "core/message/placeholder.h"
#include "decode/values/randomness.h"
#include "drive/player/uses.h"
#include "model/endpoint/endpoint.h"

enum {
    LONGEST_PLAIN_WORD = 12
};

struct Wanted {
    Arena arena;
    GHashTable *values; // to the index
    uint64_t index;     // of the step being read
};

static void want(const Use *use, void *context) {
    Wanted *wanted = context;
    if (g_hash_table_contains(wanted->values, &use->text))
        return;
    Span *value = arena_new(&wanted->arena, Span, 1);
    *value = arena_copy(&wanted->arena, use->text);
    g_hash_table_insert(wanted->values, value, GSIZE_TO_POINTER(wanted->index));
}

Wanted *wanted_new(const Script *script) {
    Wanted *wanted = g_new0(Wanted, 1);
    wanted->values = span_table_new(NULL, NULL);
    for (size_t i = script->count; i-- > 1;) {
        wanted->index = script->steps[i].index;
        uses_of_request(script->steps[i].recorded, want, wanted);
    }
    return wanted;
}

void wanted_free(Wanted *wanted) {
    g_hash_table_unref(wanted->values);
    arena_clear(&wanted->arena);
    g_free(wanted);
}

struct Grants {
    const Wanted *wanted;
    Redactor *redactor;
    IdMap *values;
    GHashTable *cookies;       // the host's values, to how it wrote them
    GHashTable *short_cookies; // a name and a recorded value, to the host's
    Arena scratch;
    const Step *step;
    bool fell_short; // the answer lacks something that the recorded one has
};

Grants *grants_new(const Wanted *wanted, Redactor *redactor) {
    Grants *grants = g_new(Grants, 1);
    *grants = (Grants){.wanted = wanted,
                       .redactor = redactor,
                       .values = id_map_new(),
                       .cookies = span_table_new(g_free, g_free),
                       .short_cookies = span_table_new(g_free, g_free)};
    return grants;
}

void grants_free(Grants *grants) {
    id_map_free(grants->values);
    g_hash_table_unref(grants->cookies);
    g_hash_table_unref(grants->short_cookies);
    g_free(grants);
}

static bool is_wanted(const Grants *grants, Span recorded) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(grants->wanted->values, &recorded)) >
           grants->step->index;
}

static Meaning meaning_at(const Grants *grants, const Place *place, Span value) {
    return value.len < SHORT_VALUE
               ? place_meaning(place, endpoint_path(grants->step->recorded->request))
               : (Meaning){0};
}

static void offer(Grants *grants, const Place *place, Span recorded, Span own) {
    if (!is_wanted(grants, recorded))
        return;
    grants->fell_short |= !own.len;
    Meaning meaning = meaning_at(grants, place, recorded);
    IdEntry *entry = own.len ? id_map_enter(grants->values, recorded, &meaning) : NULL;
    if (!entry || entry->partner.ptr)
        return;
    id_map_set_partner(grants->values, entry, own);
    entry->index = grants->step->index;
    if (is_placeholder(recorded))
        redactor_add_secret(grants->redactor, own);
}

// A word of prose that a host has changed is no reason to change a request.
static bool may_be_issued(Span text, Span word) {
    bool is_code = word.len >= SHORT_VALUE && g_ascii_isupper(word.ptr[word.len - 1]);
    return has_digit(word) || is_code || word.len > LONGEST_PLAIN_WORD ||
           (word.ptr > text.ptr && byte_in(word.ptr[-1], "\"'=/>"));
}

static void offer_word(Grants *grants, Place place, Change change) {
    place.key = change.expected;
    if (may_be_issued(place.text, place.key) &&
        span_until(change.actual, 0, "<>\n") == change.actual.len)
        offer(grants, &place, words_unescape(&grants->scratch, change.expected),
              words_unescape(&grants->scratch, change.actual));
}

static void offer_words(Grants *grants, const Place *place, Span recorded, Span own) {
    Place word = place_in(place, PLACE_WORD, SPAN_ABSENT, 0);
    word.text = place->kind == PLACE_LINE ? place->text : recorded;
    g_autoptr(GArray) changes = words_changes(recorded, own);
    const char *widened_until[WIDENINGS] = {0};
    for (guint i = 0; i < changes->len; i++) {
        Change change = g_array_index(changes, Change, i);
        grants->fell_short |= !change.is_word;
        if (!change.expected.len)
            continue;
        offer_word(grants, word, change);
        for (unsigned level = 0; level < WIDENINGS; level++) {
            if (widened_until[level] && change.expected.ptr < widened_until[level])
                continue;
            Change wide = {words_widen(recorded, change.expected, level),
                           words_widen(own, change.actual, level), true};
            widened_until[level] = wide.expected.ptr + wide.expected.len;
            if (wide.expected.len > change.expected.len)
                offer_word(grants, word, wide);
        }
        change_narrow_to_placeholder(&change);
        change_drop_extension(&change);
        offer_word(grants, word, change);
    }
}

static Span *cookie_key(Span name, Span recorded) {
    g_autoptr(GString) key = g_string_new(NULL);
    span_append(key, name);
    span_append(g_string_append_c(key, '='), recorded);
    return span_dup(span_of_buffer(key));
}

static void offer_cookie(Grants *grants, Span name, Span recorded, const JsonNode *own) {
    g_hash_table_insert(grants->cookies, span_dup(own->text), span_dup(own->raw));
    if (own->text.len && own->text.len < SHORT_VALUE)
        g_hash_table_insert(grants->short_cookies, cookie_key(name, recorded), span_dup(own->text));
}

static void on_values(void *context, const Place *place, const JsonNode *recorded,
                      const JsonNode *own) {
    Grants *grants = context;
    bool is_cookie = place->kind == PLACE_DETAIL;
    if (recorded->kind < JSON_KIND_NUMBER || (is_cookie && place->parent->kind == PLACE_DETAIL) ||
        (place->in_head && header_is_protocol(place_header(place))))
        return;
    offer(grants, place, recorded->text, own->text);
    if (is_cookie && is_wanted(grants, recorded->text))
        offer_cookie(grants, place->key, recorded->text, own);
    if (recorded->kind == JSON_KIND_STRING && !is_placeholder(recorded->text) &&
        !span_equal(recorded->text, own->text))
        offer_words(grants, place, recorded->text, own->text);
}

static void on_mismatch(void *context, const Place *place, Mismatch mismatch,
                        const JsonNode *recorded, const JsonNode *own) {
    Grants *grants = context;
    bool are_values = mismatch == MISMATCH_TYPE && !tree_is_container(recorded) &&
                      !tree_is_container(own) && own->kind >= JSON_KIND_NUMBER;
    // An id that has become a string is a difference, and still the id.
    if (are_values)
        on_values(grants, place, recorded, own);
    else
        grants->fell_short |= recorded && mismatch != MISMATCH_ORDER;
}

static Standing on_standing(void *context, const Place *place, Span *text) {
    Grants *grants = context;
    if (id_map_mentions(grants->values, *text)) {
        Meaning meaning = meaning_at(grants, place, *text);
        const IdEntry *entry = id_map_find(grants->values, *text, &meaning);
        if (entry && entry->partner.ptr &&
            (text->len >= SHORT_VALUE || entry->meaning.is_id == meaning.is_id)) {
            *text = entry->partner;
            return STANDING_KNOWN;
        }
    }
    return STANDING_PLAIN;
}

static void note_withheld(const Use *use, void *context) {
    Grants *grants = context;
    if (!has_digit(use->text) || !is_wanted(grants, use->text))
        return;
    Meaning meaning = use_meaning(use, grants->step->recorded->request);
    if (!id_map_find(grants->values, use->text, &meaning))
        id_map_enter(grants->values, use->text, &meaning)->index = grants->step->index;
}

void grants_learn(Grants *grants, const Step *step, const Transaction *answer) {
    static const PairingVisitor visitor = {
        .values = on_values, .mismatch = on_mismatch, .standing = on_standing};
    if (!step->recorded->response)
        return;
    grants->step = step;
    grants->fell_short = !answer || !answer->response;
    if (!grants->fell_short)
        pairing_answers(&(Pairing){.visitor = &visitor,
                                   .context = grants,
                                   .arena = &grants->scratch,
                                   .insertions = INSERTIONS_AMONG_RECORDS,
                                   .keys_may_be_fresh = true},
                        step->recorded, answer);
    if (grants->fell_short)
        uses_of_response(step->recorded, note_withheld, grants);
    arena_clear(&grants->scratch);
}

const IdMap *grants_values(const Grants *grants) {
    return grants->values;
}

Span grants_short_cookie(const Grants *grants, Span name, Span recorded) {
    g_autofree Span *key = cookie_key(name, recorded);
    const Span *own = g_hash_table_lookup(grants->short_cookies, key);
    return own ? *own : SPAN_ABSENT;
}

Span grants_cookie_spelling(const Grants *grants, Span value) {
    const Span *raw = g_hash_table_lookup(grants->cookies, &value);
    return raw ? *raw : SPAN_ABSENT;
}
