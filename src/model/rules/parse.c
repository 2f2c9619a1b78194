// Reads ofcap.ini. inih is fed one line at a time, and only that line's start: as distributions
// build it, it cuts long lines and section names, and does not tell which line it is on.
#include "model/rules/parse.h"

#include "core/base/error.h"

#include <ini.h>

#define LIMIT_KEY "max_decompressed_mib"

enum {
    LARGEST_LIMIT_MIB = 1 << 20
};

typedef enum {
    SECTION_NONE,
    SECTION_REDACT,
    SECTION_COMPARE
} Section;

typedef struct {
    Rules *rules;
    Span unread;
    Span line; // without its comment
    unsigned line_number;
    const char *line_buffer; // inih's copy of the line's start
    bool awaits_pair;        // inih has been given a line that must reach on_pair
    Section section;
    Span method;
    Span endpoint;
    GError *error;
} Parser;

G_GNUC_PRINTF(2, 3) static bool refuse(Parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!parser->error)
        parser->error = g_error_new(OFCAP_ERROR, OFCAP_ERROR_FAILED, "%s, line %u: %s",
                                    parser->rules->path, parser->line_number, cause);
    return false;
}

static const char *terminated(Parser *parser, Span text) {
    return arena_copy(&parser->rules->arena, text).ptr;
}

static size_t until_unescaped(Span text, size_t at, const char *set) {
    while (at < text.len && !byte_in(text.ptr[at], set))
        at += text.ptr[at] == '\\' ? 2 : 1;
    return MIN(at, text.len);
}

static Span without_comment(Span line) {
    size_t at = until_unescaped(line, 0, ";#");
    while (at > 0 && at < line.len && !byte_in(line.ptr[at - 1], " \t]"))
        at = until_unescaped(line, at + 1, ";#");
    return span_slice(line, 0, at);
}

static bool read_endpoint(Parser *parser, Span scope) {
    size_t space = span_until(scope, 0, " \t");
    Span endpoint = span_trim(span_from(scope, space));
    if (!endpoint.len || span_at(scope, 0) == '/')
        return refuse(parser, "expected a method and a path, as in [compare GET /trade/{id}]");
    parser->method = arena_copy(&parser->rules->arena, span_slice(scope, 0, space));
    parser->endpoint = arena_copy(&parser->rules->arena, endpoint);
    for (char *letter = (char *)parser->method.ptr; *letter; letter++)
        *letter = g_ascii_toupper(*letter);
    return true;
}

static bool read_section(Parser *parser, Span line) {
    static const char *const sections[] = {"redact", "compare", NULL};
    if (!span_ends_with(line, SPAN("]")))
        return refuse(parser, "a section's name must end with ]");
    Span name = span_trim(span_slice(line, 1, line.len - 1));
    Span word = span_slice(name, 0, span_until(name, 0, " \t"));
    Span scope = span_trim(span_from(name, word.len));
    parser->method = parser->endpoint = SPAN_ABSENT;
    if (span_equal_nocase(word, SPAN("compare"))) {
        parser->section = SECTION_COMPARE;
        return !scope.len || read_endpoint(parser, scope);
    }
    parser->section = SECTION_REDACT;
    return span_equal_nocase(name, SPAN("redact")) ||
           refuse(parser, "unknown section [%s]; did you mean [%s]?", terminated(parser, name),
                  nearest_word(terminated(parser, word), sections));
}

static bool is_pair(Span line) {
    size_t at = 0;
    while (g_ascii_isalpha(span_at(line, at)) || span_at(line, at) == '_')
        at++;
    size_t sign = span_skip(line, at, " \t");
    // Not a name such as wsse:Nonce.
    return at > 0 && (span_at(line, sign) == '=' ||
                      (span_at(line, sign) == ':' && !g_ascii_isalpha(span_at(line, sign + 1))));
}

static bool take_line(Parser *parser) {
    Span unread = parser->unread;
    size_t end = span_until(unread, 0, "\r\n");
    size_t line_end = span_starts_with(span_from(unread, end), SPAN("\r\n")) ? 2 : 1;
    parser->unread = span_from(unread, MIN(end + line_end, unread.len));
    parser->line_number++;
    Span line = without_comment(span_slice(unread, 0, end));
    if (!g_utf8_validate_len(line.ptr, line.len, NULL))
        return refuse(parser, "this is not UTF-8 text; save the file as UTF-8");
    Span trimmed = span_trim(line);
    // To inih, any indented line goes on with the list above it.
    bool starts_anew = !trimmed.len || trimmed.ptr[0] == '[' || is_pair(trimmed);
    parser->line = starts_anew ? trimmed : line;
    parser->awaits_pair = trimmed.len && trimmed.ptr[0] != '[';
    return span_at(trimmed, 0) != '[' || read_section(parser, trimmed);
}

static char *next_line(char *buffer, int size, void *stream) {
    Parser *parser = stream;
    if (parser->awaits_pair)
        refuse(parser, "expected [section] or key = value; indent a line to go on with a list");
    if (parser->error || !parser->unread.len || !take_line(parser))
        return NULL;
    Span shown = span_at(parser->line, 0) == '[' ? SPAN("[section]") : parser->line;
    size_t len = MIN(shown.len, (size_t)size - 3);
    memcpy(mempcpy(buffer, shown.ptr, len), "\n", sizeof "\n");
    parser->line_buffer = buffer;
    return buffer;
}

