#include "cli/filter.h"
#include "cli/input.h"
#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "report/json/json_line.h"
#include "report/terminal/exchange.h"
#include "report/terminal/listing.h"
#include "wire/capture/catalog.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    IDLE_MS = 40,
    INDEX_DIGITS = 5
};

static gboolean json;
static gboolean full;
static volatile sig_atomic_t stopped;

static void stop(int signal_number G_GNUC_UNUSED) {
    stopped = true;
}

// A second signal kills it, in case a reader has stalled it in a write.
static void stop_on(int signal_number) {
    struct sigaction action = {.sa_handler = stop, .sa_flags = (int)SA_RESETHAND};
    (void)sigaction(signal_number, &action, NULL);
}

static char *newest_capture(const char *dir, GError **error) {
    g_autoptr(GPtrArray) captures = capture_list(dir, error);
    if (captures && captures->len)
        return g_strdup(captures->pdata[captures->len - 1]);
    g_autofree char *raw = layout_raw(dir);
    if (captures)
        (void)fail_with(error, "there is no capture in %s; start 'ofcap record' first", raw);
    return NULL;
}

// Sleeps, and notices if the reader of standard output leaves meanwhile.
static void idle(void) {
    if (poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, IDLE_MS) > 0)
        stopped = true;
}

static void show(Printer *printer, Listing *listing, const Transaction *transaction,
                 uint64_t index) {
    GString *out = output_buffer(printer->output);
    if (json) {
        json_line_append(out, transaction, SPAN_ABSENT);
    } else if (full) {
        print_exchange(printer, transaction, index);
        print_end(printer);
    } else {
        listing_add(listing, out, transaction, index);
        listing_flush(listing, out);
    }
}

static void follow(Source *source, const Filter *filter, GError **error) {
    g_autoptr(Output) output = output_open(NULL, OUTPUT_ORDINARY, error);
    Printer printer = {output, terminal_has_colour(STDOUT_FILENO), error};
    g_auto(Listing) listing;
    listing_init(&listing);
    listing_leave_room(&listing, INDEX_DIGITS);
    while (!stopped && !*error && !source_ended(source)) {
        g_autoptr(Transaction) transaction = source_next(source, error);
        if (transaction && filter_matches(filter, transaction, source_index(source)))
            show(&printer, &listing, transaction, source_index(source));
        if (!*error)
            (transaction ? output_drain : output_flush)(output, error);
        if (!transaction && !source_ended(source))
            idle();
    }
    output_commit(output, *error ? NULL : error);
}

static int run(const Invocation *invocation, GError **error) {
    if (json && full) {
        (void)fail_with(error, "give --json or --full, not both");
        return EXIT_TROUBLE;
    }
    g_autoptr(Filter) filter = filter_from_options(error);
    if (!filter)
        return EXIT_TROUBLE;
    g_autofree char *named = invocation->argument_count ? g_strdup(invocation->arguments[0])
                                                        : newest_capture(invocation->dir, error);
    g_auto(Input) input = {0};
    if (!named || !input_open(&input, invocation, named, SOURCE_LIVE, error))
        return EXIT_TROUBLE;
    stop_on(SIGINT);
    stop_on(SIGTERM);
    terminal_say("Following %s. A live view replaces echoes only of the secrets seen so far; "
                 "'ofcap extract' replaces them all.",
                 input.path);
    follow(input.source, filter, error);
    return !*error && !stopped && source_report(input.source) ? EXIT_FINDING : EXIT_FINE;
}

const Command tail_command = {
    .name = "tail",
    .group = COMMANDS_READING,
    .arguments = "[CAPTURE] [--full | --json]",
    .summary = "Show transactions as they are recorded",
    .description =
        "Reads DIR's newest capture, or the one named, from its start, and then follows it until "
        "the recording ends. It only reads the file, so stopping it does nothing to the traffic. "
        "'ofcap record --watch' starts it for you.\n\n"
        "Transactions are redacted, and come in the order in which they finish. A secret that "
        "stands by its name is always replaced, but its echoes only once it has been seen there: "
        "use 'ofcap extract' for anything that you keep.",
    .options = (const GOptionEntry[]){{"full", 0, 0, G_OPTION_ARG_NONE, &full,
                                       "Show each whole exchange, as 'ofcap show' does", NULL},
                                      {"json", 0, 0, G_OPTION_ARG_NONE, &json,
                                       "Give a corpus line for each", NULL},
                                      {0}},
    .shared_options = filter_options,
    .examples = (const Example[]){{"Follow the recording in another terminal", "ofcap tail"},
                                  {"Only failures, in full", "ofcap tail --status 400-599 --full"},
                                  {0}},
    .max_arguments = 1,
    .uses_rules = true,
    .run = run};
