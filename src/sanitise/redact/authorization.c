#include "sanitise/redact/authorization.h"

#include "core/base/words.h"
#include "core/json/scan.h"

// Any other parameter is taken for a secret.
#define PUBLIC_PARAMETERS                                                                          \
    "username user userid email realm uri algorithm qop nc charset userhash signedheaders "        \
    "headers "                                                                                     \
    "keyid id created expires ts timestamp version client device deviceid oauth_timestamp "        \
    "oauth_version oauth_signature_method oauth_callback"

enum {
    LONGEST_SCHEME = 24
};

// A scheme that is not well known is any plain word in front of the credential.
Span authorization_credentials(Span header) {
    Span word = span_slice(header, 0, span_skip_alnum(header, 0, "-_"));
    size_t digits = 0;
    for (size_t i = 0; i < word.len; i++)
        digits += g_ascii_isdigit(word.ptr[i]) ? 1 : 0;
    bool signs = word.len <= LONGEST_SCHEME && name_has_word(word, "SHA HMAC");
    if (word.len == header.len && (span_equal_nocase(word, SPAN("Bearer")) ||
                                   (signs && span_find(word, SPAN("-SHA")) != SPAN_NOT_FOUND)))
        return span_from(header, header.len);
    bool plain = digits == 0 || (digits == 1 && g_ascii_isupper(header.ptr[0])) || signs;
    bool scheme = plain && word.len <= LONGEST_SCHEME && byte_in(span_at(header, word.len), " \t");
    return scheme ? span_from(header, span_skip(header, word.len, " \t")) : header;
}

// False, with `list` as it was, unless it starts with name=value and then a comma or its end.
static bool take_parameter(Span *list, Span *name, Span *value) {
    size_t equals = span_skip_alnum(*list, 0, "-_");
    if (!equals || span_at(*list, equals) != '=' || span_at(*list, equals + 1) == '=')
        return false;
    size_t end = span_until(*list, equals, ", \t");
    *name = span_slice(*list, 0, equals);
    *value = span_slice(*list, equals + 1, end);
    if (span_at(*value, 0) == '"') {
        JsonString quoted = json_scan_string(*list, equals + 1);
        *value = quoted.raw;
        end = quoted.end;
    }
    end = span_skip(*list, end, " \t");
    if (end < list->len && list->ptr[end] != ',')
        return false;
    *list = span_from(*list, span_skip(*list, end, ", \t"));
    return true;
}

bool credentials_are_parameters(Span credentials) {
    size_t count = 0;
    for (Span name, value; take_parameter(&credentials, &name, &value);)
        count++;
    return count >= 2 && !credentials.len;
}

bool credentials_take_secret(Span *credentials, Span *secret) {
    for (Span name; take_parameter(credentials, &name, secret);) {
        if (secret->len && !word_is_among(name, PUBLIC_PARAMETERS) && !is_signing_scope(*secret))
            return true;
    }
    return false;
}

Span credential_in_parameter(Span text) {
    Span rest = text;
    Span name;
    Span value;
    bool lone = take_parameter(&rest, &name, &value) && !rest.len && value.len &&
                span_equal_nocase(name, SPAN("token"));
    return lone ? value : text;
}
