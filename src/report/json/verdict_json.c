#include "report/json/verdict_json.h"

#include "analyse/compare/unwritten.h"
#include "report/json/exploration_json.h"
#include "report/verdict_progress.h"
#include "report/verdict_reports.h"

static bool has_fields_of_check(const Verdict *verdict) {
    return verdict->is_check || verdict->is_shadow;
}

static void write_difference(JsonWriter *json, const Difference *difference) {
    write_count(json, "index", difference->index);
    write_text(json, "where", difference->where);
    write_text(json, "at", difference->at);
    write_string(json, "kind", difference->kind);
    write_text(json, "expected", difference->expected);
    write_text(json, "actual", difference->actual);
    write_text(json, "endpoint", difference->endpoint);
}

static void write_differences(JsonWriter *json, const char *key, const Verdict *verdict,
                              const GArray *differences) {
    write_open(json, key, '[');
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = difference_at(differences, i);
        write_open(json, NULL, '{');
        write_difference(json, difference);
        if (differences == verdict->minor) {
            write_count(json, "count", difference->count);
        } else {
            write_text(json, "note", difference->note);
            if (difference->follows)
                write_count(json, "follows_index", difference->follows);
            else
                write_literal(json, "follows_index", SPAN("null"));
        }
        if (verdict->is_shadow && differences != verdict->minor)
            write_count(json, "count", difference->count);
        if (has_fields_of_check(verdict)) {
            write_text(json, "capture", difference->capture);
            write_text(json, "operation", difference->operation);
            write_text(json, "rule",
                       differences == verdict->drift ? SPAN_ABSENT : difference->rule);
            g_autoptr(GString) command = g_string_new(NULL);
            bool has_command =
                verdict_append_rerun(command, verdict, difference->capture, &difference->index, 1);
            write_text(json, "rerun", has_command ? span_of_buffer(command) : SPAN_ABSENT);
        }
        const Discovery *discovery =
            verdict->exploration ? exploration_find(verdict->exploration, difference->index) : NULL;
        if (discovery)
            discovery_write_json(json, discovery);
        if (differences == verdict->drift) {
            write_text(json, "sent", difference->sent);
            write_text(json, "answered", difference->answered);
            write_text(json, "likely_cause", difference->likely_cause);
        }
        write_close(json, '}');
    }
    write_close(json, ']');
}

void verdict_write_mask(JsonWriter *json, const Mask *mask) {
    write_text(json, "where", mask->where);
    write_text(json, "at", mask->at);
    write_string(json, "why", mask->why);
    write_count(json, "count", mask->count);
    if (mask->operation.ptr) {
        write_text(json, "operation", mask->operation);
        write_count(json, "index", mask->index);
    }
}

static void write_masks(JsonWriter *json, const char *key, const GArray *masks) {
    write_open(json, key, '[');
    for (guint i = 0; i < masks->len; i++) {
        const Mask *mask = &g_array_index(masks, Mask, i);
        write_open(json, NULL, '{');
        verdict_write_mask(json, mask);
        write_close(json, '}');
    }
    write_close(json, ']');
}

void verdict_write_substitutions(JsonWriter *json, const Verdict *verdict) {
    const GArray *substitutions = verdict->substitutions;
    write_open(json, "substitutions", '[');
    for (guint i = 0; i < substitutions->len; i++) {
        const Substitution *substitution = &g_array_index(substitutions, Substitution, i);
        write_open(json, NULL, '{');
        write_count(json, "index", substitution->index);
        write_text(json, "where", substitution->where);
        write_text(json, "at", substitution->at);
        write_count(json, "from_index", substitution->from_index);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_endpoints(JsonWriter *json, const Verdict *verdict) {
    g_autoptr(GArray) rows = verdict_progress(verdict);
    write_open(json, "endpoints", '[');
    for (guint i = 0; i < rows->len; i++) {
        const EndpointProgress *row = &g_array_index(rows, EndpointProgress, i);
        write_open(json, NULL, '{');
        write_text(json, "endpoint", row->endpoint);
        write_count(json, "same", row->counts[OUTCOME_SAME]);
        write_count(json, "different", row->counts[OUTCOME_DIFFERENT]);
        write_count(json, "not_reached", row->counts[OUTCOME_NOT_REACHED]);
        if (has_fields_of_check(verdict) || row->counts[OUTCOME_UNCHECKED])
            write_count(json, "unchecked", row->counts[OUTCOME_UNCHECKED]);
        if (has_fields_of_check(verdict))
            write_count(json, "accepted", row->counts[OUTCOME_ACCEPTED]);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_what_check_adds(JsonWriter *json, const Verdict *verdict) {
    write_differences(json, "unstable", verdict, verdict->unstable);
    write_differences(json, "accepted", verdict, verdict->accepted);
    write_strings(json, "unused_accepted", verdict->unused_entries);
    g_autoptr(GArray) unwritten = unwritten_operations(verdict);
    write_open(json, "not_written", '[');
    for (guint i = 0; i < unwritten->len; i++) {
        const UnwrittenOperation *one = &g_array_index(unwritten, UnwrittenOperation, i);
        if (!one->may_be_blocked)
            write_text(json, NULL, one->operation);
    }
    write_close(json, ']');
}

static void write_shadow(JsonWriter *json, const ShadowCounts *counts) {
    write_integer(json, "lag_ms", counts->lag_us / 1000);
    write_integer(json, "most_lag_ms", counts->most_lag_us / 1000);
    write_count(json, "left_out", counts->left_out);
    write_count(json, "not_played", counts->not_played);
    write_bool(json, "caught_up", !counts->is_cut_short);
}

void verdict_append_json(GString *out, const Verdict *verdict) {
    JsonWriter json = {.out = out};
    write_open(&json, NULL, '{');
    write_count(&json, "transactions", verdict_count_transactions(verdict));
    write_bool(&json, "passed", verdict_passes(verdict));
    write_count(&json, "values_checked", verdict->checked_values);
    write_count(&json, "values_unchecked", verdict->unchecked_values);
    write_count(&json, "skipped", verdict->skipped);
    write_differences(&json, "differences", verdict, verdict->differences);
    write_differences(&json, "minor", verdict, verdict->minor);
    if (has_fields_of_check(verdict))
        write_what_check_adds(&json, verdict);
    if (verdict->is_shadow)
        write_shadow(&json, &verdict->shadow);
    if (verdict->exploration)
        exploration_write_json(&json, verdict->exploration);
    write_masks(&json, "masked", verdict->masks);
    write_masks(&json, "unchecked", verdict->unchecked);
    verdict_write_substitutions(&json, verdict);
    write_differences(&json, "drift", verdict, verdict->drift);
    write_endpoints(&json, verdict);
    write_strings(&json, "unused_rules", verdict->unused_rules);
    write_close(&json, '}');
    if (out->str[out->len - 1] != '\n')
        g_string_append_c(out, '\n');
}
