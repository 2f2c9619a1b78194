#include "drive/serve/fresh.h"

#include "core/base/base64.h"
#include "decode/document/words.h"
#include "decode/time/notation.h"
#include "decode/values/randomness.h"
#include "decode/values/recoding.h"
#include "decode/values/value_format.h"

#include <inttypes.h>

#define DIGITS G_CSET_DIGITS
#define FIRST_DIGITS "123456789"
#define HEX DIGITS "abcdef"
// These stand in every kind of base64, and need no escape anywhere.
#define LETTERS_AND_DIGITS G_CSET_A_2_Z G_CSET_a_2_z DIGITS
#define JWT_HEADER "{\"alg\":\"HS256\",\"typ\":\"JWT\"}"

enum {
    TOKEN_LENGTH = 32,
    NUMBER_LENGTH = 9, // which any integer type holds
    BCRYPT_REST = 53,
    SALT_LENGTH = 16,
    CRYPT_DIGEST = 86,
    JWT_SIGNATURE = 43,
    JWT_LIFE_S = 24 * 3600,
    LONGEST_PREFIX = 8
};

static char random_of(const char *alphabet) {
    return alphabet[g_random_int_range(0, (gint32)strlen(alphabet))];
}

static void append_random(GString *out, const char *alphabet, size_t count) {
    while (count--)
        g_string_append_c(out, random_of(alphabet));
}

static void append_moved_claims(GString *out, Span encoded, int64_t shift_us) {
    g_autoptr(GString) claims = base64_decode(encoded);
    g_autoptr(GString) moved = g_string_new(NULL);
    for (Span rest = span_of_buffer(claims); rest.len;) {
        const char *start = rest.ptr;
        Span word = words_take(&rest);
        Span before = span_between(start, word.ptr);
        span_append(moved, before);
        bool is_number = span_ends_with(span_trim(before), SPAN(":"));
        if (!is_number || time_of(word).notation != NOTATION_SECONDS ||
            !time_append_moved(moved, word, shift_us))
            span_append(moved, word);
    }
    recoding_append(out, RECODING_BASE64_WEB_BARE, span_of_buffer(moved));
}

static void append_jwt(GString *out, Span known, int64_t shift_us) {
    Span header;
    Span claims;
    if (known.len && span_split(&known, '.', &header) && span_split(&known, '.', &claims)) {
        span_append(out, header);
        append_moved_claims(g_string_append_c(out, '.'), claims, shift_us);
    } else {
        int64_t now_s = g_get_real_time() / G_USEC_PER_SEC;
        g_autofree char *made_up = g_strdup_printf(
            "{\"sub\":\"1\",\"iat\":%" PRId64 ",\"exp\":%" PRId64 "}", now_s, now_s + JWT_LIFE_S);
        recoding_append(out, RECODING_BASE64_WEB_BARE, SPAN(JWT_HEADER));
        recoding_append(g_string_append_c(out, '.'), RECODING_BASE64_WEB_BARE,
                        span_of_string(made_up));
    }
    append_random(g_string_append_c(out, '.'), LETTERS_AND_DIGITS, JWT_SIGNATURE - 1);
    // The bits that base64 has left over must be zero.
    g_string_append_c(out, 'A');
}

// Punctuation stays, and a prefix such as "ghp_". So does the letter before base64's padding.
static void append_like(GString *out, Span known) {
    bool is_hex = span_skip(known, 0, HEX "ABCDEF-") == known.len;
    size_t prefix = span_skip(known, 0, G_CSET_a_2_z);
    prefix = prefix < LONGEST_PREFIX && byte_in(span_at(known, prefix), "_.-:") ? prefix : 0;
    for (size_t i = 0; i < known.len; i++) {
        char byte = known.ptr[i];
        if (i < prefix || !g_ascii_isalnum(byte) || span_at(known, i + 1) == '=')
            g_string_append_c(out, byte);
        else if (g_ascii_isdigit(byte))
            g_string_append_c(out, random_of(i ? DIGITS : FIRST_DIGITS));
        else if (g_ascii_islower(byte))
            g_string_append_c(out, random_of(is_hex ? "abcdef" : G_CSET_a_2_z));
        else
            g_string_append_c(out, random_of(is_hex ? "ABCDEF" : G_CSET_A_2_Z));
    }
}

static void append_of_format(GString *out, ValueFormat format) {
    if (format == VALUE_FORMAT_UUID) {
        g_autofree char *uuid = g_uuid_string_random();
        g_string_append(out, uuid);
    } else if (format == VALUE_FORMAT_BCRYPT) {
        append_random(g_string_append(out, "$2b$10$"), LETTERS_AND_DIGITS, BCRYPT_REST);
    } else if (format == VALUE_FORMAT_CRYPT) {
        append_random(g_string_append(out, "$6$"), LETTERS_AND_DIGITS, SALT_LENGTH);
        append_random(g_string_append_c(out, '$'), LETTERS_AND_DIGITS, CRYPT_DIGEST);
    } else if (format == VALUE_FORMAT_DIGITS) {
        append_random(g_string_append_c(out, random_of(FIRST_DIGITS)), DIGITS, NUMBER_LENGTH - 1);
    } else {
        append_random(out, format == VALUE_FORMAT_HEX ? HEX : LETTERS_AND_DIGITS, TOKEN_LENGTH);
    }
}

// A client may read what base64 of text says.
static bool is_constant(Span known) {
    g_autoptr(GString) text = base64_decode_text(known);
    return !looks_random(known) || (text && !looks_generated(span_of_buffer(text)));
}

Span fresh_value(Arena *arena, const RecordedSecret *secret, bool is_number, int64_t shift_us) {
    ValueFormat format = is_number ? VALUE_FORMAT_DIGITS : value_format_named(secret->format);
    Span known = secret->value;
    if (known.ptr && format != VALUE_FORMAT_JWT && is_constant(known))
        return known;
    GString *out = g_string_new(NULL);
    if (format == VALUE_FORMAT_JWT)
        append_jwt(out, known.ptr ? known : secret->claims, shift_us);
    else if (known.ptr && format != VALUE_FORMAT_UUID)
        append_like(out, known);
    else
        append_of_format(out, format);
    return arena_adopt(arena, out);
}

bool token_has_expired(Span token, int64_t now_us) {
    Span encoded;
    if (!jwt_length(token) || !span_split(&token, '.', &encoded) ||
        !span_split(&token, '.', &encoded))
        return false;
    g_autoptr(GString) claims = base64_decode(encoded);
    const char *expiry = strstr(claims->str, "\"exp\":");
    return expiry &&
           g_ascii_strtoll(expiry + strlen("\"exp\":"), NULL, 10) <= now_us / G_USEC_PER_SEC;
}
