#include "drive/player/script.h"

#include "analyse/compare/pairing.h"
#include "analyse/compare/secrecy.h"
#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "decode/values/field.h"

#include <inttypes.h>

// Tells the corpus's secret zeros from real ones; see SECRET_NUMBER_PREFIX.
static Transaction *with_secret_numbers(const Transaction *line) {
    Transaction *copy = NULL;
    g_autoptr(GArray) edits = NULL;
    for (size_t i = 0, end = 0; line->response && i < line->redaction_count; i++) {
        const Redaction *record = &line->redactions[i];
        if (!span_starts_with(record->spelling, SPAN("json-number")) ||
            !span_equal(record->where, SPAN("response.body")) || record->offset < end ||
            record->length != 1 || span_at(line->response->body, record->offset) != '0')
            continue;
        copy = copy ?: transaction_borrow(line);
        edits = edits ?: g_array_new(FALSE, FALSE, sizeof(Edit));
        Span number =
            span_from(record->placeholder, span_until(record->placeholder, 0, "0123456789"));
        Edit edit = {record->offset, 1,
                     arena_printf(&copy->arena, SECRET_NUMBER_PREFIX "%.*s",
                                  (int)span_skip(number, 0, "0123456789"), number.ptr)};
        g_array_append_val(edits, edit);
        end = record->offset + 1;
    }
    if (copy)
        copy->response->body =
            splice_edits(&copy->arena, line->response->body, (Edit *)edits->data, edits->len);
    return copy;
}

static bool shows_surplus(const Transaction *recorded) {
    for (size_t i = 0; i < recorded->anomaly_count; i++) {
        const Anomaly *anomaly = &recorded->anomalies[i];
        if (span_equal(anomaly->kind, SPAN(ANOMALY_STRAY_BYTES)) &&
            span_find(anomaly->detail, SPAN("from the server")) != SPAN_NOT_FOUND)
            return true;
    }
    return false;
}

static Step step_of(Source *source, Transaction *transaction) {
    Step step = {source_index(source), transaction, transaction, false, shows_surplus(transaction)};
    if (source_is_capture(source))
        step.shown = secrecy_sanitise(source_redactor(source), transaction);
    else
        step.recorded = with_secret_numbers(transaction) ?: transaction;
    const Message *request = transaction->request;
    step.unsendable = request && !request->body.ptr && !(transaction->exact && request->wire.ptr);
    return step;
}

static void step_clear(void *item) {
    Step *step = item;
    if (step->shown != step->recorded)
        transaction_free(step->shown);
    transaction_free(step->recorded);
}

typedef struct {
    uint64_t count;
    uint64_t first;
} Tally;

static void tally(Tally *tally, bool counts, uint64_t index) {
    if (counts && !tally->count++)
        tally->first = index;
}

static void warn_of(Tally tally, const char *what) {
    if (tally.count)
        terminal_warn("%" PRIu64 " transaction%s (the first is %" PRIu64 ") %s", tally.count,
                      plural(tally.count), tally.first, what);
}

Script *script_read(Source *source, StepFilter wanted, void *context, GError **error) {
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_autoptr(GError) failure = NULL;
    Script script = {.from_corpus = !source_is_capture(source), .exact = source_is_capture(source)};
    Tally requestless = {0};
    Tally unsendable = {0};
    Tally tunnels = {0};
    for (Transaction *transaction; (transaction = source_next(source, &failure));) {
        Step step = step_of(source, transaction);
        bool is_wanted = wanted(step.shown, step.index, context);
        script.source_count++;
        tally(&requestless, is_wanted && !transaction->request, step.index);
        if (!is_wanted || !transaction->request) {
            step_clear(&step);
            continue;
        }
        tally(&unsendable, step.unsendable, step.index);
        tally(&tunnels, transaction_has_anomaly(transaction, SPAN("tunnel")), step.index);
        script.exact &= transaction->exact;
        g_array_append_val(steps, step);
    }
    script.count = steps->len;
    script.steps = g_array_steal(steps, NULL);
    g_autoptr(Script) result = g_memdup2(&script, sizeof script);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    warn_of(requestless, "cannot be replayed, for want of an HTTP request");
    warn_of(unsendable, "cannot be replayed: the source does not hold the request's body");
    warn_of(tunnels, "began a tunnel, of which only the handshake is replayed");
    return g_steal_pointer(&result);
}

void script_free(Script *script) {
    for (size_t i = 0; i < script->count; i++)
        step_clear(&script->steps[i]);
    g_free(script->steps);
    g_free(script);
}
