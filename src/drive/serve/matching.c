#include "drive/serve/matching.h"

#include "analyse/diff/diff.h"
#include "analyse/diff/text.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/values/randomness.h"
#include "decode/values/value_format.h"
#include "drive/serve/addresses.h"
#include "drive/serve/nonces.h"

enum {
    LONGEST_ALIGNED = 16 * 1024 // a longer text is matched only as a whole
};

// From the best to the worst.
typedef enum {
    AGREES,
    AGREES_WITH_HINT,
    AGREES_WITH_MINOR_DOUBT,
    AGREES_WITH_DOUBT,
    AGREES_BUT_FOR_KEY,
    DISAGREES
} ValueMatch;

// One place of the two requests.
typedef struct {
    const Matching *matching;
    const RequestValue *recorded;
    const RequestValue *live; // one of these two may be NULL
    const RequestValue *either;
} MatchedPlace;

static Meaning meaning_of(const MatchedPlace *place) {
    const RequestValue *value = place->recorded;
    const Message *request = place->matching->step->recorded->request;
    Meaning meaning = {0};
    if (value->part == IN_PATH) {
        size_t end = 0;
        for (uint32_t i = 1; i < value->order; i++)
            end = span_until(request->path, end + 1, "/");
        return segment_meaning(span_slice(request->path, 0, MIN(end + 1, request->path.len)));
    }
    bool is_done = !value->node && meaning_add(&meaning, value->name);
    for (const Node *node = value->node; node && !is_done; node = node->parent)
        is_done = node->name.len && meaning_add(&meaning, node->name);
    if (!is_done)
        meaning_add_path(&meaning, request->path);
    return meaning;
}

static Span own_value(const MatchedPlace *place, Span recorded) {
    const ServedClient *client = place->matching->client;
    if (!client || !bindings_mention(client->bindings, recorded))
        return SPAN_ABSENT;
    Meaning meaning = meaning_of(place);
    return client_value(client, recorded, &meaning);
}

static void bind_value(const MatchedPlace *place, Span recorded, Span live) {
    ServedClient *client = place->matching->client;
    if (!place->matching->call_ids || !recorded.len)
        return;
    Meaning meaning = recorded.len < SHORT_VALUE ? meaning_of(place) : (Meaning){0};
    client_bind(client, recorded, &meaning, live);
    client->has_own_values |= !is_placeholder(recorded) && !span_equal(recorded, live);
}

static ValueMatch agree_on_credential(const MatchedPlace *place, const IssuedCredential *credential,
                                      Span own, Span live) {
    if (!own.ptr)
        bind_value(place, credential->secret->placeholder, live);
    Span expected = own.ptr ? own : credential->secret->value;
    if (expected.ptr && span_equal(expected, live))
        return AGREES;
    const GivenCredential *given = clients_find_credential(place->matching->clients, place->live);
    if (own.ptr || !given)
        return AGREES_WITH_DOUBT;
    // It has not been given this one yet, which may just be its own after a renewal.
    return given->credential->capture == credential->capture &&
                   credential_user(given->credential) != credential_user(credential)
               ? AGREES_WITH_DOUBT
               : AGREES_WITH_HINT;
}

static ValueMatch agree_on_secret(const MatchedPlace *place, Span placeholder, Span live) {
    const Served *served = place->matching->served;
    const RecordedSecret *secret = recording_secret(served->recording, placeholder);
    const IssuedCredential *credential = served_credential(served, placeholder);
    Span own = client_value(place->matching->client, placeholder, NULL);
    if (credential)
        return agree_on_credential(place, credential, own, live);
    if (!secret || secret->is_computed)
        return AGREES;
    bool is_key = own.ptr && value_is_api_key(served, place->recorded);
    Span expected = is_key                                                    ? own
                    : secret->value.ptr || place->recorded->part >= IN_HEADER ? secret->value
                                                                              : own;
    bool differs = expected.ptr && !span_equal(expected, live) &&
                   !value_is_named_nonce(served, place->recorded);
    bind_value(place, placeholder, live);
    return !differs ? AGREES : is_key ? AGREES_BUT_FOR_KEY : AGREES_WITH_DOUBT;
}

