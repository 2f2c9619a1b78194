#include "view/page_verdict.h"

#include "view/page.h"

#include <inttypes.h>

// Each of these appends a member and a comma; `close_with` takes the last comma back.
static void put_text(GString *json, const char *name, Span text) {
    g_string_append_printf(json, "\"%s\":", name);
    page_append_text(json, text);
    g_string_append_c(json, ',');
}

static void put_count(GString *json, const char *name, uint64_t count) {
    g_string_append_printf(json, "\"%s\":%" PRIu64 ",", name, count);
}

static void close_with(GString *json, const char *closer) {
    if (json->str[json->len - 1] == ',')
        g_string_truncate(json, json->len - 1);
    g_string_append(json, closer);
}

static void put_difference_run(GString *json, const char *name, const GArray *differences,
                               size_t first, size_t count) {
    g_string_append_printf(json, "\"%s\":[", name);
    for (size_t i = first; i < first + count; i++) {
        const Difference *difference = difference_at(differences, i);
        g_string_append_c(json, '{');
        put_count(json, "index", difference->index);
        put_text(json, "endpoint", difference->endpoint);
        put_text(json, "where", difference->where);
        put_text(json, "at", difference->at);
        put_text(json, "kind", span_of_string(difference->kind));
        put_text(json, "expected", difference->expected);
        put_text(json, "actual", difference->actual);
        put_text(json, "note", difference->note);
        put_text(json, "cause", difference->cause);
        put_count(json, "count", difference->count);
        close_with(json, "},");
    }
    close_with(json, "],");
}

static void put_differences(GString *json, const char *name, const GArray *differences) {
    put_difference_run(json, name, differences, 0, differences ? differences->len : 0);
}

static void put_masks(GString *json, const GArray *masks) {
    g_string_append(json, "\"masked\":[");
    for (size_t i = 0; masks && i < masks->len; i++) {
        const Mask *mask = &g_array_index(masks, Mask, i);
        g_string_append_c(json, '{');
        put_text(json, "where", mask->where);
        put_text(json, "at", mask->at);
        put_text(json, "why", span_of_string(mask->why));
        put_count(json, "count", mask->count);
        close_with(json, "},");
    }
    close_with(json, "],");
}

static void put_substitutions(GString *json, const GArray *substitutions) {
    g_string_append(json, "\"substitutions\":[");
    for (size_t i = 0; i < substitutions->len; i++) {
        const Substitution *substitution = &g_array_index(substitutions, Substitution, i);
        g_string_append_c(json, '{');
        put_count(json, "index", substitution->index);
        put_text(json, "where", substitution->where);
        put_text(json, "at", substitution->at);
        put_count(json, "from_index", substitution->from_index);
        close_with(json, "},");
    }
    close_with(json, "],");
}

static void write_outcome(GString *json, const Verdict *verdict, const Outcome *outcome) {
    g_string_assign(json, "{");
    put_text(json, "verdict", span_of_string(outcome_kind_name(outcome->kind)));
    put_count(json, "follows", outcome->follows);
    put_difference_run(json, "differences", verdict->differences, outcome->first_difference,
                       outcome->difference_count);
    put_differences(json, "minor", outcome->minor);
    put_masks(json, outcome->masks);
    close_with(json, "}");
}

static void write_verdict(GString *json, const Verdict *verdict) {
    g_string_printf(json, "{\"passes\":%s,", verdict_passes(verdict) ? "true" : "false");
    put_text(json, "old", span_of_string(verdict->expected_name));
    put_text(json, "new", span_of_string(verdict->actual_name));
    put_differences(json, "minor", verdict->minor);
    put_differences(json, "drift", verdict->drift);
    put_masks(json, verdict->masks);
    put_substitutions(json, verdict->substitutions);
    g_string_append(json, "\"unused_rules\":[");
    for (size_t i = 0; i < verdict->unused_rules->len; i++) {
        page_append_text(json, span_of_string(verdict->unused_rules->pdata[i]));
        g_string_append_c(json, ',');
    }
    close_with(json, "]}");
}

// A row for a request that the old side was never sent, at the time of the row before it.
static Transaction *unsent_transaction(const Outcome *outcome, const Transaction *before) {
    Transaction *transaction = transaction_new();
    transaction->capture = before ? before->capture : SPAN("");
    transaction->t_us = before ? before->t_us : 0;
    transaction->time_us = before ? before->time_us : 0;
    transaction->elapsed_us = NO_ELAPSED;
    Message *request = transaction->request = transaction_new_message(transaction);
    request->path = outcome->request;
    request->complete = true;
    span_split(&request->path, ' ', &request->method);
    transaction_note(transaction, "not-sent", "the old side was not sent this request");
    return transaction;
}

static bool add_outcomes(Page *page, const Verdict *verdict, Shapes *shapes, GError **error) {
    g_autoptr(GString) json = g_string_new(NULL);
    const Transaction *before = NULL;
    for (size_t i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        write_outcome(json, verdict, outcome);
        PageEntry entry = {.index = outcome->index,
                           .endpoint = outcome->endpoint,
                           .outcome = span_of_buffer(json),
                           .rewrite = outcome->actual};
        g_autoptr(Transaction) unsent = NULL;
        if (outcome->expected) {
            entry.endpoint = shapes_add(shapes, outcome->expected, outcome->index);
            entry.transaction = before = outcome->expected;
        } else {
            entry.transaction = unsent = unsent_transaction(outcome, before);
        }
        if (!page_add(page, &entry, error))
            return false;
    }
    return true;
}

bool page_write_verdict(const char *path, const Verdict *verdict, GError **error) {
    g_autoptr(Page) page = page_open(path, error);
    if (!page)
        return false;
    g_autoptr(Shapes) shapes = shapes_new();
    for (size_t i = 0; i < verdict->outcomes->len; i++)
        if (verdict_outcome(verdict, i)->expected)
            shapes_preview(shapes, verdict_outcome(verdict, i)->expected);
    if (!add_outcomes(page, verdict, shapes, error))
        return false;
    shapes_finish(shapes);
    g_autoptr(GString) json = g_string_new(NULL);
    write_verdict(json, verdict);
    g_autofree char *title =
        g_strdup_printf("%s against %s", verdict->actual_name, verdict->expected_name);
    return page_finish(page, title, shapes, span_of_buffer(json), error);
}
