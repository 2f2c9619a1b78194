#include "sanitise/redact/topic.h"

#include "core/base/byte_vector.h"
#include "core/base/words.h"
#include "decode/values/labels.h"
#include "decode/values/randomness.h"
#include "decode/values/recoding.h"
#include "sanitise/redact/credential.h"

#define DESCRIBING_WORDS                                                                           \
    "name names title label description comment note type types kind scope scopes email mail "     \
    "user "                                                                                        \
    "username login u owner role roles policy policies path url uri href host domain region "      \
    "version format algorithm alg status state message error reason time date at expires expiry "  \
    "ttl duration method action next redirect lang locale q query submit id ids uuid guid uid "    \
    "arn etag rev revision fingerprint thumbprint commit cursor prefix shasum integrity by "       \
    "author creator namespace project team group org tenant avatar icon image file filename "      \
    "phone mobile factor "                                                                         \
    "kid n e x y c t" /* the public members of a JSON Web Key, such as x5c */

#define LOGIN_WORDS "login signin logon auth authenticate"
#define RESULT_WORDS "result return value data"
#define DIGEST_WORDS "sha md hash digest checksum"

enum {
    SHORTEST_LISTED_CODE = 8,
    SHORTEST_TOKEN = 12,
    SHORTEST_KEY = 16,
    LONGEST_KEY = 1024,
    MAX_WRAPPERS = 2
};

// Every name is asked about, and few have the "fa" or "tp" that each of these words has.
static bool may_name_second_factor(Span name) {
    const size_t width = sizeof(ByteVector);
    for (size_t next = 0; name.len > width && next < name.len - 1; next += width) {
        const char *here = name.ptr + MIN(next, name.len - 1 - width);
        ByteVector first = byte_vector_load(here) | 0x20;
        ByteVector second = byte_vector_load(here + 1) | 0x20;
        if (byte_vector_bits((ByteVector)(((first == 'f') & (second == 'a')) |
                                          ((first == 't') & (second == 'p')))))
            return true;
    }
    for (size_t i = 1; name.len <= width && i < name.len; i++) {
        int first = name.ptr[i - 1] | 0x20;
        int second = name.ptr[i] | 0x20;
        if ((first == 'f' && second == 'a') || (first == 't' && second == 'p'))
            return true;
    }
    return false;
}

bool names_second_factor(Span name) {
    if (!may_name_second_factor(name))
        return false;
    size_t digit = span_find_nocase(name, SPAN("2fa"));
    if (digit != SPAN_NOT_FOUND && !(digit && g_ascii_isalnum(name.ptr[digit - 1])) &&
        !g_ascii_isalnum(span_at(name, digit + strlen("2fa"))))
        return true;
    return name_has_word(name, "totp otp mfa tfa twofa twofactor") ||
           (name_has_word(name, "two second") && name_has_word(name, "factor"));
}

// SOAP answers a Login with a LoginResult.
static bool names_login(Span name, Span last_word) {
    return word_is_among(last_word, LOGIN_WORDS) ||
           (word_is_among(last_word, "response result return request") &&
            name_has_word(name, "login signin logon authenticate"));
}

Topic name_topic(Span name, Span word) {
    if (word_is_among(word, "codes") && name_has_word(name, "recovery backup scratch"))
        return TOPIC_SECRETS;
    if (word_is_among(word, "secret secrets password passwords passwd passphrase credential "
                            "credentials creds"))
        return TOPIC_SECRETS;
    if (word_is_among(word, "token tokens code codes apikeys") || names_second_factor(name))
        return TOPIC_TOKENS;
    if (word_is_among(word, "key keys"))
        return TOPIC_KEYS;
    return names_login(name, word) ? TOPIC_LOGIN : TOPIC_NONE;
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
        return name_has_word(value->name, "clipboard") ||
               (value_is_in_element(value, SPAN("input")) &&
                !word_is_among(value->name, "class style for placeholder pattern"));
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

// Most are ids, so its name must say that it is what the message gives.
static bool takes_uuid(Topic topic, const Value *value) {
    Span name = nearest_name(value);
    if (topic == TOPIC_TOKENS)
        return !name.len || value->kind == VALUE_ELEMENT_TEXT || value->kind == VALUE_ATTRIBUTE ||
               name_ends_with_word(name, RESULT_WORDS " key keys code codes tokens");
    return topic == TOPIC_SECRETS ||
           (topic == TOPIC_LOGIN && name_ends_with_word(name, "result return"));
}

// Some stores give their keys in base64.
static bool is_encoded_name(Span text) {
    g_autoptr(GString) decoded = base64_decode_text(text);
    return decoded && !looks_generated(span_of_buffer(decoded));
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
    if ((topic < TOPIC_TOKENS && looks_up) || (topic == TOPIC_KEYS && is_encoded_name(text)) ||
        (text_is_uuid(text) && !takes_uuid(topic, value)))
        return false;
    // A token may be issued as "sha1", but a list of hashes is of something else.
    bool in_list = value->parent && value->parent->parent && !value->parent->name.ptr;
    if (in_list && name_has_word(value->name, DIGEST_WORDS))
        return false;
    return looks_generated(text) || text.len >= 2 * (size_t)SHORTEST_TOKEN;
}

// A page about passwords is mostly prose, but its cells are not, nor is a list of recovery codes.
static bool is_prose(const Value *value) {
    if (value->kind != VALUE_ELEMENT_TEXT || value->field->role == ROLE_REQUEST)
        return false;
    Span element = value->parent ? value->parent->name : SPAN("");
    if (!name_is_emphasis(element) && !span_equal_nocase(element, SPAN("li")))
        return !name_needs_label(element);
    Span text = value->text;
    return !looks_generated(text) &&
           (text.len < SHORTEST_LISTED_CODE || span_skip(text, 0, "0123456789abcdef-") < text.len);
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
    // A form that changes a password need not say so again.
    if (topic == TOPIC_SECRETS && value->field->role == ROLE_REQUEST &&
        word_is_among(value->name, "old current new confirm"))
        return true;
    // JSON in a string is judged by its own names.
    return topic == TOPIC_SECRETS && credential && !is_prose(value) &&
           value->kind != VALUE_ATTRIBUTE && !span_starts_with(text, SPAN("{\""));
}

bool is_nameless_argument(const Value *value) {
    Span word;
    Span rest = value->name;
    return value->kind == VALUE_ELEMENT_TEXT && value->field->role == ROLE_REQUEST &&
           name_take_word(&rest, &word) && word_is_among(word, "arg in param") &&
           span_is_digits(rest) && !span_equal(rest, SPAN("0")) &&
           looks_like_credential(value->text);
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