// Its name does not say that it is that id, but the client has it in place of just that one.
static bool is_id_of_another_name(const MatchedPlace *place, Span recorded, Span live) {
    const ServedClient *client = place->matching->client;
    bool is_id = place->recorded->part == IN_PATH || name_is_id(place->recorded->name);
    for (const Variable *variable =
             client && is_id ? bindings_find(client->bindings, recorded, NULL) : NULL;
         variable; variable = variable->next) {
        if (variable->meaning.is_id && span_equal(variable->own, live))
            return true;
    }
    return false;
}

// Also inside a word, as in tmp-1703670000.
static bool are_clocks(const Matching *matching, Span recorded, Span live) {
    if (clock_agrees(recorded, matching->message_time, live, matching->now_us))
        return true;
    size_t len = recorded.len;
    if (time_of(recorded).notation)
        return false;
    words_trim_common(&recorded, &live);
    return recorded.len < len && recorded.len >= SHORT_VALUE &&
           clock_agrees(recorded, matching->message_time, live, matching->now_us);
}

// An id that the client has made up for one request is no longer free in another.
static ValueMatch agree_on_nonce(const MatchedPlace *place, Span recorded, Span live) {
    const Matching *matching = place->matching;
    const Bindings *bindings = matching->client ? matching->client->bindings : NULL;
    uint64_t index = matching->step->step->index;
    Variable *variable = bindings ? bindings_find(bindings, recorded, NULL) : NULL;
    if ((variable && variable->index && variable->index != index &&
         value_is_id_of_thing(place->recorded)) ||
        !words_are_nonces(matching->served, matching->step, place->recorded, recorded, live))
        return DISAGREES;
    bind_value(place, recorded, live);
    if (matching->call_ids && !variable && recorded.len >= SHORT_VALUE)
        bindings_find(bindings, recorded, NULL)->index = index;
    return AGREES_WITH_DOUBT;
}

static ValueMatch agree_on_word(const MatchedPlace *place, Span recorded, Span live) {
    const Matching *matching = place->matching;
    if (is_placeholder(recorded))
        return agree_on_secret(place, recorded, live);
    Span own = own_value(place, recorded);
    if (own.ptr && span_equal(own, live)) {
        // It is the client's time now, and is echoed as that.
        if (matching->call_ids && time_of(recorded).notation)
            bind_value(place, recorded, live);
        return AGREES;
    }
    if (!are_clocks(matching, recorded, live) &&
        (own.ptr || !is_id_of_another_name(place, recorded, live)))
        return agree_on_nonce(place, recorded, live);
    bind_value(place, recorded, live);
    return AGREES_WITH_HINT;
}

static ValueMatch agree_word_by_word(const MatchedPlace *place, Span recorded, Span live) {
    // Most are "Bearer" and a token, which need no alignment.
    Span hole = placeholder_find(recorded);
    Span before = hole.ptr ? span_between(recorded.ptr, hole.ptr) : SPAN_ABSENT;
    if (hole.ptr && span_end(hole) == span_end(recorded) && span_starts_with(live, before))
        return agree_on_secret(place, hole, span_from(live, before.len));
    if (MAX(recorded.len, live.len) > LONGEST_ALIGNED && !hole.ptr)
        return DISAGREES;
    g_autoptr(GArray) changes =
        text_changes((TextSide){.text = recorded}, (TextSide){.text = live}, false);
    ValueMatch worst = changes->len ? AGREES : DISAGREES;
    for (guint i = 0; i < changes->len && worst != DISAGREES; i++) {
        Change change = g_array_index(changes, Change, i);
        ValueMatch one = agree_on_word(place, change.expected, change.actual);
        worst = MAX(worst, one);
    }
    return worst;
}

// The server has another address now, and so may the client.
static ValueMatch agree_on_text(const MatchedPlace *place, Span recorded, Span live) {
    const Matching *matching = place->matching;
    ValueMatch worst = AGREES;
    for (bool has_url = true; has_url && worst != DISAGREES;) {
        SplitUrl then = url_split(recorded);
        SplitUrl now = url_split(live);
        bool is_server = address_is_of_server(matching->step->recorded, then.authority) &&
                         address_is_of_server(matching->live, now.authority);
        has_url =
            is_server || (address_is_local(then.authority) && address_is_local(now.authority));
        if (has_url && !is_server)
            bind_value(place, then.authority, now.authority);
        Span sides[] = {has_url ? then.before : recorded, has_url ? now.before : live};
        ValueMatch one =
            span_equal(sides[0], sides[1]) ? AGREES : agree_word_by_word(place, sides[0], sides[1]);
        worst = MAX(worst, one);
        recorded = then.after;
        live = now.after;
    }
    return worst;
}

