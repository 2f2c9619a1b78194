#include "model/operation/known_values.h"

#include "core/base/words.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"
#include "model/flow/seen_answers.h"
#include "model/flow/value_keys.h"

enum {
    GENERATION_SIZE = 1 << 19,
    LONGEST_SEGMENT = 1024,
    DEEPEST_CHOSEN_NAME = 4,
    KIND_COUNT = KNOWN_NEW_USER + 1
};

// When `recent` is full it becomes `older`, so what is seen again and again is never forgotten.
struct KnownValues {
    HashMap recent;
    HashMap older;
    uint64_t generation;
    const HashFilter *asked; // NULL if anything may be
    SeenHashes learnt;
    SeenFields headers;

    // Of the request in hand:
    bool creates;
    uint64_t template_hash;
};

KnownValues *known_values_new(void) {
    return g_new0(KnownValues, 1);
}

void known_values_free(KnownValues *known) {
    hash_map_clear(&known->recent);
    hash_map_clear(&known->older);
    g_free(known);
}

void known_values_expect(KnownValues *known, const HashFilter *asked) {
    known->asked = asked;
}

static void add(KnownValues *known, KnownAs kind, uint64_t key) {
    if (!known->asked && known->recent.count == GENERATION_SIZE) {
        hash_map_clear(&known->older);
        known->older = known->recent;
        known->generation++;
        known->recent = (HashMap){0};
    }
    hash_map_add(&known->recent, key * KIND_COUNT + kind);
}

static bool has(const KnownValues *known, KnownAs kind, uint64_t key) {
    uint64_t wanted = key * KIND_COUNT + kind;
    return hash_map_has(&known->recent, wanted) || hash_map_has(&known->older, wanted);
}

static void add_all(KnownValues *known, KnownAs kind, const ValueKeys *keys) {
    for (size_t i = 0; i < keys->count; i++)
        add(known, kind, keys->keys[i]);
}

bool known_values_has(const KnownValues *known, KnownAs kind, Span text, const Meaning *meaning) {
    ValueKeys keys = {{span_hash(text)}, !meaning};
    if (meaning)
        value_keys_add_named(&keys, keys.keys[0], *meaning);
    for (size_t i = 0; i < keys.count; i++) {
        if (has(known, kind, keys.keys[i]))
            return true;
    }
    return false;
}

// A word is a parameter only below another. If the client knew it already it is likely a route,
// unless other ids have stood in its place.
bool known_values_issued(KnownValues *known, Span segment, const SegmentContext *context) {
    if (text_is_version(segment))
        return false;
    bool is_word = !text_could_be_id(segment);
    ValueKeys keys = value_keys_of_sent(segment, span_hash(segment), context->meaning);
    for (size_t i = 0; i < keys.count; i++) {
        uint64_t key = keys.keys[i];
        if (!has(known, KNOWN_ISSUED_ID, key) &&
            !(context->in_collection && has(known, KNOWN_ISSUED_NAME, key)))
            add(known, KNOWN_IN_PATH, key);
        else if (!is_word ||
                 (!context->is_first && (context->takes_ids || !has(known, KNOWN_IN_PATH, key))))
            return true;
    }
    return false;
}

// What is an id at first sight need not be remembered, and that is most of what answers hold.
static bool is_worth_keeping(const Candidate *candidate) {
    const Value *value = candidate->use->value;
    bool is_number = value && value->kind == VALUE_NUMBER && !candidate->use->is_key;
    return !is_number && candidate->text.len <= LONGEST_SEGMENT &&
           !segment_looks_like_id(candidate->text);
}

static bool is_within(const Value *value, unsigned depth) {
    while (value && depth--)
        value = value->parent;
    return !value;
}

static bool names_a_user(const Value *value) {
    return value_is_user_name(value) || (value && span_equal_nocase(value->name, SPAN("login")));
}

