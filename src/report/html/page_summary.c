#include "report/html/page_summary.h"

#include "core/base/terminal.h"
#include "report/html/page_difference.h"
#include "report/json/exploration_json.h"
#include "report/json/verdict_json.h"
#include "report/verdict_progress.h"
#include "report/verdict_remedies.h"

static void write_failures(JsonWriter *json, const Verdict *verdict) {
    static const char *const names[] = {"drift",    "differences", "damage",      "no answer",
                                        "unstable", "minor",       "unconfirmed", "old failures"};
    G_STATIC_ASSERT(FAILS_BY_OLD_FAILURES == 1 << (G_N_ELEMENTS(names) - 1));
    unsigned failures = verdict_failures(verdict);
    write_open(json, "failures", '[');
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (failures >> i & 1)
            write_string(json, NULL, names[i]);
    }
    write_close(json, ']');
}

// Only what fails can be accepted, and a rule would only hide drift.
static void write_remedies(JsonWriter *json, const Verdict *verdict, const GArray *list,
                           const DifferenceCause *cause) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (list == verdict->accepted)
        return;
    if (cause_append_rerun(text, verdict, cause))
        write_text(json, "rerun", span_of_buffer(text));
    cause_append_entries(g_string_truncate(text, 0), cause);
    if (text->len)
        write_text(json, "entry", span_of_buffer(text));
    g_autoptr(GArray) lines = cause_rule_lines(cause);
    g_string_truncate(text, 0);
    for (guint i = 0; i < lines->len; i++) {
        span_append(text, g_array_index(lines, Span, i));
        g_string_append_c(text, '\n');
    }
    if (text->len && list != verdict->drift && !cause->is_unwritten)
        write_text(json, "rule", span_of_buffer(text));
}

