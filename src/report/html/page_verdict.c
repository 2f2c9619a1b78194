#include "report/html/page_verdict.h"

#include "core/base/terminal.h"
#include "core/json/writer.h"
#include "report/html/page.h"
#include "report/verdict_reports.h"

static void write_finding_run(JsonWriter *json, const char *key, const GArray *differences,
                              size_t first, size_t count) {
    write_open(json, key, '[');
    for (size_t i = first; i < first + count; i++) {
        const Difference *difference = difference_at(differences, i);
        write_open(json, NULL, '{');
        write_text(json, "where", difference->where);
        write_text(json, "at", difference->at);
        write_string(json, "kind", difference->kind);
        write_text(json, "expected", difference->expected);
        write_text(json, "actual", difference->actual);
        write_text(json, "note", difference->note);
        write_text(json, "cause", difference->cause);
        write_count(json, "index", difference->index);
        write_close(json, '}');
    }
    write_close(json, ']');
}

// What `replay --json` sums up, for one transaction.
static void write_outcome(GString *out, const Verdict *verdict, const Outcome *outcome) {
    JsonWriter json = {.out = g_string_truncate(out, 0)};
    write_open(&json, NULL, '{');
    write_string(&json, "verdict", outcome_kind_name(outcome->kind));
    write_count(&json, "follows", outcome->follows);
    write_finding_run(&json, "differences", verdict->differences, outcome->first_difference,
                      outcome->difference_count);
    write_finding_run(&json, "minor", outcome->minor, 0, outcome->minor ? outcome->minor->len : 0);
    write_open(&json, "masked", '[');
    for (size_t i = 0; outcome->masks && i < outcome->masks->len; i++) {
        const Mask *mask = &g_array_index(outcome->masks, Mask, i);
        write_open(&json, NULL, '{');
        write_text(&json, "where", mask->where);
        write_text(&json, "at", mask->at);
        write_string(&json, "why", mask->why);
        write_close(&json, '}');
    }
    write_close(&json, ']');
    write_close(&json, '}');
}

static void write_verdict(GString *out, const Verdict *verdict) {
    g_autoptr(GString) result = g_string_new(NULL);
    verdict_append_json(result, verdict);
    JsonWriter json = {.out = out};
    write_open(&json, NULL, '{');
    write_string(&json, "old", verdict->expected_name);
    write_string(&json, "new", verdict->actual_name);
    write_literal(&json, "result", span_of_buffer(result));
    write_close(&json, '}');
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

static bool add_outcomes(HtmlPage *page, const Verdict *verdict, GError **error) {
    g_autoptr(GString) json = g_string_new(NULL);
    const Transaction *before = NULL;
    for (size_t i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        terminal_progress("writing the page", i, verdict->outcomes->len);
        write_outcome(json, verdict, outcome);
        PageEntry entry = {
            .index = outcome->index, .outcome = span_of_buffer(json), .rewrite = outcome->actual};
        g_autoptr(Transaction) unsent = NULL;
        if (outcome->expected) {
            before = entry.transaction = outcome->expected;
        } else {
            entry.endpoint = outcome->endpoint;
            entry.transaction = unsent = unsent_transaction(outcome, before);
        }
        if (!page_add(page, &entry, error))
            return false;
    }
    return true;
}

bool page_write_verdict(const char *path, const Verdict *verdict, const Rules *rules,
                        GError **error) {
    g_autoptr(Shapes) shapes = shapes_new(rules, SHAPES_BY_OPERATION);
    for (size_t i = 0; i < verdict->outcomes->len; i++) {
        terminal_progress("finding endpoints", i, verdict->outcomes->len);
        if (verdict_outcome(verdict, i)->expected)
            shapes_preview(shapes, verdict_outcome(verdict, i)->expected);
    }
    g_autoptr(HtmlPage) page = page_open(path, shapes, error);
    if (!page)
        return false;
    for (size_t i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        terminal_progress("finding shapes", i, verdict->outcomes->len);
        if (outcome->expected) {
            shapes_add(shapes, outcome->expected, outcome->index);
            page_preview(page, outcome->expected);
        }
        if (outcome->actual)
            page_preview(page, outcome->actual);
    }
    shapes_finish(shapes);
    if (!add_outcomes(page, verdict, error))
        return false;
    g_autoptr(GString) json = g_string_new(NULL);
    write_verdict(json, verdict);
    g_autofree char *title =
        g_strdup_printf("%s against %s", verdict->actual_name, verdict->expected_name);
    return page_finish(page, title, span_of_buffer(json), error);
}
