#include "drive/serve/nonces.h"

#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/time/notation.h"
#include "decode/values/randomness.h"
#include "decode/values/recoding.h"
#include "decode/values/value_format.h"
#include "model/endpoint/endpoint.h"
#include "model/flow/heartbeat.h"

#define NONCE_WORDS                                                                                \
    "nonce cnonce rand rnd random signature sig hmac checksum idempotency trace traceparent "      \
    "tracestate baggage correlation cachebust cachebuster buster nocache"

// These may as well hold a word or a small number that matters, as in state=open.
#define LIKELY_NONCE_NAMES "state code_challenge code_verifier salt jti cb r t _t ts"
#define REQUEST_ID_NAMES "requestId request_id request-id reqId req_id"
#define HEX_DIGITS G_CSET_DIGITS "abcdefABCDEF"

enum {
    LONGEST_NONCE = 128,
    SHORTEST_RANDOM = 8,
    SURELY_RANDOM = 16, // an id that long may begin with a time or end in a counter
    ACCOUNT_DIGITS = 10,
    RANDOM_FRACTION = 10 // characters, as in Math.random's 0.48210337
};

bool value_is_named_nonce(const Served *served, const RequestValue *value) {
    for (char *const *name = served->ignored; name && *name; name++) {
        Span ignored = span_of_string(*name);
        if (span_equal_nocase(ignored, value->name) ||
            (span_starts_with(value->place, ignored) &&
             (value->place.len == ignored.len || value->place.ptr[ignored.len] == '/')))
            return true;
    }
    Span name = value->name;
    if (value->node && value->node->kind == NODE_BOOLEAN)
        return false;
    return span_equal(name, SPAN("_")) || name_has_word(name, NONCE_WORDS) ||
           (name_is_id(name) && name_has_word(name, "span")) ||
           (word_is_among(name, REQUEST_ID_NAMES) && !served_issued(served, value->text)) ||
           (value->part == IN_HEADER && (word_is_among(name, "Origin") ||
                                         (name_is_id(name) && name_has_word(name, "request"))));
}

bool value_is_api_key(const Served *served, const RequestValue *value) {
    return value->part == IN_HEADER &&
           name_ends_with_word(value->name, "authorization key apikey token") &&
           !name_has_word(value->name, "csrf xsrf") &&
           header_use(served->header_uses, value->name) == HEADER_STEADY &&
           !value_is_named_nonce(served, value);
}

bool value_is_call_id(const RequestValue *value) {
    const Node *call = value->node && value->node->name.ptr ? value->node->parent : NULL;
    if (!call || call->content != CONTENT_JSON || call->kind != NODE_OBJECT ||
        !(call->is_root || (call->parent->is_root && call->parent->kind == NODE_LIST)) ||
        !word_is_among(value->name, "id tag seq ref requestId request_id req_id invocationId"))
        return false;
    // Beside anything but an envelope's own keys, as in {"type": "sell", "id": 7}, it is data.
    bool has_verb = false;
    bool has_arguments = false;
    for (const Node *member = call->first; member; member = member->next) {
        if (word_is_among(member->name, "jsonrpc"))
            return true;
        has_verb |= word_is_among(member->name, "method type target event");
        has_arguments |= word_is_among(member->name, "params arguments args payload");
    }
    return (has_verb && has_arguments) || !word_is_among(value->name, "id tag ref");
}

static bool is_random_fraction(Span text) {
    return text.len >= RANDOM_FRACTION && span_starts_with(text, SPAN("0.")) &&
           span_is_digits(span_from(text, 2));
}

// As an IBAN is written.
static bool is_account_number(Span text) {
    return text.len > ACCOUNT_DIGITS && span_skip(text, 0, G_CSET_A_2_Z) == 2 &&
           span_skip(text, 0, G_CSET_A_2_Z G_CSET_DIGITS) == text.len &&
           span_is_digits(span_from(text, text.len - ACCOUNT_DIGITS));
}

static bool may_be_nonce(Span text) {
    if (text.len > LONGEST_NONCE || !looks_generated(text) || is_account_number(text))
        return false;
    g_autoptr(GString) decoded = base64_decode_text(text);
    return !decoded || looks_generated(span_of_buffer(decoded));
}

bool value_is_id_of_thing(const RequestValue *value) {
    return value->part < IN_HEADER &&
           (value->part == IN_PATH || name_is_id(value->name) ||
            name_has_word(value->name, "ref sha hash commit version")) &&
           !name_has_word(value->name, "request req client session device");
}

