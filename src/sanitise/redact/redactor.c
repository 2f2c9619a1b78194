#include "sanitise/redact/redactor.h"

#include "sanitise/redact/state.h"
#include "sanitise/redact/unparsed.h"

#include "core/base/terminal.h"

typedef struct {
    Span label;
    size_t count;
} RuleCount;

Redactor *redactor_new(const Rules *rules) {
    Redactor *redactor = g_new0(Redactor, 1);
    redactor->rules = rules;
    redactor->secrets = secrets_new();
    redactor->finder = finder_new(rules);
    redactor->ahead = search_ahead_new(rules, NULL);
    redactor->cache = find_cache_new();
    redactor->sent_back = sent_back_new(redactor->finder, redactor->secrets, &redactor->logins);
    redactor->changes = g_array_new(FALSE, FALSE, sizeof(Replacement));
    redactor->text = g_string_new(NULL);
    redactor->early_tags = span_table_new(g_free, NULL);
    return redactor;
}

void redactor_free(Redactor *redactor) {
    sent_back_free(redactor->sent_back);
    header_plans_clear(&redactor->header_plans);
    secrets_free(redactor->secrets);
    finder_free(redactor->finder);
    search_ahead_free(redactor->ahead);
    find_cache_free(redactor->cache);
    g_array_unref(redactor->changes);
    g_string_free(redactor->text, TRUE);
    hash_map_clear(&redactor->counts);
    g_hash_table_unref(redactor->early_tags);
    g_free(redactor);
}

void redactor_expect_subsets(Redactor *redactor) {
    redactor->has_subsets = true;
}

void redactor_restart_numbers(Redactor *redactor) {
    secrets_forget_numbers(redactor->secrets);
}

bool redactor_trim(Redactor *redactor, size_t most) {
    if (g_hash_table_size(redactor->early_tags) > most)
        g_hash_table_remove_all(redactor->early_tags);
    sent_back_trim(redactor->sent_back, most);
    search_ahead_forget(redactor->ahead);
    find_cache_free(redactor->cache);
    redactor->cache = find_cache_new();
    if (!secrets_trim(redactor->secrets, most))
        return false;
    memset(&redactor->unnamed, 0, sizeof redactor->unnamed);
    memset(&redactor->clean, 0, sizeof redactor->clean);
    memset(&redactor->clean_bodies, 0, sizeof redactor->clean_bodies);
    memset(&redactor->learnt_headers, 0, sizeof redactor->learnt_headers);
    header_plans_clear(&redactor->header_plans);
    return true;
}

static gint most_first(gconstpointer a, gconstpointer b) {
    const RuleCount *first = a;
    const RuleCount *second = b;
    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    return span_compare(first->label, second->label);
}

// Several rules may have one label.
static void add_count(GArray *tallies, Span label, size_t count) {
    guint i = 0;
    while (i < tallies->len && !span_equal(g_array_index(tallies, RuleCount, i).label, label))
        i++;
    if (i == tallies->len)
        g_array_append_val(tallies, ((RuleCount){label, 0}));
    g_array_index(tallies, RuleCount, i).count += count;
}

static void report_counts(const Redactor *redactor) {
    g_autoptr(GArray) tallies = g_array_new(FALSE, FALSE, sizeof(RuleCount));
    size_t total = 0;
    const HashMap *counts = &redactor->counts;
    for (size_t slot = 0; counts->count && slot <= counts->mask; slot++) {
        const Rule *rule = GSIZE_TO_POINTER(counts->keys[slot]);
        if (rule)
            add_count(tallies, rule->label, counts->values[slot]);
        total += counts->values[slot];
    }
    g_array_sort(tallies, most_first);
    terminal_say("%zu replacement%s%s", total, plural(total), total ? ", by rule:" : "");
    for (guint i = 0; i < tallies->len; i++) {
        const RuleCount *tally = &g_array_index(tallies, RuleCount, i);
        terminal_say("%8zu  %s", tally->count, tally->label.ptr);
    }
}

// audit gives one line for several places, so a rule may stand twice, and only one copy is used.
static bool has_fired(const Redactor *redactor, const Rule *rule) {
    for (size_t i = 0; i < redactor->rules->rules->len; i++) {
        const Rule *copy = rules_at(redactor->rules, i);
        if (copy->line && copy->kind == rule->kind &&
            span_equal_nocase(copy->pattern, rule->pattern) &&
            span_equal(copy->method, rule->method) && span_equal(copy->endpoint, rule->endpoint) &&
            (hash_map_has(&redactor->counts, (uintptr_t)copy) ||
             finder_has_met(redactor->finder, copy) || search_ahead_has_met(redactor->ahead, copy)))
            return true;
    }
    return false;
}

void redactor_report(const Redactor *redactor) {
    report_counts(redactor);
    if (redactor->withheld)
        terminal_warn("%" G_GUINT64_FORMAT " %s left out; each line's anomalies say why",
                      redactor->withheld, redactor->withheld == 1 ? "body is" : "bodies are");
    if (finder_has_left_nameless(redactor->finder))
        terminal_say("Fields of Protocol Buffers have no names, so a password outside a login may "
                     "stay. 'ofcap audit' lists where.");
    for (unsigned kinds = redactor->unparsed; kinds;)
        terminal_warn("%s", unparsed_take_caution(&kinds));
    const Rules *rules = redactor->rules;
    for (size_t i = 0; i < rules->rules->len; i++) {
        const Rule *rule = rules_at(rules, i);
        if (rule->line && rule->kind <= RULE_KEEP && !has_fired(redactor, rule) &&
            !rule_keeps_field(rule))
            terminal_warn("%s, line %u: the rule '%s = %s' never fired", rules->path, rule->line,
                          rule_kind_name(rule->kind), rule->pattern.ptr);
    }
}