static void write_differences(JsonWriter *json, const Verdict *verdict, const GArray *list) {
    write_open(json, "differences", '[');
    for (guint i = 0; i < list->len; i++) {
        Difference *difference = difference_at(list, i);
        write_open(json, NULL, '{');
        page_difference_write(json, verdict, difference);
        if (list != verdict->minor && list != verdict->accepted) {
            g_autoptr(DifferenceCause) alone = cause_of_differences(difference, 1);
            alone->shares_steps = verdict_find(verdict, difference->index)->difference_count > 1;
            write_remedies(json, verdict, list, alone);
        }
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_positions(JsonWriter *json, const char *key, const GArray *list,
                            const GPtrArray *differences) {
    write_open(json, key, '[');
    for (guint i = 0; i < differences->len; i++)
        write_count(json, NULL,
                    (uint64_t)((Difference *)differences->pdata[i] - difference_at(list, 0)));
    write_close(json, ']');
}

static void write_cause(JsonWriter *json, const Verdict *verdict, const GArray *list,
                        const DifferenceCause *cause) {
    write_positions(json, "all", list, cause->all);
    write_positions(json, "places", list, cause->places);
    write_positions(json, "elsewhere", list, cause->elsewhere);
    write_positions(json, "following", list, cause->following);
    write_bool(json, "unwritten", cause->is_unwritten);
    write_remedies(json, verdict, list, cause);
}

// Each has the differences of its last step, which are neighbours in the list.
static void write_discoveries(JsonWriter *json, const Verdict *verdict, const GArray *list) {
    for (guint first = 0, end; first < list->len; first = end) {
        uint64_t index = difference_at(list, first)->index;
        for (end = first; end < list->len && difference_at(list, end)->index == index;)
            end++;
        g_autoptr(DifferenceCause) cause =
            cause_of_differences(difference_at(list, first), end - first);
        const Discovery *discovery = exploration_find(verdict->exploration, index);
        write_open(json, NULL, '{');
        write_cause(json, verdict, list, cause);
        if (discovery) {
            write_open(json, "discovery", '{');
            discovery_write_json(json, discovery);
            write_count(json, "varied",
                        discovery->variation.ptr ? discovery->varied
                                                 : discovery->requests->len - 1);
            g_autoptr(GString) command = g_string_new("OFCAP_BASE_URL=http://127.0.0.1:$PORT ");
            if (discovery->script.ptr) {
                terminal_append_argument(command, discovery->script);
                write_text(json, "command", span_of_buffer(command));
            }
            write_close(json, '}');
        }
        write_close(json, '}');
    }
}

// Its causes are in the order in which to mend them.
static void write_list(JsonWriter *json, const char *key, const Verdict *verdict,
                       const GArray *list) {
    write_open(json, key, '{');
    write_differences(json, verdict, list);
    write_open(json, "causes", '[');
    if (verdict->exploration && (list == verdict->differences || list == verdict->unstable)) {
        write_discoveries(json, verdict, list);
    } else if (list != verdict->minor) {
        g_autoptr(GPtrArray) causes = verdict_causes(verdict, list);
        for (guint i = 0; i < causes->len; i++) {
            write_open(json, NULL, '{');
            write_cause(json, verdict, list, causes->pdata[i]);
            write_close(json, '}');
        }
    }
    write_close(json, ']');
    write_close(json, '}');
}

static void write_masks(JsonWriter *json, const char *key, const Verdict *verdict,
                        const GArray *masks) {
    write_open(json, key, '[');
    for (guint i = 0; i < masks->len; i++) {
        const Mask *mask = &g_array_index(masks, Mask, i);
        write_open(json, NULL, '{');
        verdict_write_mask(json, mask);
        if (!mask->operation.ptr)
            write_count(json, "index", mask->index);
        page_mark_write(json, verdict, mask->index, mask->mark);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_operations(JsonWriter *json, const Verdict *verdict) {
    static const char *const states[OPERATION_STATES] = {"unchecked", "agrees", "not reached",
                                                         "not written yet", "differs"};
    g_autoptr(GArray) operations = verdict_operations(verdict);
    write_open(json, "operations", '[');
    for (guint i = 0; i < operations->len; i++) {
        const OperationProgress *operation = &g_array_index(operations, OperationProgress, i);
        write_open(json, NULL, '{');
        write_text(json, "name", operation->name);
        write_string(json, "state", states[operation->state]);
        write_close(json, '}');
    }
    write_close(json, ']');
}

void page_summary_append(GString *out, const Verdict *verdict) {
    JsonWriter json = {out, .compact = true, .spacing = JSON_NO_SPACE,
                       .escaping = JSON_TO_ONE_LINE};
    write_open(&json, NULL, '{');
    write_string(&json, "old", verdict->expected_name);
    write_string(&json, "new", verdict->actual_name);
    write_bool(&json, "is_check", verdict->is_check);
    write_bool(&json, "is_idle", verdict->is_idle);
    write_bool(&json, "needs_secrets", verdict->needs_secrets);
    if (verdict->replay_command)
        write_string(&json, "replay_command", verdict->replay_command);
    write_bool(&json, "is_shadow", verdict->is_shadow);
    write_count(&json, "transactions", verdict_count_transactions(verdict));
    write_failures(&json, verdict);
    write_count(&json, "values_checked", verdict->checked_values);
    write_count(&json, "values_unchecked", verdict->unchecked_values);
    write_count(&json, "skipped", verdict->skipped);
    write_list(&json, "drift", verdict, verdict->drift);
    write_list(&json, "failing", verdict, verdict->differences);
    write_list(&json, "unstable", verdict, verdict->unstable);
    write_list(&json, "accepted", verdict, verdict->accepted);
    write_list(&json, "minor", verdict, verdict->minor);
    write_masks(&json, "masked", verdict, verdict->masks);
    write_masks(&json, "unchecked", verdict, verdict->unchecked);
    write_operations(&json, verdict);
    verdict_write_substitutions(&json, verdict);
    write_strings(&json, "unused_rules", verdict->unused_rules);
    write_strings(&json, "unused_entries", verdict->unused_entries);
    if (verdict->exploration) {
        write_open(&json, "exploration", '{');
        write_bool(&json, "has_new", verdict->exploration->has_new);
        exploration_write_json(&json, verdict->exploration);
        write_close(&json, '}');
    }
    write_close(&json, '}');
}
