// Ids may differ between the sides, but must map one to one.
#include "analyse/compare/judge.h"

typedef struct {
    const Place *place;
    Span expected;
    Span actual;
    Meaning meaning;
} IdPair;

static IdPair id_pair(const Judge *judge, const Place *place, Span expected, Span actual) {
    return (IdPair){place, expected, actual, place_meaning(place, judge->path)};
}

static const IdEntry *find(const Judge *judge, const IdMap *map, const Place *place, Span value) {
    if (!id_map_mentions(map, value))
        return NULL;
    Meaning meaning = value.len < SHORT_VALUE ? place_meaning(place, judge->path) : (Meaning){0};
    return id_map_find(map, value, &meaning);
}

const IdEntry *judge_known_id(Judge *judge, const Place *place, Span expected) {
    const IdEntry *entry = find(judge, judge->forward, place, expected);
    bool is_alike = entry && (expected.len >= SHORT_VALUE || place_is_named_id(place) ||
                              place->kind == PLACE_WORD || !entry->meaning.is_id ||
                              find(judge, judge->returned, place, expected));
    return is_alike ? entry : NULL;
}

bool judge_is_id(const Judge *judge, const Place *place, Span expected) {
    return expected.len &&
           (place_is_named_id(place) || find(judge, judge->returned, place, expected));
}

// A short constant whose name merely shares a word, as itemTypeId does with item, binds nothing.
static const IdEntry *rival(const IdMap *map, Span value, Span partner, const Meaning *meaning) {
    const IdEntry *entry = id_map_find(map, value, meaning);
    bool binds = entry && (value.len >= SHORT_VALUE || meaning_equal(&entry->meaning, meaning) ||
                           (entry->marked && entry->meaning.is_id == meaning->is_id));
    return binds && !span_equal(entry->partner, partner) ? entry : NULL;
}

static Span describe_rival(Judge *judge, const IdPair *pair) {
    const IdEntry *entry = rival(judge->forward, pair->expected, pair->actual, &pair->meaning);
    if (entry && secrecy_holds(&judge->expected, pair->place, pair->expected))
        return SPAN("this host gave another secret for it earlier");
    if (entry)
        return arena_printf(judge->texts, "this host called it %.*s earlier",
                            (int)entry->partner.len, entry->partner.ptr);
    return rival(judge->backward, pair->actual, pair->expected, &pair->meaning)
               ? SPAN("this host gave the same value for something else earlier")
               : SPAN_ABSENT;
}

static void enter(IdMap *map, Span value, Span partner, const Meaning *meaning, bool marked) {
    IdEntry *entry = id_map_enter(map, value, meaning);
    if (!entry->partner.ptr)
        id_map_set_partner(map, entry, partner);
    entry->marked |= marked;
}

// Returns what speaks against the pair, or absent once it is bound.
static Span bind_ids(Judge *judge, const IdPair *pair, bool is_volatile) {
    Span objection = describe_rival(judge, pair);
    if (objection.ptr)
        return objection;
    judge->has_renamed |= !span_equal(pair->expected, pair->actual);
    enter(judge->forward, pair->expected, pair->actual, &pair->meaning, is_volatile);
    enter(judge->backward, pair->actual, pair->expected, &pair->meaning, is_volatile);
    return SPAN_ABSENT;
}

static Ruling judge_objection(Judge *judge, const Place *place, Span objection) {
    if (objection.ptr && judge->learning)
        judge_learn(judge, place, TREAT_ANY_ID, true);
    if (!objection.ptr || judge->learning)
        return (Ruling){0};
    unsigned treatment = noise_treatment(judge->court->noise, place, TREAT_ANY_ID);
    bool matters = (treatment & (TREAT_VOLATILE | TREAT_ANY_ID | TREAT_IGNORED)) == TREAT_VOLATILE;
    return matters ? differs("id", objection) : (Ruling){0};
}

Ruling judge_sameness(Judge *judge, const Place *place, Span value) {
    if (!place_is_named_id(place) || !value.len)
        return (Ruling){0};
    IdPair pair = id_pair(judge, place, value, value);
    return judge_objection(judge, place, bind_ids(judge, &pair, false));
}

Ruling judge_same_word(Judge *judge, const Place *place, Span word) {
    if (!judge_is_id(judge, place, word))
        return (Ruling){0};
    IdPair pair = id_pair(judge, place, word, word);
    return judge_objection(judge, place, describe_rival(judge, &pair));
}

// Whether an earlier id of this name was renumbered too, and the two have kept their order.
static bool continues_counter(Judge *judge, const IdPair *pair) {
    uint64_t numbers[2];
    if (!pair->meaning.is_id || !span_to_uint64(pair->expected, &numbers[0]) ||
        !span_to_uint64(pair->actual, &numbers[1]))
        return false;
    uint32_t name = 0;
    for (size_t i = 0; i < pair->meaning.count; i++)
        name += pair->meaning.words[i];
    const uint64_t *first = g_hash_table_lookup(judge->counters, GUINT_TO_POINTER(name));
    if (!first)
        g_hash_table_insert(judge->counters, GUINT_TO_POINTER(name),
                            g_memdup2(numbers, sizeof numbers));
    return first && (numbers[0] > first[0]) == (numbers[1] > first[1]);
}

Ruling judge_steady(Judge *judge, const Place *place, Span expected, Span actual) {
    if (!judge_is_id(judge, place, expected) || !actual.len)
        return differs("value", SPAN_ABSENT);
    IdPair pair = id_pair(judge, place, expected, actual);
    Span objection = bind_ids(judge, &pair, false);
    if (objection.ptr)
        return differs("id", objection);
    return continues_counter(judge, &pair) ? forgiven("renumbered") : differs("value", SPAN_ABSENT);
}

Span judge_bind_volatile(Judge *judge, const Place *place, Span expected, Span actual) {
    IdPair pair = id_pair(judge, place, expected, actual);
    return actual.len ? bind_ids(judge, &pair, true) : SPAN("an id is never empty");
}