static ValueMatch agree_on_equal(const MatchedPlace *place) {
    Span text = place->recorded->text;
    Span own = place->recorded->part == IN_METHOD ? SPAN_ABSENT : own_value(place, text);
    // A time that the client gave comes back as it is.
    if (place->matching->call_ids && place->recorded->part != IN_HEADER &&
        text.len >= SHORT_VALUE && !own.ptr && time_of(text).notation)
        bind_value(place, text, text);
    if (!own.ptr || span_equal(own, text) || time_of(text).notation)
        return AGREES;
    bind_value(place, text, text);
    return AGREES_WITH_DOUBT;
}

static void note_call_id(const MatchedPlace *place) {
    const Matching *matching = place->matching;
    if (!matching->call_ids || !place->recorded->node || !place->live->node)
        return;
    CallId id = {place->recorded->name, place->recorded->node->raw,
                 arena_copy(matching->arena, place->live->node->raw)};
    g_array_prepend_val(matching->call_ids, id);
}

static ValueMatch agree_on_value(const MatchedPlace *place) {
    const RequestValue *recorded = place->recorded;
    const RequestValue *live = place->live;
    bool are_numbers = recorded->node && live->node && recorded->node->kind == NODE_NUMBER &&
                       live->node->kind == NODE_NUMBER && !is_placeholder(recorded->text);
    bool are_equal = are_numbers ? nodes_are_equal(recorded->node, live->node)
                                 : span_equal(recorded->text, live->text);
    if (value_is_call_id(recorded)) {
        note_call_id(place);
        return are_equal ? AGREES : AGREES_WITH_HINT;
    }
    if (are_equal)
        return agree_on_equal(place);
    // A URL is no nonce, however odd it looks.
    bool is_url = url_split(recorded->text).authority.len && !own_value(place, recorded->text).ptr;
    ValueMatch agreement = is_url ? DISAGREES : agree_on_word(place, recorded->text, live->text);
    if (agreement == DISAGREES && !are_numbers && recorded->part != IN_METHOD)
        agreement = agree_on_text(place, recorded->text, live->text);
    if (agreement <= AGREES_WITH_HINT || !value_is_named_nonce(place->matching->served, recorded))
        return agreement;
    if (holds_placeholder(recorded->text))
        return agreement == DISAGREES ? AGREES_WITH_HINT : agreement;
    bind_value(place, recorded->text, live->text);
    // The same key again is a retry, and another is not.
    return name_has_word(recorded->name, "idempotency") ? AGREES_WITH_DOUBT : AGREES_WITH_HINT;
}

// Of a value that only one of the two has.
static ValueMatch agree_on_lone(const MatchedPlace *place) {
    const Matching *matching = place->matching;
    const RequestValue *value = place->either;
    if (value->part <= IN_PATH)
        return DISAGREES;
    if (value_is_named_nonce(matching->served, value))
        return AGREES_WITH_HINT;
    bool is_secret = place->recorded ? is_placeholder(value->text)
                                     : clients_find_credential(matching->clients, value) != NULL;
    return is_secret ? AGREES_WITH_DOUBT : DISAGREES;
}

static bool is_action(const ServedStep *step, const RequestValue *recorded) {
    Span action = step_action(step->step);
    if (!recorded || !action.len || recorded->part == IN_COOKIE)
        return false;
    Span text = recorded->text;
    text.len -= span_ends_with(text, SPAN("\""));
    return span_ends_with(text, action) || span_equal(recorded->name, span_from(action, 1));
}

// A part of an answer, or "not modified", is of no use to a client that did not ask for that.
static bool header_is_needed(const MatchedPlace *place) {
    const ServedStep *step = place->matching->step;
    const Message *response = step->recorded->response;
    if (!place->recorded || !response)
        return false;
    Span name = place->recorded->name;
    return is_action(step, place->recorded) ||
           (word_is_among(name, "Range") && (response->status == 206 || response->status == 416)) ||
           (response->status == 304 && !place->live && header_is_validator(name));
}

