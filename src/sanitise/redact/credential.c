#include "sanitise/redact/credential.h"

#include "core/base/words.h"
#include "decode/values/labels.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/authorization.h"

enum {
    LONG_WORD = 12,
    SHORTEST_PIN = 4,
    SHORTEST_CONFIGURED = 8,
    SHORTEST_BARE_IN_CODE = 10,
    PASSPHRASE_WORDS = 3
};

bool names_password(Span name) {
    static const Span endings[] = {SPAN_CONSTANT("password"),   SPAN_CONSTANT("passwd"),
                                   SPAN_CONSTANT("passphrase"), SPAN_CONSTANT("passcode"),
                                   SPAN_CONSTANT("pass"),       SPAN_CONSTANT("pwd"),
                                   SPAN_CONSTANT("pw"),         SPAN_CONSTANT("answer")};
    for (Span word; name_take_word(&name, &word);) {
        for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
            if (span_ends_with_nocase(word, endings[i]))
                return true;
        }
        if (word_is_among(word, "pin cvv cvc"))
            return true;
    }
    return false;
}

bool is_setting(Span text) {
    return text.len <= strlen("undefined") &&
           word_is_among(text, "true false on off yes no none null undefined 0 1 ok pass fail");
}

bool looks_like_code(Span text) {
    return (text.len >= SHORTEST_PIN && span_is_digits(text)) ||
           (looks_like_credential(text) && !looks_like_version_or_date(text));
}

static Span without_scheme(const Value *value) {
    Span text = value->text;
    if (span_ends_with_nocase(value->name, SPAN("Authorization")))
        return credential_in_parameter(authorization_credentials(text));
    // Of a signed URL's scope only the key's id is private, and a header keeps that too.
    if (is_signing_scope(text))
        return span_slice(text, 0, value->kind == VALUE_PARAMETER ? span_find_byte(text, '/') : 0);
    Span credential = text_after_scheme(text);
    // A password may be "Basic Instinct".
    bool phrase =
        credential.len < text.len &&
        (names_password(value->name) || name_has_word(value->name, "secret") ||
         (span_find_byte(credential, ' ') != SPAN_NOT_FOUND && looks_like_words(credential)));
    return phrase ? text : credential;
}

// Such as sha256(form), list[0], $password1, ${TOKEN} or {{ token }}.
static bool is_expression(Span text) {
    size_t end = span_skip_alnum(text, 0, "_$.");
    bool named = end > 0 && !g_ascii_isdigit(text.ptr[0]);
    return (named && byte_in(span_at(text, end), "([{")) ||
           (span_at(text, 0) == '$' && end == text.len && !looks_random(span_from(text, 1))) ||
           span_starts_with(text, SPAN("{{"));
}

static bool is_script(const Field *field) {
    return field->part == PART_BODY && !byte_in(span_at(*field->bytes, 0), "{[") &&
           span_ends_with_nocase(message_media_type(field->message), SPAN("script"));
}

static bool is_quoted(const Value *value) {
    return value->layer->escaping == ESCAPING_JSON && value->text.ptr == value->layer->text.ptr &&
           (value->kind == VALUE_STRING || value->kind == VALUE_MENTION);
}

// A <script>, or a source file in a source map.
static bool holds_code(const Value *value) {
    return value->kind == VALUE_ELEMENT
               ? span_equal_nocase(value->name, SPAN("script"))
               : value->parent && span_equal(value->parent->name, SPAN("sourcesContent"));
}

bool is_only_code(const Value *value, Span secret) {
    if (value->field->part != PART_BODY)
        return false;
    // A URL stands in a string or a comment.
    bool in_string = value->kind == VALUE_URL_USER || value->kind == VALUE_URL_PASSWORD;
    const Value *outer = value;
    for (; outer && !holds_code(outer); outer = outer->parent)
        in_string |= is_quoted(outer) || outer->kind == VALUE_ATTRIBUTE;
    // A page's own script is where a server hands data over, as JSON.
    bool is_data = value_is_json(value) && value->name.ptr && !value->bare_key;
    if ((!outer || is_data) && !is_script(value->field))
        return false;
    if (span_until(secret, 0, "(){}[]<>;,'\"` ") < secret.len || looks_like_version_or_date(secret))
        return true;
    if (in_string)
        return !looks_like_credential(secret);
    return secret.len < SHORTEST_BARE_IN_CODE || !looks_generated(secret);
}

// HTML's accesskey names a key of the keyboard.
static bool is_shortcut(const Value *value) {
    return value->text.len && value->text.len == (size_t)g_utf8_skip[(guchar)value->text.ptr[0]] &&
           span_equal_nocase(value->name, SPAN("accesskey"));
}

// An error lists its complaints by field, as in {"password": ["This field is required."]}. Whatever
// it quotes of the request is an echo.
static bool is_complaint(const Value *value) {
    const Message *message = value->field->message;
    if (!value_is_json(value) || !message || message->status < 400)
        return false;
    size_t count = 0;
    Span rest = value->text;
    for (Span word; span_split(&rest, ' ', &word); count++) {
        if (looks_like_credential(word))
            return false;
    }
    return count >= PASSPHRASE_WORDS;
}