// In GET /orders/5f0c2a9e… the client asks for one thing, which it has not just made up.
static bool asks_for_thing(const ServedStep *step, const RequestValue *value) {
    return value_is_id_of_thing(value) &&
           (!step->is_write ||
            word_is_among(endpoint_method(step->recorded->request), "DELETE PATCH"));
}

void words_trim_common(Span *a, Span *b) {
    size_t shorter = MIN(a->len, b->len);
    size_t start = 0;
    for (size_t i = 0; i < shorter && a->ptr[i] == b->ptr[i]; i++)
        start = g_ascii_isalnum(a->ptr[i]) ? start : i + 1;
    size_t end = 0;
    for (size_t i = 1; i <= shorter - start && a->ptr[a->len - i] == b->ptr[b->len - i]; i++)
        end = g_ascii_isalnum(a->ptr[a->len - i]) ? end : i;
    *a = span_slice(*a, start, a->len - end);
    *b = span_slice(*b, start, b->len - end);
}

// AB12CD34 and AB12CD35 are two of a series.
static bool differ_as_random(Span a, Span b) {
    size_t same = 0;
    for (size_t i = 0; i < MIN(a.len, b.len); i++)
        same += a.ptr[i] == b.ptr[i];
    return a.len >= SURELY_RANDOM || 2 * same < a.len;
}

// Short random text often looks like something else, so either of the two may show what they are.
static bool look_random(Span recorded, Span live) {
    if (!differ_as_random(recorded, live))
        return false;
    ValueFormat format = value_format_of(recorded);
    if (recorded.len != live.len)
        return format != VALUE_FORMAT_UUID && may_be_nonce(recorded) && may_be_nonce(live);
    if (may_be_nonce(recorded))
        return format != VALUE_FORMAT_UUID || value_fits_format(live, format);
    if (may_be_nonce(live))
        return span_until(recorded, 0, " ") == recorded.len;
    return recorded.len >= SHORTEST_RANDOM && span_skip(recorded, 0, HEX_DIGITS) == recorded.len &&
           span_skip(live, 0, HEX_DIGITS) == live.len && !is_account_number(recorded) &&
           !(span_is_digits(recorded) && span_is_digits(live));
}

static bool is_likely_by_name(const ServedStep *step, const RequestValue *value, Span recorded,
                              Span live) {
    if (span_equal(value->name, SPAN("t")) && request_is_engine_io(step->recorded->request))
        return true;
    return word_is_among(value->name, LIKELY_NONCE_NAMES) && recorded.len >= SHORT_VALUE &&
           (value->part == IN_QUERY || value->name.len > strlen("cb")) &&
           !time_of(recorded).notation && !(looks_like_words(recorded) && looks_like_words(live));
}

// The client names what it makes, and the answer says that name back. A short `id` is more often
// that of something else, as in POST /favourites.
static bool names_what_it_makes(const ServedStep *step, const RequestValue *value, Span recorded) {
    const Message *response = step->recorded->response;
    if (!step->is_write || step->has_failed || !value->node)
        return false;
    bool is_id = name_is_id(value->name) || name_ends_with_word(value->name, "ref reference");
    bool is_own = name_has_word(value->name, "client local temp tmp external") ||
                  (response->status == 201 && recorded.len >= SHORT_VALUE &&
                   word_is_among(value->name, "id _id uuid") && value->node->parent->is_root);
    return is_id && is_own && span_find(response->body, recorded) != SPAN_NOT_FOUND;
}

bool words_are_nonces(const Served *served, const ServedStep *step, const RequestValue *value,
                      Span recorded, Span live) {
    if (value->part == IN_QUERY && is_random_fraction(recorded) && is_random_fraction(live))
        return true;
    if (!recorded.len || !live.len || holds_placeholder(recorded) ||
        served_issued(served, recorded) || asks_for_thing(step, value))
        return false;
    if (recorded.len == value->text.len && (is_likely_by_name(step, value, recorded, live) ||
                                            names_what_it_makes(step, value, recorded)))
        return true;
    // The digits of two times can look random, but clocks.h has judged those.
    Time time = time_of(recorded);
    if (time.notation && !notation_is_number(time.notation) && time_of(live).notation)
        return false;
    if (look_random(recorded, live))
        return true;
    words_trim_common(&recorded, &live);
    return !served_issued(served, recorded) && look_random(recorded, live);
}
