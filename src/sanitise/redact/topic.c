#include "sanitise/redact/topic.h"

#include "core/base/words.h"
#include "decode/values/labels.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/credential.h"

#define DESCRIBING_WORDS                                                                           \
    "name names title label description comment note type types kind scope scopes email mail "     \
    "user "                                                                                        \
    "username login u owner role roles policy policies path url uri href host domain region "      \
    "version format algorithm alg status state message error reason time date at expires expiry "  \
    "ttl duration method action next redirect lang locale q query submit id ids uuid guid uid "    \
    "arn etag rev revision fingerprint thumbprint commit cursor prefix shasum integrity "          \
    "kid n e x y c t" /* the public members of a JSON Web Key, such as x5c */

#define DIGEST_WORDS "sha md hash digest checksum"

enum {
    SHORTEST_LISTED_CODE = 8,
    SHORTEST_TOKEN = 12,
    SHORTEST_KEY = 16,
    LONGEST_KEY = 1024,
    MAX_WRAPPERS = 2
};

Topic word_topic(Span word) {
    if (word_is_among(word, "secret secrets password passwords passwd passphrase credential "
                            "credentials creds"))
        return TOPIC_SECRETS;
    if (word_is_among(word, "token tokens code codes apikeys"))
        return TOPIC_TOKENS;
    if (word_is_among(word, "key keys"))
        return TOPIC_KEYS;
    return word_is_among(word, "login signin logon auth authenticate") ? TOPIC_LOGIN : TOPIC_NONE;
}

static Span nearest_name(const Value *value) {
    while (!value->name.len && value->parent)
        value = value->parent;
    return value->name;
}

bool value_describes(const Value *value) {
    Span name = nearest_name(value);
    return name_ends_with_word(name, DESCRIBING_WORDS) || name_has_word(name, "public pub");
}

// Text that a message gives as one value, as opposed to what is found inside such a text.
static bool stands_alone(const Value *value) {
    bool in_scalar = value->parent && !value_is_container(value->parent);
    switch (value->kind) {
    case VALUE_STRING:
    case VALUE_ELEMENT_TEXT:
        return true;
    case VALUE_ATTRIBUTE:
        return value_is_in_element(value, SPAN("input")) &&
               !word_is_among(value->name, "class style for placeholder pattern");
    case VALUE_PARAMETER:
    case VALUE_PART:
        return !in_scalar;
    case VALUE_MENTION:
        return !value->parent && !value->name.ptr && !value->doubtful; // a whole body
    default:
        return false;
    }
}

static bool is_candidate(const Value *value) {
    return stands_alone(value) && value->text.len && !is_setting(value->text) &&
           !value_describes(value);
}

static bool is_one_token(Span text) {
    return span_skip_alnum(text, 0, "+/=-_.~:|") == text.len && text.ptr[0] != '/' &&
           span_find(text, SPAN("://")) == SPAN_NOT_FOUND;
}

static bool takes_as_random(Topic topic, const Value *value) {
    Span text = value->text;
    bool listed = value->parent && value->parent->kind == VALUE_ARRAY;
    size_t shortest = topic < TOPIC_TOKENS ? SHORTEST_KEY
                      : listed             ? SHORTEST_LISTED_CODE
                                           : SHORTEST_TOKEN;
    if (text.len < shortest || text.len > LONGEST_KEY || !is_one_token(text) || !looks_random(text))
        return false;
    // A client lists keys in order to look rows up.
    bool looks_up = listed && value->field->role == ROLE_REQUEST;
    if (topic < TOPIC_TOKENS && (looks_up || text_is_uuid(text)))
        return false;
    // A token may be issued as "sha1", but a list of hashes is of something else.
    bool in_list = value->parent && value->parent->parent && !value->parent->name.ptr;
    if (in_list && name_has_word(value->name, DIGEST_WORDS))
        return false;
    return looks_generated(text) || text.len >= 2 * (size_t)SHORTEST_TOKEN;
}

bool topic_takes(Topic topic, const Value *value, bool is_only) {
    Span text = value->text;
    if (topic == TOPIC_NONE || !is_candidate(value) || looks_like_version_or_date(text))
        return false;
    if (takes_as_random(topic, value))
        return true;
    bool is_address = text.ptr[0] == '/' || span_find(text, SPAN("://")) != SPAN_NOT_FOUND;
    bool credential = looks_like_credential(text) && !is_address && !text_is_uuid(text) &&
                      span_until(text, 0, "\r\n") == text.len;
    if (is_only)
        return topic == TOPIC_SECRETS || credential;
    // A page about passwords is mostly prose.
    bool in_page = value->kind == VALUE_ELEMENT_TEXT && value->field->role != ROLE_REQUEST &&
                   !(value->parent && name_needs_label(value->parent->name));
    return topic == TOPIC_SECRETS && credential && !in_page && value->kind != VALUE_ATTRIBUTE;
}

bool value_is_near_top(const Value *value) {
    size_t wrappers = 0;
    for (const Value *outer = value->parent; outer; outer = outer->parent)
        wrappers += value_is_json(outer) && outer->name.len;
    return wrappers <= MAX_WRAPPERS;
}

static const void *count_value(const Value *value, void *count) {
    *(size_t *)count += is_candidate(value);
    return NULL;
}

bool writes_one_value(const Field *body) {
    size_t count = 0;
    walk_field(body, count_value, &count);
    return count <= 1;
}