// A + that was not escaped has been read as a space.
static Span with_plus_signs(const Value *value, Span secret) {
    const Layer *layer = value->layer;
    return layer->escaping == ESCAPING_FORM && secret.len == layer->raw.len ? layer->raw : secret;
}

// In YAML or an INI file, a password needs no quotes and no digit. Prose and code go on after a
// word, or name a variable.
static bool is_configured_password(const Value *value) {
    if (value->kind != VALUE_MENTION || !names_password(value->name))
        return false;
    Span word;
    Span text = mention_context(value, &word);
    size_t start = (size_t)(word.ptr - text.ptr);
    while (start > 0 && byte_in(text.ptr[start - 1], " \t:="))
        start--;
    start -= MIN(start, value->name.len);
    while (start > 0 && byte_in(text.ptr[start - 1], " \t"))
        start--;
    Span after = span_between(span_end(word), span_end(text));
    return (start == 0 || text.ptr[start - 1] == '\n') && byte_in(span_at(after, 0), "\r\n") &&
           word.len >= SHORTEST_CONFIGURED &&
           span_skip(word, 0, "abcdefghijklmnopqrstuvwxyz-") == word.len && !is_setting(word) &&
           span_find(word, SPAN("pass")) == SPAN_NOT_FOUND &&
           !word_is_among(word, "required optional redacted encrypted incorrect disabled");
}

static bool is_taken(const Value *value, Span secret, RuleTakes takes) {
    bool is_pin = secret.len >= SHORTEST_PIN && span_is_digits(secret);
    secret = with_plus_signs(value, secret);
    switch (takes) {
    case TAKE_TEXT:
        return value->kind == VALUE_NUMBER
                   ? is_pin
                   : !is_setting(secret) && !looks_like_version_or_date(secret);
    case TAKE_CREDENTIAL:
        return value->kind == VALUE_NUMBER ? is_pin : looks_like_code(secret);
    case TAKE_RANDOM:
        return looks_random(secret);
    default:
        return true;
    }
}

// A name that the user gave is no guess, so it takes every string.
Span credential_in(const Value *value, const Rule *rule) {
    if (value->kind == VALUE_LITERAL || is_shortcut(value) || (!rule->line && is_complaint(value)))
        return SPAN("");
    Span secret = without_scheme(value);
    // After "Bearer", a long word needs no digit; the "token" of "Bearer token" is prose.
    bool after_scheme = secret.len < value->text.len && secret.len >= LONG_WORD;
    bool prose =
        value->doubtful && !after_scheme &&
        (!looks_like_credential(with_plus_signs(value, secret)) || is_expression(secret)) &&
        !is_configured_password(value);
    if (prose || !is_taken(value, secret, rule->takes))
        return SPAN("");
    return !(rule->line && is_quoted(value)) && is_only_code(value, secret) ? SPAN("") : secret;
}

static size_t count_words(Span text) {
    size_t count = 0;
    for (Span word; name_take_word(&text, &word);)
        count++;
    return count;
}

// Says where a secret is, or is changed: /run/secrets/db, https://id.test/oauth/token.
static bool is_plain_address(Span text) {
    if (span_starts_with(text, SPAN("http")))
        text = span_from(text, span_skip(text, span_until(text, 0, ":"), ":"));
    if (span_at(text, 0) != '/' || span_skip_alnum(text, 0, "/-_.:") < text.len)
        return false;
    size_t count = 0;
    for (Span segment; span_split(&text, '/', &segment); count += segment.len > 0) {
        if (looks_generated(segment))
            return false;
    }
    return count > 1;
}

// Such as "Password must have 8 characters", or any words in a script that is not Latin.
static bool is_caption(Span text) {
    if (!has_digit(text) && span_is_utf8(text) &&
        (size_t)g_utf8_strlen(text.ptr, (gssize)text.len) * 3 < text.len * 2)
        return true;
    bool is_sentence = g_ascii_isupper(span_at(text, 0));
    size_t count = 0;
    for (Span word; is_sentence && span_split(&text, ' ', &word); count++)
        is_sentence = looks_like_words(word) || (span_is_digits(word) && word.len < SHORTEST_PIN);
    return is_sentence && count > PASSPHRASE_WORDS;
}

bool credential_may_echo(const Value *value, Span secret, bool is_typed) {
    if (is_typed)
        return true;
    if (looks_like_version_or_date(secret) || is_signing_scope(value->text) ||
        (value->field->role != ROLE_REQUEST && (is_plain_address(secret) || is_caption(secret))))
        return false;
    if (!looks_like_words(secret))
        return true;
    // In an answer, words under a secret name are mostly a label or a complaint.
    if (value->field->role != ROLE_REQUEST)
        return span_find_byte(secret, ' ') == SPAN_NOT_FOUND &&
               count_words(secret) >= PASSPHRASE_WORDS;
    return value->field->part != PART_BODY || count_words(secret) > 1;
}
