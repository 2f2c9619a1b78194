#include "drive/serve/nonces.h"

#include "core/base/words.h"
#include "decode/values/randomness.h"
#include "decode/values/recoding.h"
#include "decode/values/value_format.h"
#include "model/endpoint/endpoint.h"

#define NONCE_WORDS                                                                                \
    "nonce cnonce rand rnd random signature sig hmac checksum idempotency trace traceparent "      \
    "tracestate baggage correlation cachebust cachebuster buster nocache"

enum {
    LONGEST_NONCE = 128,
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
    return span_equal(name, SPAN("_")) || name_has_word(name, NONCE_WORDS) ||
           (name_is_id(name) && name_has_word(name, "span")) ||
           (value->part == IN_HEADER && (word_is_among(name, "Origin") ||
                                         (name_is_id(name) && name_has_word(name, "request"))));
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

static bool may_be_nonce(Span text) {
    if (text.len > LONGEST_NONCE || !looks_generated(text))
        return false;
    g_autoptr(GString) decoded = base64_decode_text(text);
    return !decoded || looks_generated(span_of_buffer(decoded));
}

// In GET /orders/5f0c2a9e… the client asks for one thing, which it has not just made up.
static bool names_a_thing(const ServedStep *step, const RequestValue *value) {
    if (value->part >= IN_HEADER)
        return false;
    bool is_id = value->part == IN_PATH || name_is_id(value->name) ||
                 name_has_word(value->name, "ref sha hash commit version");
    return is_id && !name_has_word(value->name, "request client session device") &&
           (!step->is_write ||
            word_is_among(endpoint_method(step->recorded->request), "DELETE PATCH"));
}

bool words_are_nonces(const Served *served, const ServedStep *step, const RequestValue *value,
                      Span recorded, Span live) {
    if (value->part == IN_QUERY && is_random_fraction(recorded) && is_random_fraction(live))
        return true;
    if (!may_be_nonce(recorded) || served_issued(served, recorded) || names_a_thing(step, value))
        return false;
    ValueFormat format = value_format_of(recorded);
    return recorded.len == live.len ? value_fits_format(live, format) || !format
                                    : format != VALUE_FORMAT_UUID && may_be_nonce(live);
}
