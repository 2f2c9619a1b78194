#include "model/flow/origins.h"

#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"
#include "model/flow/seen_answers.h"
#include "model/flow/value_keys.h"

enum {
    FEW_SENT = 1 << 18 // distinct values of requests
};

#define CLIENTS_OWN UINT64_MAX

// What is known of one of a value's keys, once an answer has issued it.
typedef struct {
    const void *place;
    const void *cookie; // where that same answer also set it as a cookie; or NULL
    uint64_t index;     // of that answer
    uint64_t arrival;   // that answer's first event
    uint8_t rank;       // of `place`, among those in that answer
    bool was_sent_back;
} ValueHistory;

struct Origins {
    OriginHooks hooks;
    // A filter's false answer costs an entry that nothing asks for, so results do not depend on it.
    // That of the answers costs a walk of each, and only saves entries in `unasked`. So it is begun
    // when the requests have held many values, and is used from that transaction on.
    HashFilter *sent;
    HashFilter *given;   // NULL until then
    uint64_t unfiltered; // transactions before then, less those that have been added
    HashMap histories;   // by key
    HashMap sent_back;   // see origins_sent_back
    // The keys that a request had before any answer: CLIENTS_OWN, or the index of the latest such
    // request while all of them have failed.
    HashMap unasked;
    SeenHashes unused; // that hold no value of any request
    SeenFields previewed;
    SeenFields settled; // whose values are the client's own, or in no request
    uint64_t hits;      // how many values of answers may be one
    Arena arena;
    GString *template; // scratch
    // Event numbers can be compared from this index on.
    uint64_t comparable_from;
    uint64_t last_capture;
    uint64_t last_event;
};

Origins *origins_new(OriginHooks hooks) {
    Origins *origins = g_new0(Origins, 1);
    origins->hooks = hooks;
    origins->sent = hash_filter_new();
    origins->template = g_string_new(NULL);
    return origins;
}

void origins_free(Origins *origins) {
    g_free(origins->sent);
    g_free(origins->given);
    hash_map_clear(&origins->unasked);
    hash_map_clear(&origins->histories);
    hash_map_clear(&origins->sent_back);
    g_string_free(origins->template, TRUE);
    arena_clear(&origins->arena);
    g_free(origins);
}

static ValueHistory *find_history(const Origins *origins, uint64_t key) {
    return hash_map_pointer(&origins->histories, key);
}

// Unrelated files share their Last-Modified by chance.
static void search_field(const Field *field, void *search) {
    bool is_state = field->name.ptr ? !header_is_routine(field->name) &&
                                          !span_equal_nocase(field->name, SPAN("Last-Modified"))
                                    : field->part == PART_PATH || field->part == PART_QUERY ||
                                          field->part == PART_BODY;
    if (is_state)
        listed_candidates_of_field(field, search);
}

static void search_sent_field(const Field *field, void *search) {
    if (field->role == ROLE_REQUEST)
        search_field(field, search);
}

static void search_given_field(const Field *field, void *search) {
    if (field->role == ROLE_RESPONSE)
        search_field(field, search);
}

static void preview_candidate(const Candidate *candidate, void *context) {
    uint64_t hash = candidate->hash;
    Origins *origins = context;
    bool is_sent = candidate->use->field->role == ROLE_REQUEST;
    hash_filter_add(is_sent ? origins->sent : origins->given, hash);
}

// The template is not known yet, so any segment may turn out to be a parameter.
static bool preview_segment(Span segment, void *context) {
    g_auto(Arena) arena = {0};
    PathParameter parameter = {.value = unescape(&arena, ESCAPING_PERCENT, segment)};
    candidates_of_parameter(&(Field){ROLE_REQUEST, .part = PART_PATH}, &parameter, context);
    return false;
}

static void preview_parameter(G_GNUC_UNUSED Span name, Span value, void *context) {
    preview_segment(value, context);
}

void origins_preview_sent(Origins *origins, Transaction *transaction) {
    CandidateSearch search = {&(RoutedTransaction){.transaction = transaction}, true,
                              preview_candidate, .context = origins, .seen = &origins->previewed};
    endpoint_append_template(
        g_string_truncate(origins->template, 0), transaction->request,
        &(TemplateHooks){preview_segment, preview_parameter, &search, .answers_alike = true});
    fields_of_message(transaction->request, ROLE_REQUEST, search_field, &search);
    fields_of_stream(transaction, search_sent_field, &search);
}

