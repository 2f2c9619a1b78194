#include "report/html/page_verdict.h"

#include "core/base/terminal.h"
#include "core/json/writer.h"
#include "report/html/page.h"
#include "report/html/page_difference.h"
#include "report/html/page_summary.h"
#include "report/html/paired_exchange.h"

static void write_outcome(GString *out, const Verdict *verdict, const Outcome *outcome,
                          RowBudget *budget) {
    JsonWriter json = {g_string_truncate(out, 0), .compact = true, .spacing = JSON_NO_SPACE,
                       .escaping = JSON_TO_ONE_LINE, .depth = 1};
    write_open(&json, NULL, '{');
    write_string(&json, "verdict", outcome_kind_name(outcome->kind));
    write_text(&json, "operation", outcome->operation);
    write_count(&json, "follows", outcome->follows);
    write_open(&json, "minor", '[');
    for (guint i = 0; outcome->minor && i < outcome->minor->len; i++) {
        write_open(&json, NULL, '{');
        page_difference_write(&json, verdict, difference_at(outcome->minor, i));
        write_close(&json, '}');
    }
    write_close(&json, ']');
    paired_exchange_write(&json, outcome, budget);
    write_close(&json, '}');
}

// A row for a request that the old side was never sent, or that was not kept, at the time of the
// row before it.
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
    if (outcome->trace)
        transaction_note(transaction, "not-sent", "the old side was not sent this request");
    return transaction;
}

static bool add_outcomes(HtmlPage *page, Shapes *shapes, const Verdict *verdict, RowBudget budget,
                         GError **error) {
    g_autoptr(GString) json = g_string_new(NULL);
    const Transaction *before = NULL;
    for (size_t i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        terminal_progress("writing the page", i, verdict->outcomes->len);
        write_outcome(json, verdict, outcome, &budget);
        g_autoptr(Transaction) unsent =
            outcome->expected ? NULL : unsent_transaction(outcome, before);
        before = outcome->expected ?: before;
        Span endpoint;
        RoutedTransaction routed =
            shapes_route(shapes, outcome->expected ?: unsent, outcome->index, &endpoint);
        PageEntry entry = {&routed, unsent && outcome->endpoint.ptr ? outcome->endpoint : endpoint,
                           .outcome = span_of_buffer(json), .rewrite = outcome->actual};
        if (!page_add(page, &entry, error))
            return false;
    }
    return true;
}

static void preview_side(HtmlPage *page, Shapes *shapes, Transaction *transaction) {
    RoutedTransaction routed = shapes_route(shapes, transaction, 0, &(Span){0});
    page_preview(page, &routed);
}

bool page_write_verdict(const char *path, const Verdict *verdict, const Rules *rules,
                        GError **error) {
    g_autoptr(Shapes) shapes = shapes_new(rules, SHAPES_BY_OPERATION);
    for (size_t i = 0; i < verdict->outcomes->len; i++) {
        if (verdict_outcome(verdict, i)->expected)
            shapes_preview(shapes, verdict_outcome(verdict, i)->expected);
    }
    for (size_t i = 0; i < verdict->outcomes->len; i++) {
        terminal_progress("finding endpoints", i, verdict->outcomes->len);
        if (verdict_outcome(verdict, i)->expected)
            shapes_learn(shapes, verdict_outcome(verdict, i)->expected, SPAN_ABSENT);
    }
    g_autoptr(HtmlPage) page = page_open(path, shapes, error);
    if (!page)
        return false;
    for (size_t i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        terminal_progress("finding shapes", i, verdict->outcomes->len);
        if (outcome->expected) {
            shapes_add(shapes, outcome->expected, outcome->index);
            preview_side(page, shapes, outcome->expected);
        }
        if (outcome->actual)
            preview_side(page, shapes, outcome->actual);
    }
    shapes_finish(shapes);
    if (!add_outcomes(page, shapes, verdict, (RowBudget){rules->max_decompressed, 0}, error))
        return false;
    g_autoptr(GString) json = g_string_new(NULL);
    page_summary_append(json, verdict);
    g_autofree char *title =
        g_strdup_printf("%s against %s", verdict->actual_name, verdict->expected_name);
    return page_finish(page, title, span_of_buffer(json), error);
}
