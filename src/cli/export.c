#include "cli/filter.h"
#include "cli/input.h"
#include "cli/overwrite.h"
#include "core/base/error.h"
#include "core/base/terminal.h"
#include "formats/curl/curl_export.h"
#include "formats/har/har_export.h"
#include "formats/pcap/pcapng_export.h"
#include "wire/capture/catalog.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_NAMES "har|curl|pcapng"

static char *format;
static char *output_path;
static gboolean carry;

static bool filter_chooses(const void *filter, const Transaction *transaction, uint64_t index) {
    return filter_matches(filter, transaction, index);
}

static bool writes_standard_output(void) {
    return !output_path || strcmp(output_path, "-") == 0;
}

static bool export_transactions(const Invocation *invocation, const Filter *filter, bool *lost,
                                GError **error) {
    g_auto(Input) input = {0};
    if (!input_open(&input, invocation, invocation->arguments[0], SOURCE_SANITISED, error) ||
        !output_spares_evidence(output_path, input.path, error))
        return false;
    g_autoptr(Output) output = output_open(output_path, OUTPUT_ORDINARY, error);
    if (!output)
        return false;
    Selection selection = {.source = input.source, .chooses = filter_chooses, .context = filter};
    // A progress line would erase what the export has written on the same terminal.
    if (!writes_standard_output() || !isatty(STDOUT_FILENO))
        selection.doing = "exporting";
    bool written = strcmp(format, "har") == 0 ? export_har(&selection, OFCAP_VERSION, output, error)
                   : carry ? export_curl_carrying(&selection, input.rules, output, error)
                           : export_curl(&selection, output, error);
    if (!written || !output_commit(output, error))
        return false;
    uint64_t count = selection.chosen - selection.requestless;
    if (selection.requestless)
        terminal_warn("left out %" PRIu64 " transaction%s with no request", selection.requestless,
                      plural(selection.requestless));
    if (!selection.chosen)
        terminal_warn("%s has no transaction%s", input.path,
                      filter_is_empty(filter) ? "s" : " that matches");
    if (!writes_standard_output())
        terminal_say("Wrote %" PRIu64 " transaction%s to %s", count, plural(count), output_path);
    *lost = source_report(input.source);
    return true;
}

static bool protect_standard_output(GError **error) {
    if (isatty(STDOUT_FILENO))
        return fail_with(error, "pcapng is binary; name a file with -o, or use a pipe");
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode))
        (void)fchmod(STDOUT_FILENO, OUTPUT_PRIVATE);
    return true;
}

static bool export_packets(const Invocation *invocation, const Filter *filter, bool *lost,
                           GError **error) {
    if (!filter_is_empty(filter))
        return fail_with(error, "filters apply to har and curl; pcapng holds the whole capture");
    g_autofree char *path =
        invocation->argument_count ? input_resolve(invocation, invocation->arguments[0]) : NULL;
    if (invocation->argument_count && (!path || access(path, R_OK) != 0))
        return fail_errno(error, "cannot read %s", invocation->arguments[0]);
    if (!path || !capture_is_capture(path))
        return fail_with(error,
                         "pcapng needs the wire's bytes, which only a capture holds; name one "
                         "from %s/raw",
                         invocation->dir);
    if (!output_spares_evidence(output_path, path, error) ||
        (writes_standard_output() && !protect_standard_output(error)))
        return false;
    g_autoptr(Output) output = output_open(output_path, OUTPUT_PRIVATE, error);
    if (!output || !export_pcapng(path, output, lost, error) || !output_commit(output, error))
        return false;
    terminal_warn("%s is not redacted: it holds every secret of the traffic, so do not commit it",
                  writes_standard_output() ? "the pcapng output" : output_path);
    return true;
}

static bool check_format(GError **error) {
    static const char *const formats[] = {"har", "curl", "pcapng", NULL};
    if (!format)
        return fail_with(error, "export needs --format " FORMAT_NAMES);
    if (!g_strv_contains(formats, format))
        return fail_with(error,
                         "there is no format '%s'; did you mean %s? --format takes " FORMAT_NAMES,
                         format, nearest_word(format, formats));
    return !carry || strcmp(format, "curl") == 0 ||
           fail_with(error, "--carry applies to --format curl only");
}

static int run(const Invocation *invocation, GError **error) {
    if (!check_format(error))
        return EXIT_TROUBLE;
    g_autoptr(Filter) filter = filter_from_options(error);
    if (!filter)
        return EXIT_TROUBLE;
    bool lost = false;
    bool done = strcmp(format, "pcapng") == 0
                    ? export_packets(invocation, filter, &lost, error)
                    : export_transactions(invocation, filter, &lost, error);
    return !done ? EXIT_TROUBLE : lost ? EXIT_FINDING : EXIT_FINE;
}

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "What to write", FORMAT_NAMES},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path,
     "File to write (default: standard output)", "FILE"},
    {"carry", 0, 0, G_OPTION_ARG_NONE, &carry,
     "With curl: take tokens, cookies and ids from the answers", NULL},
    {0}};

static const Example examples[] = {
    {"Open the corpus in a browser's network panel", "ofcap export --format har -o visit.har"},
    {"Make a script of the requests that failed",
     "ofcap export --format curl --status 5xx -o failed.sh"},
    {"Make a script that logs in afresh and uses the ids that it is given",
     "ofcap export --format curl --carry -o visit.sh"},
    {"Look at a capture in Wireshark",
     "ofcap export captures/raw/visit.ofcap --format pcapng -o visit.pcapng"},
    {0}};

const Command export_command = {
    .name = "export",
    .group = COMMANDS_INTEROP,
    .arguments = "[SOURCE] --format " FORMAT_NAMES " [-o FILE]",
    .summary = "Write transactions as HAR, a curl script or pcapng",
    .description =
        "har is HAR 1.2, and curl is a shell script that sends the requests again. Both are "
        "sanitised, and take the filters of ls. The script reads secrets from OFCAP_SECRET_NAME "
        "variables, and sends to OFCAP_BASE_URL if that is set. With --carry it needs "
        "OFCAP_BASE_URL, and only the secrets that the client chose: the rest it takes from the "
        "answers.\n\n"
        "pcapng is made from a capture only. It is not redacted, and its file has mode 0600.",
    .options = options,
    .shared_options = filter_options,
    .examples = examples,
    .max_arguments = 1,
    .uses_rules = true,
    .run = run};
