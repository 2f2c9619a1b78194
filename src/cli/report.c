#include "cli/filter.h"
#include "cli/overwrite.h"
#include "cli/reading.h"
#include "core/base/error.h"
#include "core/base/terminal.h"
#include "report/html/page.h"

#include <inttypes.h>

static char *output;

typedef struct {
    HtmlPage *page;
    ShapeReading *reading;
    GError **error;
} PageWriting;

static void preview(void *page, const RoutedTransaction *routed) {
    page_preview(page, routed);
}

static bool route_row(SourceItem *item, void *context) {
    const PageWriting *writing = context;
    ShapeSample *route =
        shapes_keep_route(writing->reading->shapes, item->transaction, item->index);
    route->routed.answer_list = reading_next_list(writing->reading, item->transaction);
    PageEntry *entry = item->note = arena_new(&item->transaction->arena, PageEntry, 1);
    *entry = (PageEntry){&route->routed, .endpoint = route->name};
    return true;
}

static bool prepare_row(SourceItem *item, void *context) {
    PageEntry *entry = item->note;
    entry->thread = item->thread;
    entry->side = page_make_side(((const PageWriting *)context)->page, entry->routed, item->line,
                                 item->thread);
    return true;
}

static bool add_row(SourceItem *item, void *context) {
    const PageWriting *writing = context;
    return page_add(writing->page, item->note, writing->error);
}

// A row lists the values that later ones send back, so the shapes are finished first.
static bool write_page(ShapeReading *reading, const char *title, GError **error) {
    g_autoptr(HtmlPage) page = page_open(output, reading->shapes, error);
    reading->observe = preview;
    reading->context = page;
    reading->also_listed = page_values_keeping;
    if (!page || !reading_find_shapes(reading, error))
        return false;
    reading->visit.wants_lines = true;
    return source_visit_with(&reading->visit, "writing the page",
                             (SourceVisitors){route_row, prepare_row, .first = add_row},
                             &(PageWriting){page, reading, error}, error) &&
           !*error && page_finish(page, title, SPAN_ABSENT, error);
}

static int make_report(const Input *input, const Filter *filter, GError **error) {
    g_autoptr(Shapes) shapes = shapes_new(input->rules, SHAPES_BY_HOST);
    g_auto(ShapeReading) reading = {0};
    int status = reading_preview_shapes(&reading, input, filter, shapes, error);
    g_autofree char *title = g_path_get_basename(input->path);
    if (*error || !write_page(&reading, title, error))
        return EXIT_TROUBLE;
    uint64_t count = reading.visit.chosen;
    if (!count && !filter_is_empty(filter))
        terminal_warn("no transaction matches the filters");
    if (!g_str_equal(output, "-"))
        terminal_say("Wrote %" PRIu64 " transaction%s to %s; open it in a browser", count,
                     plural(count), output);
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
