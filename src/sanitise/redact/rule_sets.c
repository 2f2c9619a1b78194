#include "sanitise/redact/rule_sets.h"

struct RuleSets {
    const Rules *rules;
    NameWatch watch;
    GPtrArray *scoped;
    GString *applying; // a 1 or a 0 for each of those
    GHashTable *by_applying;
    RuleSet *unscoped;
};

static bool name_matters(Span name, void *names) {
    const NameMatch *match = names_match(names, name);
    return match->matters || match->is_watched;
}

// A form and its inputs declare passwords.
static ElementUse element_matters(Span name, void *names) {
    const NameMatch *match = names_match(names, name);
    if (match->names_something || match->is_watched || span_equal_nocase(name, SPAN("form")) ||
        span_equal_nocase(name, SPAN("input")))
        return ELEMENT_WANTED;
    return match->needs_label ? ELEMENT_WANTED_BY_LABEL : ELEMENT_UNWANTED;
}

static bool label_matters(Span label, void *names) {
    return names_match_label(names, label)->matters;
}

static void add_format(RuleSet *set, const Rule *rule) {
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (!set->formats[format] &&
            span_equal_nocase(rule->pattern, span_of_string(FORMAT_NAMES[format]))) {
            set->formats[format] = rule;
            set->wanted_formats |= 1U << format;
        }
    }
}

static RuleSet *add_set(RuleSets *sets) {
    RuleSet *set = g_new0(RuleSet, 1);
    set->number = g_hash_table_size(sets->by_applying);
    set->names = names_new(sets->watch);
    set->filter = (NameFilter){name_matters, element_matters, label_matters, .context = set->names};
    set->keeps = g_ptr_array_new();
    for (size_t i = 0, scoped = 0; i < sets->rules->rules->len; i++) {
        const Rule *rule = rules_at(sets->rules, i);
        if (rule->kind > RULE_KEEP || (rule->endpoint.ptr && sets->applying->str[scoped++] == '0'))
            continue;
        if (rule->kind == RULE_FORMATS)
            add_format(set, rule);
        else
            names_add(set->names, rule);
        if (rule->kind == RULE_KEEP && rule->line)
            g_ptr_array_add(set->keeps, (gpointer)rule);
    }
    set->has_pointers = names_have_pointers(set->names);
    g_hash_table_insert(sets->by_applying, g_strdup(sets->applying->str), set);
    return set;
}

static void set_free(void *data) {
    RuleSet *set = data;
    names_free(set->names);
    g_ptr_array_unref(set->keeps);
    g_free(set);
}

RuleSets *rule_sets_new(const Rules *rules, NameWatch watch) {
    RuleSets *sets = g_new(RuleSets, 1);
    *sets = (RuleSets){rules,
                       watch,
                       g_ptr_array_new(),
                       g_string_new(NULL),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, set_free),
                       NULL};
    for (size_t i = 0; i < rules->rules->len; i++) {
        const Rule *rule = rules_at(rules, i);
        if (rule->kind <= RULE_KEEP && rule->endpoint.ptr) {
            g_ptr_array_add(sets->scoped, (gpointer)rule);
            g_string_append_c(sets->applying, '0');
        }
    }
    sets->unscoped = add_set(sets);
    return sets;
}

void rule_sets_free(RuleSets *sets) {
    g_ptr_array_unref(sets->scoped);
    g_string_free(sets->applying, TRUE);
    g_hash_table_unref(sets->by_applying);
    g_free(sets);
}

RuleSet *rule_set_for(RuleSets *sets, const Message *request) {
    if (!request || !sets->scoped->len)
        return sets->unscoped;
    for (guint i = 0; i < sets->scoped->len; i++)
        sets->applying->str[i] =
            rule_applies(sets->scoped->pdata[i], request, SPAN_ABSENT) ? '1' : '0';
    RuleSet *set = g_hash_table_lookup(sets->by_applying, sets->applying->str);
    return set ? set : add_set(sets);
}