void origins_preview_given(Origins *origins, Transaction *transaction, Span answer_list) {
    if (origins->sent->count <= FEW_SENT) {
        origins->unfiltered++;
        return;
    }
    origins->given = origins->given ?: hash_filter_new();
    CandidateSearch search = {&(RoutedTransaction){transaction, .answer_list = answer_list}, true,
                              preview_candidate, .context = origins};
    fields_of_message(transaction->response, ROLE_RESPONSE, search_field, &search);
    fields_of_stream(transaction, search_given_field, &search);
}

void origins_preview(Origins *origins, Transaction *transaction) {
    origins_preview_sent(origins, transaction);
    origins_preview_given(origins, transaction, SPAN_ABSENT);
}

const HashFilter *origins_sent(const Origins *origins) {
    return origins->sent;
}

static bool is_in_cookie(const Candidate *candidate) {
    const Value *place = candidate_place(candidate);
    return place && place->kind == VALUE_COOKIE && candidate->use->field->name.ptr;
}

// Returns whether the value is now the client's own, which no answer can change.
static bool add_sent(Origins *origins, const Candidate *sent, uint64_t hash) {
    const Transaction *transaction = sent->routed->transaction;
    ValueKeys keys = value_keys_of_sent(sent->text, hash, candidate_meaning(sent));
    for (size_t i = 0; i < keys.count; i++) {
        ValueHistory *history = find_history(origins, keys.keys[i]);
        if (!history)
            continue;
        if (history->index >= origins->comparable_from &&
            history->arrival > sent->use->field->message->last_event)
            return false;
        if (!history->was_sent_back) {
            hash_map_add(&origins->sent_back, short_hash(hash));
            hash_map_add(&origins->sent_back, short_hash(keys.keys[i]));
        }
        history->was_sent_back = true;
        const void *cookie = is_in_cookie(sent) ? history->cookie : NULL;
        origins->hooks.sent_back(sent, cookie ?: history->place, history->index,
                                 origins->hooks.context);
        return false;
    }
    bool failed = transaction_is_error(transaction);
    for (size_t i = 0; i < keys.count; i++) {
        uint64_t *latest = hash_map_at(&origins->unasked, keys.keys[i]);
        *latest = failed && *latest != CLIENTS_OWN ? sent->routed->index : CLIENTS_OWN;
    }
    return !failed;
}

// Of several places in one answer, a client would read the one that ranks highest.
static uint8_t rank_of(const Candidate *given) {
    if (is_in_cookie(given))
        return 2;
    if (candidate_is_partial(given))
        return given->use->value ? 3 : 1;
    return candidate_is_named_id(given) ? 5 : 4;
}

static bool is_echo(const Origins *origins, uint64_t key, uint64_t index) {
    uint64_t sent = hash_map_get(&origins->unasked, key);
    return sent == CLIENTS_OWN || (sent == index && hash_map_has(&origins->unasked, key));
}

static void issue(Origins *origins, uint64_t key, const Candidate *given) {
    const OriginHooks *hooks = &origins->hooks;
    ValueHistory *history = find_history(origins, key);
    if (history ? history->index != given->routed->index
                : is_echo(origins, key, given->routed->index))
        return;
    if (!history) {
        history = arena_new(&origins->arena, ValueHistory, 1);
        *hash_map_at(&origins->histories, key) = (uintptr_t)history;
    }
    history->index = given->routed->index;
    history->arrival = given->use->field->message->first_event;
    if (!history->cookie && is_in_cookie(given))
        history->cookie = hooks->place_of(given, hooks->context);
    uint8_t rank = rank_of(given);
    if (rank > history->rank) {
        history->rank = rank;
        history->place = hooks->place_of(given, hooks->context);
    }
}

static void add_given(Origins *origins, const Candidate *given, uint64_t hash) {
    origins->hits++;
    if (origins->given)
        hash_filter_add(origins->given, hash);
    // The words of a URL are its server's routes, not state.
    bool in_url = given->use->value && given->use->value->kind == VALUE_SEGMENT;
    if (in_url && !segment_looks_like_id(given->text) && !text_could_be_id(given->text))
        return;
    ValueKeys keys = {{hash},
                      text_stands_alone(given->text, true) &&
                          text_stands_alone(given->text, candidate_is_named_id(given))};
    if (!keys.count)
        value_keys_add_named(&keys, hash, candidate_meaning(given));
    for (size_t i = 0; i < keys.count; i++)
        issue(origins, keys.keys[i], given);
}