static void add_issued(const Candidate *issued, void *context) {
    KnownValues *known = context;
    const Value *value = issued->use->value;
    Span text = issued->text;
    uint64_t hash = issued->hash;
    if ((known->asked && !hash_filter_may_hold(known->asked, hash)) || !is_worth_keeping(issued))
        return;
    bool could_be_id = text_could_be_id(text);
    // The words of a URL are its server's routes, not state.
    if (value && value->kind == VALUE_SEGMENT && !could_be_id)
        return;
    if (names_a_user(value))
        add(known, KNOWN_USER, hash);
    bool called_id = candidate_is_named_id(issued);
    bool identifies = called_id || could_be_id || value_is_user_name(value);
    ValueKeys keys = {{hash}, text_stands_alone(text, called_id)};
    if (!keys.count) {
        Meaning meaning = candidate_meaning(issued);
        value_keys_add_named(&keys, hash, meaning);
        if (!identifies && (meaning.count == 1 || value_is_called_name(value)))
            add_all(known, KNOWN_ISSUED_NAME, &keys);
    }
    if (identifies)
        add_all(known, KNOWN_ISSUED_ID, &keys);
}

static bool may_be_issued(Span text, unsigned reasons G_GNUC_UNUSED, void *known G_GNUC_UNUSED) {
    return !segment_looks_like_id(text);
}

bool meaning_is_of_users(const Meaning *meaning) {
    Meaning users = meaning_of_users();
    return meaning_likeness(meaning, &users) > 0;
}

void known_values_add_chosen(KnownValues *known, Span name, const Meaning *meaning) {
    ValueKeys keys = {{span_hash(name)}, 1};
    value_keys_add_named(&keys, keys.keys[0], *meaning);
    add_all(known, KNOWN_CHOSEN, &keys);
    if (meaning_is_of_users(meaning)) {
        add(known, KNOWN_USER, keys.keys[0]);
        add(known, KNOWN_NEW_USER, keys.keys[0]);
    }
}

static void add_sent(const Candidate *sent, void *context) {
    KnownValues *known = context;
    const Value *value = sent->use->value;
    if (!value || sent->use->is_key || !is_worth_keeping(sent) ||
        !is_within(value, DEEPEST_CHOSEN_NAME))
        return;
    if (names_a_user(value)) {
        add(known, KNOWN_USER, sent->hash);
        if (known->creates)
            add(known, KNOWN_NEW_USER, sent->hash);
    } else if (name_ends_with_word(value->name, "name slug handle id")) {
        Meaning meaning = candidate_meaning(sent);
        known_values_add_chosen(known, sent->text, &meaning);
    }
}

static void search_field(const Field *field, void *context) {
    CandidateSearch *search = context;
    KnownValues *known = search->context;
    if (field->part != PART_BODY && !(field->role == ROLE_RESPONSE && field->name.ptr))
        return;
    const RoutedTransaction *routed = search->routed;
    uint64_t stamp = known->headers.stamp = known->template_hash + known->generation;
    uint64_t key =
        field->part == PART_BODY ? answer_body_key(routed->transaction, field, stamp) : 0;
    if (!seen_hashes_has(&known->learnt, key))
        listed_candidates_of_field(field, search);
    seen_hashes_add(&known->learnt, key);
}

void known_values_learn(KnownValues *known, const RoutedTransaction *routed) {
    Transaction *transaction = routed->transaction;
    Span path = routed->template;
    Message *response = transaction->response;
    if (!response || response->status >= 400)
        return;
    known->template_hash = span_hash(path);
    known->creates = response->status == 201 || span_ends_with(path, SPAN("s")) ||
                     span_ends_with(path, SPAN("s/"));
    Field sent = field_of_body(transaction->request, ROLE_REQUEST, 0);
    if (sent.bytes->len)
        search_field(&sent, &(CandidateSearch){routed, false, add_sent, .context = known});
    fields_of_message(response, ROLE_RESPONSE, search_field,
                      &(CandidateSearch){routed, false, add_issued, known, LISTED_AS_SENT,
                                         may_be_issued, &known->headers});
}
