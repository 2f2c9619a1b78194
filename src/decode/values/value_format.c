#include "decode/values/value_format.h"

#include "decode/values/randomness.h"

enum {
    BCRYPT_LENGTH = 60,
    SHORTEST_HASH = 20, // of the digest alone
    LONGEST_HASH = 300,
    SHORTEST_HEX = 8,
    SHORTEST_BASE64 = 16
};

static const char *const NAMES[VALUE_FORMAT_COUNT] = {NULL,    "uuid",   "jwt", "bcrypt",
                                                      "crypt", "digits", "hex", "base64"};

size_t jwt_length(Span text) {
    if (!span_starts_with(text, SPAN("eyJ")))
        return 0;
    size_t end = span_skip_alnum(text, 0, "-_");
    size_t header = end;
    size_t dots = 0;
    // A signed token has three parts, the last perhaps empty; an encrypted one has five.
    for (; span_at(text, end) == '.' && dots < 4; dots++) {
        size_t next = span_skip_alnum(text, end + 1, "-_");
        if (next == end + 1 && dots >= 2 && span_at(text, next) != '.')
            break;
        end = next;
    }
    return header >= 10 && dots >= 2 && end > header + 4 ? end : 0;
}

static size_t hash_method_length(Span text) {
    static const char *const methods[] = {
        "$2a$",      "$2b$",    "$2x$",    "$2y$",    "$1$",     "$5$",
        "$6$",       "$7$",     "$y$",     "$gy$",    "$apr1$",  "$argon2",
        "$scrypt",   "$pbkdf2", "$sha1$",  "$bcrypt", "$P$",     "$H$",
        "$S$",       "{SHA",    "{SSHA",   "{MD5}",   "{SMD5}",  "pbkdf2_",
        "pbkdf2:",   "scrypt:", "scrypt$", "argon2$", "bcrypt$", "bcrypt_sha256$",
        "SCRAM-SHA-"};
    bool may_start = byte_in(span_at(text, 0), "${") ||
                     (byte_in(span_at(text, 0), "psabS") && byte_in(span_at(text, 1), "bcrC"));
    for (size_t i = 0; may_start && i < G_N_ELEMENTS(methods); i++) {
        if (text.ptr[0] == methods[i][0] && span_starts_with(text, span_of_string(methods[i])))
            return strlen(methods[i]);
    }
    return 0;
}

// The method, then its settings, a salt and the digest, with $ or a colon between them.
size_t password_hash_length(Span text) {
    size_t at = hash_method_length(text);
    if (!at)
        return 0;
    text.len = MIN(text.len, LONGEST_HASH);
    bool delimited = !g_ascii_isalpha(text.ptr[0]) || text.ptr[at - 1] == '$';
    size_t end = 0;
    for (;; at++) {
        size_t start = at;
        at = span_skip_alnum(text, at, "./+-_=");
        if (delimited && at - start >= SHORTEST_HASH && looks_random(span_slice(text, start, at)))
            end = at;
        if (!byte_in(span_at(text, at), "$:") && (end || !byte_in(span_at(text, at), ",}")))
            break;
        delimited |= text.ptr[at] == '$';
    }
    bool bcrypt = span_starts_with(text, SPAN("$2"));
    return bcrypt ? MIN(end, BCRYPT_LENGTH) : end;
}

static bool is_hex(Span text) {
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isxdigit(text.ptr[i]))
            return false;
    }
    return true;
}

static bool is_base64(Span text) {
    size_t end = MAX(span_skip_alnum(text, 0, "+/"), span_skip_alnum(text, 0, "-_"));
    return end && text.len - end <= 2 && span_skip(text, end, "=") == text.len;
}

bool value_fits_format(Span text, ValueFormat format) {
    if (!text.len)
        return format == VALUE_FORMAT_NONE;
    switch (format) {
    case VALUE_FORMAT_UUID:
        return text_is_uuid(text);
    case VALUE_FORMAT_JWT:
        return jwt_length(text) == text.len;
    case VALUE_FORMAT_BCRYPT:
        return span_starts_with(text, SPAN("$2")) && text.len == BCRYPT_LENGTH &&
               span_skip_alnum(text, 0, "$./") == text.len;
    case VALUE_FORMAT_CRYPT:
        return password_hash_length(text) == text.len;
    case VALUE_FORMAT_DIGITS:
        return span_is_digits(text);
    case VALUE_FORMAT_HEX:
        return is_hex(text);
    case VALUE_FORMAT_BASE64:
        return is_base64(text);
    default:
        return true;
    }
}

ValueFormat value_format_of(Span text) {
    ValueFormat format = VALUE_FORMAT_UUID;
    while (format < VALUE_FORMAT_COUNT && !value_fits_format(text, format))
        format++;
    bool by_chance =
        (format == VALUE_FORMAT_HEX && (text.len < SHORTEST_HEX || !has_digit(text))) ||
        (format == VALUE_FORMAT_BASE64 && (text.len < SHORTEST_BASE64 || !looks_random(text)));
    return by_chance || format == VALUE_FORMAT_COUNT ? VALUE_FORMAT_NONE : format;
}

const char *value_format_name(ValueFormat format) {
    return NAMES[format];
}

ValueFormat value_format_named(Span name) {
    for (ValueFormat format = VALUE_FORMAT_UUID; format < VALUE_FORMAT_COUNT; format++) {
        if (span_equal(name, span_of_string(NAMES[format])))
            return format;
    }
    return VALUE_FORMAT_NONE;
}
