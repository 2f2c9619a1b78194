#include "cli/filter.h"
#include "cli/reading.h"
#include "core/base/output.h"
#include "core/base/terminal.h"
#include "report/json/json_line.h"
#include "report/terminal/listing.h"

#include <inttypes.h>

static gboolean json;

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(Filter) filter = filter_from_options(error);
    g_auto(Input) input = {0};
    if (!filter ||
        !input_open(&input, invocation, invocation->arguments[0], SOURCE_SANITISED, error))
        return EXIT_TROUBLE;
    g_autoptr(Output) output = output_open(NULL, OUTPUT_ORDINARY, error);
    GString *out = output_buffer(output);
    g_auto(Listing) listing;
    listing_init(&listing);
    source_keep_numbers(input.source);
    const CorpusReader *corpus = source_corpus(input.source);
    uint64_t total = 0;
    uint64_t matched = 0;
    for (Transaction *next; (next = source_next(input.source, error)); total++) {
        g_autoptr(Transaction) transaction = next;
        uint64_t index = source_index(input.source);
        if (!filter_matches(filter, transaction, index))
            continue;
        matched++;
        if (json)
            json_line_append(out, transaction, corpus ? corpus_reader_line(corpus) : SPAN_ABSENT);
        else
            listing_add(&listing, out, transaction, index);
        if (!output_drain(output, error))
            return EXIT_TROUBLE;
    }
    // The lines before a broken one are still worth having.
    listing_flush(&listing, out);
    output_commit(output, *error ? NULL : error);
    if (total && !matched && !*error)
        terminal_say("ofcap: nothing matches among %" PRIu64 " transaction%s", total,
                     plural(total));
    return reading_finish(&input, total, error);
}

const Command ls_command = {
    .name = "ls",
    .group = COMMANDS_READING,
    .arguments = "[SOURCE] [--json]",
    .summary = "List transactions, one on each line",
    .description =
        "Each line gives the index, the time in UTC, the connection, the response's status and "
        "size, how long it took, and the request. Anomalies follow, each after a '!'. SOURCE is a "
        "capture or a corpus; the default is DIR's corpus. Secrets are redacted either way.\n\n"
        "A transaction is listed if it passes every filter. A filter may be repeated, and then any "
        "of its values will do.",
    .options =
        (const GOptionEntry[]){
            {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Give the matching corpus lines", NULL}, {0}},
    .shared_options = filter_options,
    .examples = (const Example[]){{"Failed calls under one path",
                                   "ofcap ls --path '/ut/game/*' --status 4xx,5xx"},
                                  {"The answers that mention credits",
                                   "ofcap ls --grep credits --json | jq -r .response.body"},
                                  {0}},
    .max_arguments = 1,
    .uses_rules = true,
    .run = run};
