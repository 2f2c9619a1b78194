#include "model/rules/rules.h"

enum {
    LIST_WIDTH = 96
};

const char *const FORMAT_NAMES[FORMAT_COUNT + 1] = {"jwt", "private-key", "api-key", "basic",
                                                    "email"};

bool rule_keeps_field(const Rule *rule) {
    return rule->kind == RULE_KEEP && (span_starts_with_nocase(rule->pattern, SPAN("request.")) ||
                                       span_starts_with_nocase(rule->pattern, SPAN("response.")) ||
                                       span_starts_with_nocase(rule->pattern, SPAN("interim.")));
}

const char *rule_kind_name(RuleKind kind) {
    static const char *const names[RULE_KINDS] = {"headers", "keys",   "params",    "formats",
                                                  "keep",    "ignore", "unordered", "volatile"};
    return names[kind];
}

void rules_add(Rules *rules, Rule rule) {
    static const char *const singular[] = {"header", "key", "param", "format"};
    rule.pattern = arena_copy(&rules->arena, rule.pattern);
    rule.label = arena_printf(
        &rules->arena, "%s:%s",
        rule.kind < RULE_KEEP ? singular[rule.kind] : rule_kind_name(rule.kind), rule.pattern.ptr);
    g_array_append_val(rules->rules, rule);
}

void rules_free(Rules *rules) {
    g_array_unref(rules->rules);
    arena_clear(&rules->arena);
    g_free(rules);
}

static bool same_section(const Rule *a, const Rule *b) {
    return (a->kind <= RULE_KEEP) == (b->kind <= RULE_KEEP) && (a->line == 0) == (b->line == 0) &&
           span_equal(a->method, b->method) && span_equal(a->endpoint, b->endpoint);
}

static void append_section(GString *out, const Rule *rule) {
    if (!rule->line)
        g_string_append(out, "\n\n; The defaults, which always apply. Their names match with any "
                             "separators: api_key is apiKey.\n; Every cookie's value and every "
                             "password in a URL goes too, unless `keep` names it.\n; [redact]");
    else if (rule->kind <= RULE_KEEP)
        g_string_append(out, "\n\n[redact]");
    else if (rule->endpoint.ptr)
        g_string_append_printf(out, "\n\n[compare %s %s]", rule->method.ptr, rule->endpoint.ptr);
    else
        g_string_append(out, "\n\n[compare]");
}

void rules_append_text(GString *out, const Rules *rules) {
    g_string_append_printf(out, "; %s\n[redact]\nmax_decompressed_mib = %zu",
                           rules->from_file ? "From the rules file:" : "There is no rules file.",
                           rules->max_decompressed >> 20);
    const Rule *previous = &(Rule){.kind = RULE_HEADERS, .line = 1};
    size_t line_start = 0;
    for (size_t i = 0; i < rules->rules->len; i++) {
        const Rule *rule = rules_at(rules, i);
        if (!same_section(rule, previous))
            append_section(out, rule);
        bool continues = i > 0 && same_section(rule, previous) && rule->kind == previous->kind &&
                         rule->only_if_random == previous->only_if_random &&
                         out->len - line_start + rule->pattern.len < LIST_WIDTH;
        if (!continues) {
            line_start = out->len;
            g_string_append_printf(out, "\n%s%s%s =", rule->line ? "" : "; ",
                                   rule_kind_name(rule->kind),
                                   rule->only_if_random ? " (if the value looks random)" : "");
        }
        span_append(g_string_append(out, continues ? ", " : " "), rule->pattern);
        previous = rule;
    }
    g_string_append_c(out, '\n');
}
