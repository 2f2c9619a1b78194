#include "model/endpoint/endpoint.h"

#include "core/base/byte_vector.h"
#include "core/base/words.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

enum {
    ULID_LENGTH = 26,
    LONG_HEX = 12
};

static inline ByteVector bytes_between(ByteVector bytes, uint8_t first, uint8_t last) {
    return (ByteVector)((ByteVector)(bytes - first) <= (uint8_t)(last - first));
}

static inline ByteVector all_but_hex(ByteVector bytes) {
    return ~(byte_vector_digits(bytes) | bytes_between(bytes | 0x20, 'a', 'f'));
}

static bool is_made_of(Span text, const char *set) {
    return text.len && span_skip(text, 0, set) == text.len;
}

Span endpoint_method(const Message *request) {
    static const char *const usual[] = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"};
    Span override = headers_find(&request->headers, SPAN("X-HTTP-Method-Override"));
    if (!is_made_of(override, LETTERS "-"))
        return request->method;
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        if (span_equal_nocase(override, span_of_string(usual[i])))
            return span_of_string(usual[i]);
    }
    return override;
}

Span endpoint_path(const Message *request) {
    Span path = request->path;
    path.len = MIN(span_find_byte(path, '#'), path.len);
    if (span_at(path, 0) == '/')
        return path;
    size_t scheme = span_skip(path, 0, LETTERS);
    if (!scheme || !span_starts_with(span_from(path, scheme), SPAN("://")))
        return path;
    path = span_from(path, span_until(path, scheme + strlen("://"), "/"));
    return path.len ? path : SPAN("/");
}

// It begins with a time, whose first digit is 0 until the year 3084.
static bool is_ulid(Span text) {
    return text.len == ULID_LENGTH && text.ptr[0] == '0' &&
           is_made_of(text, DIGITS "ABCDEFGHJKMNPQRSTVWXYZ");
}

static bool is_one_id(Span text) {
    return span_is_digits(span_from(text, span_at(text, 0) == '-')) || text_is_uuid(text) ||
           is_ulid(text) || (text.len >= LONG_HEX && !bytes_hold(text.ptr, text.len, all_but_hex));
}

static inline ByteVector all_but_digits(ByteVector bytes) {
    return ~byte_vector_digits(bytes);
}

static inline ByteVector underscores(ByteVector bytes) {
    return (ByteVector)(bytes == '_');
}

bool segment_looks_like_id(Span segment) {
    if (!bytes_hold(segment.ptr, segment.len, all_but_digits))
        return segment.len > 0;
    Span redacted = SPAN("__REDACTED_");
    if (segment.len >= redacted.len && bytes_hold(segment.ptr, segment.len, underscores) &&
        (span_starts_with(segment, redacted) || span_find(segment, redacted) != SPAN_NOT_FOUND))
        return true;
    if (segment.len >= LONG_HEX && !bytes_hold(segment.ptr, segment.len, all_but_hex))
        return true;
    if (!g_ascii_isxdigit(span_at(segment, 0)) && span_at(segment, 0) != '-')
        return false;
    for (;;) {
        size_t end = span_until(segment, 0, ",%");
        if (!is_one_id(span_slice(segment, 0, end)))
            return false;
        segment = span_from(segment, end);
        if (!segment.len)
            return true;
        if (segment.ptr[0] == '%' && !span_starts_with_nocase(segment, SPAN("%2C")))
            return false;
        segment = span_from(segment, segment.ptr[0] == '%' ? strlen("%2C") : 1);
    }
}

// The length of the * or {name} that `template` starts with, or 0.
static size_t wildcard_length(Span template) {
    if (span_at(template, 0) == '*')
        return 1;
    size_t close = span_at(template, 0) == '{' ? span_find_byte(template, '}') : SPAN_NOT_FOUND;
    return close == SPAN_NOT_FOUND ? 0 : close + 1;
}

// How many bytes at the start of `template` spell `byte`, or 0.
static size_t literal_length(Span template, char byte) {
    if (template.len && g_ascii_tolower(template.ptr[0]) == g_ascii_tolower(byte))
        return 1;
    if (span_at(template, 0) != '%' || !endpoint_encodes(byte))
        return 0;
    int high = g_ascii_xdigit_value(span_at(template, 1));
    int low = g_ascii_xdigit_value(span_at(template, 2));
    return high >= 0 && low >= 0 && high * 16 + low == (unsigned char)byte ? 3 : 0;
}

// On a mismatch only the latest wildcard takes more, which is enough and cannot blow up.
static bool segment_matches(Span template, Span segment) {
    Span after_wildcard = SPAN_ABSENT;
    size_t wildcard_end = 0;
    for (size_t at = 0; at < segment.len;) {
        size_t length = wildcard_length(template);
        if (length) {
            at += template.ptr[0] == '{';
            after_wildcard = template = span_from(template, length);
            wildcard_end = at;
        } else if ((length = literal_length(template, segment.ptr[at])) != 0) {
            template = span_from(template, length);
            at++;
        } else if (after_wildcard.ptr) {
            template = after_wildcard;
            at = ++wildcard_end;
        } else {
            return false;
        }
    }
    return span_skip(template, 0, "*") == template.len;
}

// Takes the segments that fit off `path`, which is absent if none is left.
static bool take_matching(Span template, Span *path) {
    for (Span wanted, segment; span_split(&template, '/', &wanted);) {
        if (!span_split(path, '/', &segment) || !segment_matches(wanted, segment))
            return false;
    }
    return true;
}

bool endpoint_path_matches(Span template, const Message *request) {
    Span path = endpoint_path(request);
    return take_matching(template, &path) && !path.ptr;
}

bool endpoint_method_only_reads(const Message *request) {
    return word_is_among(endpoint_method(request), "GET HEAD OPTIONS");
}

bool endpoint_method_matches(Span method, const Message *request) {
    return !method.ptr || span_equal(method, SPAN("*")) ||
           span_equal_nocase(method, endpoint_method(request));
}

bool endpoint_matches(Span method, Span template, const Message *request) {
    return endpoint_method_matches(method, request) && endpoint_path_matches(template, request);
}

bool endpoint_begins_with(Span method, Span template, const Message *request) {
    Span path = endpoint_path(request);
    return endpoint_method_matches(method, request) && take_matching(template, &path);
}
