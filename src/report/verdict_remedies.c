#include "report/verdict_remedies.h"

#include "core/base/terminal.h"
#include "report/verdict_reports.h"

enum {
    MOST_SECTIONS = 2 // beyond which one rule is offered for all operations
};

// Of Span, in order of first appearance.
static void add_once(GArray *texts, Span text) {
    for (guint i = 0; i < texts->len; i++) {
        if (span_equal(g_array_index(texts, Span, i), text))
            return;
    }
    g_array_append_val(texts, text);
}

// Its steps choose it, unless they are too many to list or have other causes too.
bool cause_append_rerun(GString *out, const Verdict *verdict, const DifferenceCause *cause) {
    bool lists_steps = cause->steps.count <= MOST_LISTED_STEPS;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Span));
    if (!verdict_append_rerun(out, verdict, cause->capture, cause->steps.first,
                              lists_steps ? cause->steps.count : 0))
        return false;
    const GPtrArray *lists[] = {cause->places, cause->elsewhere};
    for (size_t k = 0; (!lists_steps || cause->shares_steps) && k < G_N_ELEMENTS(lists); k++) {
        for (guint i = 0; i < lists[k]->len; i++)
            add_once(places, difference_place_name(lists[k]->pdata[i]));
    }
    for (guint i = 0; i < places->len; i++)
        terminal_append_argument(g_string_append(out, " --at "), g_array_index(places, Span, i));
    return true;
}

// A place that differs at several positions gets the rule for all of them.
static GArray *gather_rules(const DifferenceCause *cause) {
    GArray *rules = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GHashTable) firsts = span_table_new(NULL, NULL); // by general rule
    for (guint i = 0; i < cause->all->len; i++) {
        Difference *difference = cause->all->pdata[i];
        Span general = difference->general_rule;
        if (!difference->rule.ptr || !general.ptr)
            continue;
        guint known = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, &general));
        if (!known) {
            g_array_append_val(rules, difference->rule);
            g_hash_table_insert(firsts, &difference->general_rule, GUINT_TO_POINTER(rules->len));
        } else if (!span_equal(g_array_index(rules, Span, known - 1), difference->rule)) {
            g_array_index(rules, Span, known - 1) = general;
        }
    }
    return rules;
}

static Span section_of(Span rule) {
    return span_slice(rule, 0, span_until(rule, 0, "\n"));
}

GArray *cause_rule_lines(const DifferenceCause *cause) {
    g_autoptr(GArray) rules = gather_rules(cause);
    g_autoptr(GArray) sections = g_array_new(FALSE, FALSE, sizeof(Span));
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Span));
    for (guint i = 0; i < rules->len && sections->len <= MOST_SECTIONS; i++)
        add_once(sections, section_of(g_array_index(rules, Span, i)));
    bool is_everywhere = sections->len > MOST_SECTIONS;
    for (guint s = 0; s < (is_everywhere ? 1 : sections->len); s++) {
        g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(Span));
        add_once(own, is_everywhere ? SPAN("[compare]") : g_array_index(sections, Span, s));
        for (guint i = 0; i < rules->len; i++) {
            Span rule = g_array_index(rules, Span, i);
            if (is_everywhere || span_equal(section_of(rule), g_array_index(sections, Span, s)))
                add_once(own, span_from(rule, section_of(rule).len + 1));
        }
        g_array_append_vals(lines, own->data, own->len);
    }
    return lines;
}

// Operations whose entries have all else in common stand above one of them.
void cause_append_entries(GString *out, const DifferenceCause *cause) {
    g_autoptr(GHashTable) known = span_table_new(NULL, NULL);
    g_autoptr(GHashTable) sections = span_table_new(g_free, NULL); // of GString, by the other lines
    g_autoptr(GArray) bodies = g_array_new(FALSE, FALSE, sizeof(Span));
    for (guint i = 0; i < cause->all->len; i++) {
        Span *entry = &((Difference *)cause->all->pdata[i])->entry;
        if (!entry->ptr || !g_hash_table_add(known, entry))
            continue;
        Span body = span_from(*entry, section_of(*entry).len + 1);
        GString *own = g_hash_table_lookup(sections, &body);
        if (!own) {
            g_hash_table_insert(sections, span_dup(body), own = g_string_new(NULL));
            g_array_append_val(bodies, body);
        }
        span_append(own, span_between(entry->ptr, body.ptr));
    }
    for (guint i = 0; i < bodies->len; i++) {
        g_autoptr(GString) own = g_hash_table_lookup(sections, &g_array_index(bodies, Span, i));
        span_append(g_string_append(out, i ? "\n" : ""), span_of_buffer(own));
        span_append(out, g_array_index(bodies, Span, i));
    }
}
