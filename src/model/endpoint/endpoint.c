#include "model/endpoint/endpoint.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

enum {
    ULID_LENGTH = 26,
    LONG_HEX = 12,
    LONGEST_EXTENSION = 5
};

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
    Span path = span_slice(request->path, 0, span_until(request->path, 0, "#"));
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
           is_ulid(text) || (text.len >= LONG_HEX && is_made_of(text, HEX_DIGITS));
}

bool segment_looks_like_id(Span segment) {
    if (span_find(segment, SPAN("__REDACTED_")) != SPAN_NOT_FOUND)
        return true;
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

static bool needs_encoding(char byte) {
    return !g_ascii_isgraph(byte) || byte == '{' || byte == '}';
}

static void append_literal(GString *out, Span text) {
    for (size_t i = 0; i < text.len; i++) {
        if (needs_encoding(text.ptr[i]))
            g_string_append_printf(out, "%%%02X", (unsigned char)text.ptr[i]);
        else
            g_string_append_c(out, text.ptr[i]);
    }
}

static bool is_parameter(Span text, const TemplateHooks *hooks) {
    return text.len && (segment_looks_like_id(text) ||
                        (hooks->was_issued && hooks->was_issued(text, hooks->context)));
}

// What stands before ".json" or ":cancel"; else all of the segment.
static Span stem_of(Span segment) {
    Span stem = span_slice(segment, 0, span_until(segment, 0, ".:"));
    if (stem.len == segment.len)
        return segment;
    Span suffix = span_from(segment, stem.len + 1);
    bool plausible = segment.ptr[stem.len] == ':' || suffix.len <= LONGEST_EXTENSION;
    bool is_word = g_ascii_isalpha(span_at(suffix, 0)) && is_made_of(suffix, LETTERS DIGITS);
    return plausible && is_word ? stem : segment;
}

// The segment, or its stem, if that is a parameter; else empty.
static Span parameter_in(Span segment, const TemplateHooks *hooks) {
    Span stem = stem_of(segment);
    if (stem.len < segment.len && is_parameter(stem, hooks))
        return stem;
    return span_slice(segment, 0, is_parameter(segment, hooks) ? segment.len : 0);
}

typedef struct {
    GString *out;
    const TemplateHooks *hooks;
    size_t parameters;
} Template;

static void append_piece(Template *template, Span piece) {
    const TemplateHooks *hooks = template->hooks;
    Span value = parameter_in(piece, hooks);
    if (value.len) {
        char name[sizeof "id18446744073709551615"] = "id";
        if (++template->parameters > 1)
            g_snprintf(name, sizeof name, "id%zu", template->parameters);
        g_string_append_c(template->out, '{');
        g_string_append(template->out, name);
        g_string_append_c(template->out, '}');
        if (hooks->parameter)
            hooks->parameter(span_of_string(name), value, hooks->context);
    }
    append_literal(template->out, span_from(piece, value.len));
}

// The word and the value of "cart;jsessionid=7" are judged apart.
static void append_segment(Template *template, Span segment) {
    size_t end = span_until(segment, 0, ";");
    append_piece(template, span_slice(segment, 0, end));
    while (end < segment.len) {
        size_t start = end;
        size_t value = span_until(segment, start + 1, "=;");
        value = span_at(segment, value) == '=' ? value + 1 : start + 1;
        end = span_until(segment, value, ";");
        append_literal(template->out, span_slice(segment, start, value));
        append_piece(template, span_slice(segment, value, end));
    }
}

void endpoint_append_template(GString *out, const Message *request, const TemplateHooks *hooks) {
    static const TemplateHooks none;
    Template template = {out, hooks ? hooks : &none, 0};
    Span rest = endpoint_path(request);
    Span segment;
    if (span_split(&rest, '/', &segment))
        append_literal(out, segment);
    while (span_split(&rest, '/', &segment)) {
        g_string_append_c(out, '/');
        append_segment(&template, segment);
    }
}

void endpoint_append_method(GString *out, const Message *request) {
    append_literal(out, endpoint_method(request));
}

void endpoint_append_name(GString *out, const Message *request, const TemplateHooks *hooks) {
    endpoint_append_method(out, request);
    g_string_append_c(out, ' ');
    endpoint_append_template(out, request, hooks);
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
    if (span_at(template, 0) != '%' || !needs_encoding(byte))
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

bool endpoint_path_matches(Span template, const Message *request) {
    Span path = endpoint_path(request);
    for (Span wanted, segment; span_split(&template, '/', &wanted);) {
        if (!span_split(&path, '/', &segment) || !segment_matches(wanted, segment))
            return false;
    }
    Span surplus;
    return !span_split(&path, '/', &surplus);
}

bool endpoint_matches(Span method, Span template, const Message *request) {
    bool any_method = !method.ptr || span_equal(method, SPAN("*"));
    return (any_method || span_equal_nocase(method, endpoint_method(request))) &&
           endpoint_path_matches(template, request);
}
