#include "cli/filter.h"
#include "cli/overwrite.h"
#include "cli/reading.h"
#include "core/base/error.h"
#include "core/base/terminal.h"
#include "report/html/page.h"

#include <inttypes.h>

static char *output;

typedef struct {
    Source *source;
    const Filter *filter;
    Shapes *shapes;
    uint64_t count; // of the transactions that pass the filter
} Report;

// NULL at the end, or with `error` set.
static Transaction *next_match(const Report *report, GError **error) {
    for (Transaction *transaction; (transaction = source_next(report->source, error));) {
        if (filter_matches(report->filter, transaction, source_index(report->source)))
            return transaction;
        transaction_free(transaction);
    }
    return NULL;
}

static void preview(Report *report, GError **error) {
    source_show_progress(report->source, "finding endpoints");
    for (Transaction *transaction; (transaction = next_match(report, error)); report->count++) {
        shapes_preview(report->shapes, transaction);
        transaction_free(transaction);
    }
}

// A row lists the values that later ones send back, so the shapes are finished first.
static bool finish_shapes(const Report *report, HtmlPage *page, GError **error) {
    if (!source_rewind(report->source, error))
        return false;
    uint64_t done = 0;
    for (Transaction *next; (next = next_match(report, error)); transaction_free(next)) {
        shapes_add(report->shapes, next, source_index(report->source));
        page_preview(page, next);
        terminal_progress("finding shapes", done++, report->count);
    }
    shapes_finish(report->shapes);
    return !*error;
}

static bool write_page(const Report *report, const char *title, GError **error) {
    g_autoptr(HtmlPage) page = page_open(output, report->shapes, error);
    if (!page || !finish_shapes(report, page, error) || !source_rewind(report->source, error))
        return false;
    for (uint64_t done = 0;; done++) {
        g_autoptr(Transaction) transaction = next_match(report, error);
        if (!transaction)
            break;
        PageEntry entry = {.index = source_index(report->source), .transaction = transaction};
        if (!page_add(page, &entry, error))
            return false;
        terminal_progress("writing the page", done, report->count);
    }
    return !*error && page_finish(page, title, SPAN_ABSENT, error);
}

static int make_report(const Input *input, const Filter *filter, GError **error) {
    g_autoptr(Shapes) shapes = shapes_new(input->rules, SHAPES_BY_HOST);
    Report report = {input->source, filter, shapes, 0};
    preview(&report, error);
    int status = reading_finish(input, source_index(input->source), error);
    g_autofree char *title = g_path_get_basename(input->path);
    if (*error || !write_page(&report, title, error))
        return EXIT_TROUBLE;
    if (!report.count && !filter_is_empty(filter))
        terminal_warn("no transaction matches the filters");
    if (!g_str_equal(output, "-"))
        terminal_say("Wrote %" PRIu64 " transaction%s to %s; open it in a browser", report.count,
                     plural(report.count), output);
    return status;
}

static bool open_input(Input *input, const Invocation *invocation, GError **error) {
    if (!output)
        return fail_with(error, "report needs a file to write: add -o report.html");
    return input_open(input, invocation, invocation->arguments[0], SOURCE_SANITISED, error) &&
           output_spares_evidence(output, input->path, error);
}

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(Filter) filter = filter_from_options(error);
    g_auto(Input) input = {0};
    if (!filter || !open_input(&input, invocation, error))
        return EXIT_TROUBLE;
    return make_report(&input, filter, error);
}

const Command report_command = {
    .name = "report",
    .group = COMMANDS_READING,
    .arguments = "[SOURCE] -o FILE.html",
    .summary = "Write one web page for reading the traffic",
    .description =
        "The page has a searchable list of the transactions, a timeline by connection, the "
        "endpoints with their schemas, and a graph of the state that links them. It is one file "
        "that works offline, and it is redacted like the corpus. SOURCE is a corpus or a capture; "
        "the default is DIR's corpus.\n\n"
        "A body over 1 MiB is left out, and the page says so. The filters choose which "
        "transactions go in; each keeps its index.",
    .options = (const GOptionEntry[]){{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                       "Write the page here, or to standard output for -", "FILE"},
                                      {0}},
    .shared_options = filter_options,
    .examples = (const Example[]){{"The corpus", "ofcap report -o report.html"},
                                  {"One capture's failures",
                                   "ofcap report captures/raw/login.ofcap --status 4xx,5xx -o "
                                   "failures.html"},
                                  {0}},
    .max_arguments = 1,
    .uses_rules = true,
    .run = run};
