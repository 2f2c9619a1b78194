// The rules as a rules file again.
#include "model/rules/rules.h"

enum {
    LIST_WIDTH = 96
};

static void append_word(GString *out, Span word) {
    if (word.ptr)
        span_append(g_string_append_c(out, ' '), word);
}

static bool same_section(const Rule *a, const Rule *b) {
    return (a->kind <= RULE_KEEP) == (b->kind <= RULE_KEEP) && (a->line == 0) == (b->line == 0) &&
           span_equal(a->method, b->method) && span_equal(a->endpoint, b->endpoint) &&
           span_equal(a->action, b->action);
}

static void append_section(GString *out, const Rule *rule) {
    if (!rule->line) {
        g_string_append(out, "\n\n; The defaults, which always apply. Their names match with any "
                             "separators: api_key is apiKey.\n; Every cookie's value and every "
                             "password in a URL goes too, unless `keep` names it.\n; [redact]");
        return;
    }
    g_string_append(out, rule->kind <= RULE_KEEP ? "\n\n[redact" : "\n\n[compare");
    append_word(out, rule->method);
    append_word(out, rule->endpoint);
    append_word(out, rule->action);
    g_string_append_c(out, ']');
}

// Those from the `first` kind to the `last`, under the heading if there are any.
static void append_endpoint_rules(GString *out, const Rules *rules, const char *heading,
                                  EndpointRuleKind first, EndpointRuleKind last) {
    for (guint i = 0; i < rules->endpoint_rules->len; i++) {
        const EndpointRule *rule = &g_array_index(rules->endpoint_rules, EndpointRule, i);
        if (rule->kind < first || rule->kind > last)
            continue;
        g_string_append_printf(out, "%s\n%s =", heading, endpoint_rule_kind_name(rule->kind));
        append_word(out, rule->method);
        append_word(out, rule->path);
        if (rule->by.ptr)
            append_word(g_string_append(out, " by"), rule->by);
        heading = "";
    }
}

static void append_host(GString *out, const HostConfig *host) {
    g_string_append_printf(out, "\n\n[host %s]", host->name);
    for (const HostKey *key = HOST_KEYS; key->name; key++) {
        if (host_config_value(host, key))
            g_string_append_printf(out, "\n%s = %s", key->name, host_config_value(host, key));
    }
    if (host->port)
        g_string_append_printf(out, "\nport = %u", host->port);
}

// The user's rules, or else the defaults.
static void append_lists(GString *out, const Rules *rules, bool of_user) {
    static const char *const conditions[] = {"", " (if the value is text)",
                                             " (if the value looks like a credential)",
                                             " (if the value looks random)"};
    const Rule *previous = &(Rule){.kind = RULE_HEADERS, .line = 1};
    size_t line_start = 0;
    for (size_t i = 0; i < rules->rules->len; i++) {
        const Rule *rule = rules_at(rules, i);
        if ((rule->line != 0) != of_user)
            continue;
        if (!same_section(rule, previous))
            append_section(out, rule);
        bool continues = i > 0 && same_section(rule, previous) && rule->kind == previous->kind &&
                         rule->takes == previous->takes &&
                         out->len - line_start + rule->pattern.len < LIST_WIDTH;
        if (!continues) {
            line_start = out->len;
            g_string_append_printf(out, "\n%s%s%s =", rule->line ? "" : "; ",
                                   rule_kind_name(rule->kind), conditions[rule->takes]);
        }
        span_append(g_string_append(out, continues ? ", " : " "), rule->pattern);
        previous = rule;
    }
}

void rules_append_text(GString *out, const Rules *rules) {
    g_string_append_printf(out, "; %s\n[redact]\nmax_decompressed_mib = %zu",
                           rules->from_file ? "From the rules file:" : "There is no rules file.",
                           rules->max_decompressed >> 20);
    append_lists(out, rules, true);
    append_endpoint_rules(out, rules, "\n\n[endpoints]", ENDPOINT_RULE_PATH,
                          ENDPOINT_RULE_OPERATION);
    append_endpoint_rules(out, rules, "\n\n[replay]", ENDPOINT_RULE_SKIP, ENDPOINT_RULE_SKIP);
    if (rules->split)
        g_string_append(out, "\n\n[corpus]\nsplit = yes");
    append_endpoint_rules(out, rules, rules->split ? "" : "\n\n[corpus]", ENDPOINT_RULE_EXCLUDE,
                          ENDPOINT_RULE_EXCLUDE);
    for (guint i = 0; i < rules->descriptor_paths->len; i++)
        g_string_append_printf(out, "%s\ndescriptors = %s", i ? "" : "\n\n[grpc]",
                               (const char *)rules->descriptor_paths->pdata[i]);
    for (guint i = 0; i < rules->hosts->len; i++)
        append_host(out, rules->hosts->pdata[i]);
    append_lists(out, rules, false);
    g_string_append_c(out, '\n');
}
