#include "model/rules/rules.h"

#include "model/endpoint/endpoint.h"
#include "model/rules/pattern.h"

const char *const FORMAT_NAMES[FORMAT_COUNT + 1] = {
    "jwt", "private-key", "api-key", "basic", "password-hash", "email", "random"};

bool rule_keeps_field(const Rule *rule) {
    return rule->kind == RULE_KEEP && (span_starts_with_nocase(rule->pattern, SPAN("request.")) ||
                                       span_starts_with_nocase(rule->pattern, SPAN("response.")) ||
                                       span_starts_with_nocase(rule->pattern, SPAN("interim.")) ||
                                       span_starts_with_nocase(rule->pattern, SPAN("messages.")));
}

const char *rule_kind_name(RuleKind kind) {
    static const char *const names[RULE_KINDS] = {"headers", "keys",   "params",    "formats",
                                                  "keep",    "ignore", "unordered", "volatile"};
    return names[kind];
}

const char *endpoint_rule_kind_name(EndpointRuleKind kind) {
    static const char *const names[ENDPOINT_RULE_KINDS] = {"path", "operation", "skip", "exclude"};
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
    g_array_unref(rules->endpoint_rules);
    g_ptr_array_unref(rules->hosts);
    g_ptr_array_unref(rules->descriptor_paths);
    descriptors_free(rules->descriptors);
    arena_clear(&rules->arena);
    g_free(rules);
}

bool rule_applies(const Rule *rule, const Message *request, Span action) {
    if (!rule->endpoint.ptr)
        return true;
    if ((!rule->action.ptr || (action.len && pattern_matches(rule->action, action))) &&
        endpoint_matches(rule->method, rule->endpoint, request))
        return true;
    if (!rule->action.ptr || span_find_byte(request->path, ' ') == SPAN_NOT_FOUND)
        return false;
    g_autofree char *spaced = g_strjoin(" ", rule->endpoint.ptr, rule->action.ptr, NULL);
    return endpoint_matches(rule->method, span_of_string(spaced), request);
}

const HostConfig *rules_host(const Rules *rules, const char *name) {
    for (guint i = 0; i < rules->hosts->len; i++) {
        const HostConfig *host = rules->hosts->pdata[i];
        if (g_ascii_strcasecmp(host->name, name) == 0)
            return host;
    }
    return NULL;
}

bool rules_skip(const Rules *rules, const Message *request) {
    for (guint i = 0; i < rules->endpoint_rules->len; i++) {
        const EndpointRule *rule = &g_array_index(rules->endpoint_rules, EndpointRule, i);
        if (rule->kind == ENDPOINT_RULE_SKIP && endpoint_matches(rule->method, rule->path, request))
            return true;
    }
    return false;
}

bool rules_have_exclusions(const Rules *rules) {
    for (guint i = 0; i < rules->endpoint_rules->len; i++) {
        if (g_array_index(rules->endpoint_rules, EndpointRule, i).kind == ENDPOINT_RULE_EXCLUDE)
            return true;
    }
    return false;
}

// In a template, * stays within a segment. As a pattern, /static/* takes all that is below.
bool rules_exclude(const Rules *rules, const Message *request) {
    for (guint i = 0; request && i < rules->endpoint_rules->len; i++) {
        const EndpointRule *rule = &g_array_index(rules->endpoint_rules, EndpointRule, i);
        if (rule->kind == ENDPOINT_RULE_EXCLUDE && endpoint_method_matches(rule->method, request) &&
            (pattern_matches(rule->path, endpoint_path(request)) ||
             endpoint_path_matches(rule->path, request)))
            return true;
    }
    return false;
}
