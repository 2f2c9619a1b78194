#include "sanitise/redact/neighbours.h"

#include "core/base/words.h"
#include "decode/values/labels.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/credential.h"

#define USER_NAMES "u user username login"
#define PRIVATE_MEMBERS "d p q dp dq qi k" // of a JSON Web Key
#define USER_CODES "user_code userCode"    // of OAuth's device grant

enum {
    NEAR = 4096, // bytes; the members of a long RSA key
    SHORTEST_KEY = 22,
    SHORTEST_DIGEST = 32
};

bool name_needs_neighbour(Span name) {
    return word_is_among(name, PRIVATE_MEMBERS " t " USER_CODES);
}

static Span text_near(const Value *value) {
    const Layer *outer = value->layer->outer;
    if (!outer)
        return SPAN("");
    size_t at = (size_t)(value->layer->raw.ptr - outer->text.ptr);
    Span near = span_slice(outer->text, at - MIN(at, NEAR), MIN(outer->text.len, at + NEAR));
    const Value *object = value->parent;
    if (value->kind != VALUE_STRING || !object || object->layer != outer)
        return near;
    // The next object in a list is no neighbour.
    Span onwards = span_between(value->layer->raw.ptr, span_end(near));
    onwards.len = MIN(span_find_byte(onwards, '}'), onwards.len);
    return span_between(MAX(near.ptr, object->text.ptr), span_end(onwards));
}

static bool stands_near(const Value *value, Span text) {
    return span_find(text_near(value), text) != SPAN_NOT_FOUND;
}

static bool has_user_parameter(const Value *value) {
    return span_starts_with(text_near(value), SPAN("u=")) || stands_near(value, SPAN("&u=")) ||
           stands_near(value, SPAN("?u="));
}

// A page or a time may be called p or t as well.
static SecretKind parameter_by_neighbours(const Value *value) {
    Span text = value->text;
    if (span_equal(value->name, SPAN("t")) && text.len >= SHORTEST_DIGEST &&
        looks_generated(text) && has_user_parameter(value))
        return SECRET_KIND_KEY;
    bool is_password = span_equal(value->name, SPAN("p")) && !span_is_digits(text) &&
                       !is_setting(text) &&
                       (word_is_among(value_previous_name(value), USER_NAMES) ||
                        (looks_like_credential(text) && has_user_parameter(value)));
    return is_password ? SECRET_KIND_PASSWORD : SECRET_KIND_NONE;
}

SecretKind secret_by_neighbours(const Value *value) {
    if (value->kind != VALUE_PARAMETER && value->kind != VALUE_STRING)
        return SECRET_KIND_NONE;
    if (word_is_among(value->name, USER_CODES))
        return stands_near(value, SPAN("device_code")) || stands_near(value, SPAN("deviceCode"))
                   ? SECRET_KIND_CODE
                   : SECRET_KIND_NONE;
    if (value->kind == VALUE_PARAMETER)
        return parameter_by_neighbours(value);
    return value->text.len >= SHORTEST_KEY && word_is_among(value->name, PRIVATE_MEMBERS) &&
                   stands_near(value, SPAN("\"kty\""))
               ? SECRET_KIND_KEY
               : SECRET_KIND_NONE;
}