static Span unquoted(Span item) {
    bool quoted =
        item.len >= 2 && byte_in(item.ptr[0], "\"'") && item.ptr[item.len - 1] == item.ptr[0];
    return quoted ? span_slice(item, 1, item.len - 1) : item;
}

static bool check_format(Parser *parser, Span name) {
    const char *nearest = nearest_word(terminated(parser, name), FORMAT_NAMES);
    return span_equal_nocase(name, span_of_string(nearest)) ||
           refuse(parser, "unknown format '%s'; did you mean '%s'?", terminated(parser, name),
                  nearest);
}

static bool check_pattern(Parser *parser, RuleKind kind, Span pattern) {
    if (kind == RULE_FORMATS)
        return check_format(parser, pattern);
    // Each of these would be a rule that silently matches nothing, and so a leak.
    if (until_unescaped(pattern, 0, ";\t") < pattern.len ||
        (kind == RULE_HEADERS && span_until(pattern, 0, " :") < pattern.len))
        return refuse(parser, "'%s' is not one name; put commas between names",
                      terminated(parser, pattern));
    if (kind <= RULE_KEEP && until_unescaped(pattern, 0, "\"'") < pattern.len)
        return refuse(parser, "%s has a stray quote; write names without quotes",
                      terminated(parser, pattern));
    for (const char *at = pattern.ptr; at < pattern.ptr + pattern.len; at = g_utf8_next_char(at)) {
        gunichar point = g_utf8_get_char(at);
        bool lookalike = point >= 0x80 && (g_unichar_isspace(point) || g_unichar_ispunct(point) ||
                                           g_unichar_iszerowidth(point));
        if (kind < RULE_KEEP && lookalike)
            return refuse(parser, "'%s' holds U+%04X; type it again, or write * in its place",
                          terminated(parser, pattern), point);
    }
    if ((kind == RULE_HEADERS || kind == RULE_PARAMS) && pattern.ptr[0] == '/')
        return refuse(parser, "'%s' is a JSON Pointer, which belongs under keys",
                      terminated(parser, pattern));
    return true;
}

static bool read_list(Parser *parser, RuleKind kind, Span list) {
    if (list.len >= 2 && span_find_byte(unquoted(list), list.ptr[0]) == SPAN_NOT_FOUND)
        list = unquoted(list);
    for (size_t start = 0; start < list.len;) {
        size_t end = until_unescaped(list, start, ",");
        Span pattern = unquoted(span_trim(span_slice(list, start, end)));
        start = end + 1;
        if (!pattern.len)
            continue;
        if (!check_pattern(parser, kind, pattern))
            return false;
        rules_add(parser->rules, (Rule){.kind = kind,
                                        .pattern = pattern,
                                        .method = parser->method,
                                        .endpoint = parser->endpoint,
                                        .line = parser->line_number});
    }
    return true;
}

static bool read_limit(Parser *parser, Span value) {
    uint64_t mib = 0;
    if (!span_to_uint64(unquoted(value), &mib) || mib < 1 || mib > LARGEST_LIMIT_MIB)
        return refuse(parser, LIMIT_KEY " must be a whole number from 1 to %d, not '%s'",
                      LARGEST_LIMIT_MIB, terminated(parser, value));
    parser->rules->max_decompressed = mib << 20;
    return true;
}

static Section section_of(RuleKind kind) {
    return kind <= RULE_KEEP ? SECTION_REDACT : SECTION_COMPARE;
}

static bool read_pair(Parser *parser, const char *key, Span value) {
    const char *valid[RULE_KINDS + 2] = {0};
    size_t count = 0;
    for (RuleKind kind = 0; kind < RULE_KINDS; kind++) {
        bool here = section_of(kind) == parser->section;
        if (here || parser->section == SECTION_NONE)
            valid[count++] = rule_kind_name(kind);
        if (g_ascii_strcasecmp(key, rule_kind_name(kind)) != 0)
            continue;
        return here ? read_list(parser, kind, value)
                    : refuse(parser, "'%s' belongs under [%s]", key,
                             section_of(kind) == SECTION_REDACT ? "redact" : "compare");
    }
    if (g_ascii_strcasecmp(key, LIMIT_KEY) == 0)
        return parser->section == SECTION_REDACT
                   ? read_limit(parser, value)
                   : refuse(parser, "'%s' belongs under [redact]", key);
    valid[count] = parser->section == SECTION_REDACT ? LIMIT_KEY : NULL;
    return refuse(parser, "unknown key '%s'; did you mean '%s'?", key, nearest_word(key, valid));
}

static int on_pair(void *user, const char *section G_GNUC_UNUSED, const char *key,
                   const char *value) {
    Parser *parser = user;
    parser->awaits_pair = false;
    size_t start = MIN((size_t)(value - parser->line_buffer), parser->line.len);
    return read_pair(parser, key, span_trim(span_from(parser->line, start)));
}

bool rules_parse(Rules *rules, Span text, GError **error) {
    if (span_starts_with(text, SPAN("\xef\xbb\xbf")))
        text = span_from(text, 3);
    // Rules that were pasted from a web page have no-break spaces.
    g_autoptr(GString) spaced = g_string_new_len(text.ptr, (gssize)text.len);
    g_string_replace(spaced, "\xc2\xa0", " ", 0);
    Parser parser = {.rules = rules, .unread = span_of_buffer(spaced)};
    int bad_line = ini_parse_stream(next_line, &parser, on_pair, &parser);
    if (bad_line != 0)
        refuse(&parser, "cannot read this line");
    if (!parser.error)
        return true;
    g_propagate_error(error, parser.error);
    return false;
}