// Whether a header or cookie that differs says little about whose request it is, or of what kind.
static bool is_incidental(const MatchedPlace *place) {
    const Matching *matching = place->matching;
    const RequestValue *value = place->either;
    const Message *response = matching->step->recorded->response;
    // A client has more cookies once it has read a page, and may then read it again.
    if (value->part == IN_COOKIE) {
        const GivenCredential *given = clients_find_credential(matching->clients, value);
        return !place->recorded && !matching->step->has_failed &&
               !(given && given->credential->is_from_write);
    }
    if (header_is_validator(value->name))
        return response && response->status != 412 && response->status != 304;
    return !holds_placeholder(value->text) && place->recorded && place->live &&
           header_use(matching->served->header_uses, value->name) == HEADER_VARYING &&
           !value_is_named_nonce(matching->served, value);
}

static unsigned distance_of(const MatchedPlace *place) {
    const RequestValue *value = place->either;
    if (value->part == IN_METHOD)
        return FAR_METHOD;
    if (is_action(place->matching->step, place->recorded))
        return FAR_OPERATION;
    if (value->part != IN_PATH)
        return FAR_VALUE;
    bool is_id = place->recorded && place->live &&
                 (has_digit(value->text) || looks_random(value->text)) &&
                 has_digit(place->live->text);
    return is_id ? FAR_ID : FAR_OPERATION;
}

static void count_place(const MatchedPlace *place, Likeness *likeness, unsigned *furthest) {
    const RequestValue *value = place->either;
    ValueMatch agreement =
        place->recorded && place->live ? agree_on_value(place) : agree_on_lone(place);
    if (agreement == DISAGREES && value->part >= IN_HEADER && !header_is_needed(place))
        agreement = AGREES_WITH_DOUBT;
    if (agreement == AGREES_WITH_DOUBT && value->part >= IN_HEADER && is_incidental(place))
        agreement = AGREES_WITH_MINOR_DOUBT;
    likeness->hints += agreement == AGREES_WITH_HINT;
    likeness->minor_doubts += agreement == AGREES_WITH_MINOR_DOUBT;
    likeness->doubts += agreement == AGREES_WITH_DOUBT || agreement == AGREES_BUT_FOR_KEY;
    likeness->has_other_key |= agreement == AGREES_BUT_FOR_KEY;
    if (agreement != DISAGREES)
        return;
    unsigned distance = distance_of(place);
    likeness->distance += distance;
    if (distance > *furthest) {
        *furthest = distance;
        likeness->recorded = place->recorded;
        likeness->live = place->live;
    }
}

// Whether `live` is inside a secret, as when random bytes happen to parse as a message.
static bool is_inside_secret(const RequestValue *secret, const RequestValue *live) {
    return secret && is_placeholder(secret->text) && live->part == IN_BODY &&
           span_starts_with(live->place, secret->place) &&
           span_at(live->place, secret->place.len) == '/';
}

Likeness values_match(const Matching *matching, const RequestValues *recorded,
                      const RequestValues *live) {
    Likeness likeness = {0};
    unsigned furthest = 0;
    bool skips_body = recorded->lacks_body || live->lacks_body;
    const RequestValue *previous = NULL;
    for (size_t i = 0, j = 0; (i < recorded->count || j < live->count) &&
                              (matching->counts_all || !likeness.distance);) {
        int order = i == recorded->count ? 1
                    : j == live->count
                        ? -1
                        : request_values_compare(&recorded->items[i], &live->items[j]);
        MatchedPlace place = {matching,
                              .either = order <= 0 ? &recorded->items[i] : &live->items[j]};
        g_assert(place.either);
        place.recorded = order <= 0 ? &recorded->items[i++] : NULL;
        place.live = order >= 0 ? &live->items[j++] : NULL;
        if (!(skips_body && place.either->part == IN_BODY) &&
            (place.recorded || !is_inside_secret(previous, place.either)))
            count_place(&place, &likeness, &furthest);
        previous = place.recorded ?: previous;
    }
    return likeness;
}
