#include "sanitise/redact/credential.h"

#include "core/base/words.h"
#include "decode/values/randomness.h"

enum {
    LONGEST_SCHEME = 24,
    LONG_WORD = 12
};

// A scheme that is not well known is any plain word in front of the credential.
static Span after_any_scheme(Span text) {
    size_t end = 0;
    size_t digits = 0;
    for (; g_ascii_isalnum(span_at(text, end)) || byte_in(span_at(text, end), "-_"); end++)
        digits += g_ascii_isdigit(text.ptr[end]) ? 1 : 0;
    bool plain = digits == 0 || (digits == 1 && g_ascii_isupper(text.ptr[0])) ||
                 name_has_word(span_slice(text, 0, end), "SHA HMAC");
    bool scheme = plain && end <= LONGEST_SCHEME && byte_in(span_at(text, end), " \t");
    return scheme ? span_from(text, span_skip(text, end, " \t")) : text;
}

Span credential_in_parameter(Span text) {
    if (!span_starts_with_nocase(text, SPAN("token=")))
        return text;
    Span value = span_from(text, strlen("token="));
    if (value.len > 2 && value.ptr[0] == '"' && value.ptr[value.len - 1] == '"')
        value = span_slice(value, 1, value.len - 1);
    return value.len && span_until(value, 0, "\", \t") == value.len ? value : text;
}

static Span without_scheme(const Value *value) {
    Span text = value->text;
    if (span_ends_with_nocase(value->name, SPAN("Authorization")))
        return span_equal_nocase(text, SPAN("Bearer"))
                   ? SPAN("")
                   : credential_in_parameter(after_any_scheme(text));
    Span credential = text_after_scheme(text);
    // A password may be "Basic Instinct".
    bool phrase = credential.len < text.len &&
                  name_has_word(value->name, "password passwd passphrase pass pwd secret answer");
    return phrase ? text : credential;
}

// In a script, token=t assigns a variable.
static bool is_code(const Value *value) {
    if (value->kind != VALUE_MENTION || value->layer->escaping != ESCAPING_FORM)
        return false;
    const Field *field = value->field;
    return value_is_in_element(value, SPAN("script")) ||
           (!value->parent && field->part == PART_BODY &&
            span_ends_with_nocase(message_media_type(field->message), SPAN("script")));
}

// HTML's accesskey names a key of the keyboard.
static bool is_shortcut(const Value *value) {
    return value->kind == VALUE_ATTRIBUTE && value->text.len == 1 &&
           span_equal_nocase(value->name, SPAN("accesskey"));
}

Span credential_in(const Value *value) {
    if (value->kind == VALUE_LITERAL || is_shortcut(value))
        return SPAN("");
    Span secret = without_scheme(value);
    // After "Bearer", a long word needs no digit; the "token" of "Bearer token" is prose.
    bool after_scheme = secret.len < value->text.len && secret.len >= LONG_WORD;
    bool unsure = (value->doubtful || is_code(value)) && !after_scheme;
    return unsure && !looks_like_credential(secret) ? SPAN("") : secret;
}
