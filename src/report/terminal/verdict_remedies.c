// What the user can do about one cause.
#include "core/base/terminal.h"
#include "report/terminal/verdict_page.h"
#include "report/verdict_reports.h"

enum {
    MOST_SECTIONS = 2, // beyond which one rule is offered for all operations
    MOST_RULE_LINES = 5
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
static void say_rerun(const Page *page, const DifferenceCause *cause) {
    bool lists_steps = cause->steps.count <= MOST_LISTED_STEPS;
    g_autoptr(GString) command = g_string_new(NULL);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Span));
    if (!verdict_append_rerun(command, page->verdict, cause->capture, cause->steps.first,
                              lists_steps ? cause->steps.count : 0))
        return;
    const GPtrArray *lists[] = {cause->places, cause->elsewhere};
    for (size_t k = 0; (!lists_steps || cause->shares_steps) && k < G_N_ELEMENTS(lists); k++) {
        for (guint i = 0; i < lists[k]->len; i++)
            add_once(places, difference_place_name(lists[k]->pdata[i]));
    }
    for (guint i = 0; i < places->len; i++)
        terminal_append_argument(g_string_append(command, " --at "),
                                 g_array_index(places, Span, i));
    say_labelled(page, "rerun", INK_PLAIN, span_of_buffer(command));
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

static void say_rules(const Page *page, const DifferenceCause *cause) {
    g_autoptr(GArray) rules = gather_rules(cause);
    g_autoptr(GArray) sections = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Span));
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
    for (guint i = 0; i < lines->len && (page->is_verbose || i <= MOST_RULE_LINES); i++) {
        bool is_cut = !page->is_verbose && i == MOST_RULE_LINES && i + 1 < lines->len;
        say_labelled(page, i ? "" : "forgive", INK_FAINT,
                     is_cut ? SPAN("; --verbose has the rest") : g_array_index(lines, Span, i));
    }
}

void say_remedies(const Page *page, const DifferenceCause *cause) {
    say_rerun(page, cause);
    say_rules(page, cause);
}