static void add_candidate(const Candidate *candidate, void *context) {
    const Use *use = candidate->use;
    // A record comes by itself first, and then again with its value.
    if (use->is_placeholder && !use->value)
        return;
    uint64_t hash = candidate->hash;
    Origins *origins = context;
    if (use->field->role == ROLE_REQUEST) {
        bool may_be_given =
            origins->unfiltered || !origins->given || hash_filter_may_hold(origins->given, hash);
        origins->settled.is_needed_again |= !(may_be_given && add_sent(origins, candidate, hash));
    } else if (use->field->role == ROLE_RESPONSE && hash_filter_may_hold(origins->sent, hash)) {
        origins->settled.is_needed_again = true;
        add_given(origins, candidate, hash);
    }
}

static void search_answer_field(const Field *field, void *context) {
    CandidateSearch *search = context;
    Origins *origins = search->context;
    const RoutedTransaction *routed = search->routed;
    uint64_t key = routed->answer_list.ptr ? 0 : answer_key(routed->transaction, field, 0);
    uint64_t hits = origins->hits;
    if (!seen_hashes_has(&origins->unused, key))
        search_field(field, search);
    if (origins->hits == hits)
        seen_hashes_add(&origins->unused, key);
}

void origins_add(Origins *origins, const RoutedTransaction *routed) {
    Transaction *transaction = routed->transaction;
    uint64_t capture = span_hash(transaction->capture);
    if (capture != origins->last_capture ||
        transaction->request->first_event <= origins->last_event)
        origins->comparable_from = routed->index;
    origins->last_capture = capture;
    origins->last_event = transaction->request->first_event;
    CandidateSearch search = {routed,
                              true,
                              add_candidate,
                              .context = origins,
                              .reasons = LISTED_AS_SENT,
                              .seen = &origins->settled};
    origins->settled.stamp = span_hash(routed->template);
    fields_of_message(transaction->request, ROLE_REQUEST, search_field, &search);
    fields_of_message(transaction->response, ROLE_RESPONSE, search_answer_field, &search);
    fields_of_stream(transaction, search_field, &search);
    origins->unfiltered -= origins->unfiltered > 0;
}

bool origins_issued(const Origins *origins, Span placeholder) {
    return find_history(origins, span_hash(placeholder)) != NULL;
}

const HashMap *origins_sent_back(const Origins *origins) {
    return &origins->sent_back;
}

static bool is_where_issued(const ValueHistory *history, const Candidate *given) {
    return history->index == given->routed->index &&
           (history->rank == rank_of(given) || is_in_cookie(given));
}

bool origins_may_be_sent_back(const Origins *origins, const Candidate *candidate) {
    return (!candidate->reasons || candidate->reasons & LISTED_AS_SENT) &&
           hash_map_has(&origins->sent_back, short_hash(candidate->hash));
}

VariableMatch origins_match(const Origins *origins, const Candidate *candidate) {
    uint64_t hash = candidate->hash;
    VariableMatch match = {0};
    if (!origins_may_be_sent_back(origins, candidate))
        return match;
    bool is_sent = candidate->use->field->role == ROLE_REQUEST;
    Meaning meaning = candidate_meaning(candidate);
    ValueKeys keys = value_keys_of_sent(candidate->text, hash, meaning);
    size_t last_word = keys.keys[0] == hash;
    for (size_t i = 0; i < keys.count; i++) {
        const ValueHistory *history = find_history(origins, keys.keys[i]);
        if (!history || !history->was_sent_back)
            continue;
        if (is_sent ? history->index <= candidate->routed->index
                    : is_where_issued(history, candidate))
            return (VariableMatch){keys.keys[i], !is_sent};
        // An answer's "item": 3 or "parentItemId": 3 shows item 3 again. Its "totalItems": 3 or
        // "itemTypeId": 3 does not.
        bool shows_again = i == last_word && (meaning.count <= 1 || meaning.is_id);
        if (!match.key && (keys.keys[i] == hash || shows_again))
            match.key = keys.keys[i];
    }
    return match;
}

uint64_t origins_variable(const Origins *origins, uint64_t key, Span text) {
    const ValueHistory *history = find_history(origins, key);
    if (!history || key == span_hash(text))
        return 0;
    // One answer's value has a key for each word of its name.
    uint64_t parts[] = {(uintptr_t)history->place, history->index};
    return span_hash((Span){(const char *)parts, sizeof parts});
}
