#include "model/rules/parse_lists.h"

#include "core/base/error.h"
#include "model/rules/parse_endpoints.h"

// Where the last word begins, or 0 if there is only one. The space of {trade id} parts nothing.
static size_t last_word_start(Span text) {
    size_t start = 0;
    for (size_t at = 0; at < text.len; at++) {
        if (text.ptr[at] == '{')
            at = span_until(text, at, "}");
        else if (byte_in(text.ptr[at], " \t"))
            start = at + 1;
    }
    return start;
}

bool parse_scope(RulesReader *reader, const char *section, Span text, Rule *scope) {
    size_t space = span_until(text, 0, " \t");
    Span endpoint = span_trim(span_from(text, space));
    if (!endpoint.len || span_at(text, 0) == '/')
        return reader_refuse(reader, "expected a method and a path, as in [%s GET /trade/{id}]",
                             section);
    // A [redact] section that matched nothing would be a leak.
    if (strcmp(section, "redact") == 0 && !parse_check_template(reader, endpoint))
        return false;
    size_t action = last_word_start(endpoint);
    scope->method = parse_method(reader, span_slice(text, 0, space));
    scope->endpoint =
        reader_keep(reader, span_trim(span_slice(endpoint, 0, action ?: endpoint.len)));
    scope->action = action ? reader_keep(reader, span_from(endpoint, action)) : SPAN_ABSENT;
    return true;
}

static bool check_format(RulesReader *reader, const char *name) {
    const char *nearest = nearest_word(name, FORMAT_NAMES);
    return g_ascii_strcasecmp(name, nearest) == 0 ||
           reader_refuse(reader, "unknown format '%s'; did you mean '%s'?", name, nearest);
}

static bool check_css(RulesReader *reader, Span item) {
    size_t length = css_item_length(item);
    if (!length)
        return reader_refuse(reader, "'%s' has a parenthesis or quote that is not closed",
                             item.ptr);
    return length == item.len ||
           reader_refuse(reader, "'%s' goes on after its ); put commas between items", item.ptr);
}

// `pattern` is NUL-terminated.
static bool check_pattern(RulesReader *reader, RuleKind kind, Span pattern) {
    if (kind == RULE_FORMATS)
        return check_format(reader, pattern.ptr);
    if (span_starts_with_nocase(pattern, SPAN("css(")))
        return kind > RULE_KEEP ? check_css(reader, pattern)
                                : reader_refuse(reader, "css() belongs under [compare]");
    // Each of these would be a rule that silently matches nothing, and so a leak.
    if (until_unescaped(pattern, 0, ";\t") < pattern.len ||
        (kind == RULE_HEADERS && span_until(pattern, 0, " :") < pattern.len))
        return reader_refuse(reader, "'%s' is not one name; put commas between names", pattern.ptr);
    if (kind <= RULE_KEEP && until_unescaped(pattern, 0, "\"'") < pattern.len)
        return reader_refuse(reader, "%s has a stray quote; write names without quotes",
                             pattern.ptr);
    for (const char *at = pattern.ptr; *at; at = g_utf8_next_char(at)) {
        gunichar point = g_utf8_get_char(at);
        bool lookalike =
            point >= 0x80 && (g_unichar_isspace(point) || g_unichar_ispunct(point) ||
                              (g_unichar_iszerowidth(point) && !g_unichar_ismark(point)));
        if (kind < RULE_KEEP && lookalike)
            return reader_refuse(reader,
                                 "'%s' holds U+%04X; type it again, or write * in its place",
                                 pattern.ptr, point);
    }
    if ((kind == RULE_HEADERS || kind == RULE_PARAMS) && pattern.ptr[0] == '/')
        return reader_refuse(reader, "'%s' is a JSON Pointer, which belongs under keys",
                             pattern.ptr);
    return true;
}

// Some editors save é as e and an accent, and a secret's name would then match nothing.
static Span keep_composed(RulesReader *reader, Span name) {
    g_autofree char *composed = g_utf8_normalize(name.ptr, (gssize)name.len, G_NORMALIZE_NFC);
    return reader_keep(reader, composed ? span_of_string(composed) : name);
}

bool parse_list(RulesReader *reader, Rules *rules, Rule model, Span value) {
    model.line = reader_line(reader);
    for (Span list = list_begin(value); list_take_item(&list, &model.pattern);) {
        model.pattern =
            (model.kind < RULE_KEEP ? keep_composed : reader_keep)(reader, model.pattern);
        if (!check_pattern(reader, model.kind, model.pattern))
            return false;
        rules_add(rules, model);
    }
    return true;
}
