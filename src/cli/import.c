#include "formats/import/import.h"
#include "cli/command.h"
#include "core/base/error.h"
#include "core/base/terminal.h"

static char *name;
static char *filter;

static int run(const Invocation *invocation, GError **error) {
    if (!invocation->argument_count) {
        (void)fail_with(error, "import needs a pcap, pcapng or HAR file: ofcap import FILE");
        return EXIT_TROUBLE;
    }
    ImportOptions options = {
        .path = invocation->arguments[0], .dir = invocation->dir, .name = name, .filter = filter};
    bool lost = false;
    g_autofree char *path = import_file(&options, &lost, error);
    if (!path)
        return EXIT_TROUBLE;
    g_autoptr(GString) next = g_string_new("ofcap extract");
    invocation_append_flags(next, invocation);
    terminal_say("Wrote %s", path);
    terminal_say("Next: %s", next->str);
    return lost ? EXIT_FINDING : EXIT_FINE;
}

static const GOptionEntry options[] = {
    {"name", 0, 0, G_OPTION_ARG_FILENAME, &name, "Name of the new capture (default: the file's)",
     "NAME"},
    {"filter", 0, 0, G_OPTION_ARG_FILENAME, &filter,
     "Take only the packets that match this BPF expression, as tcpdump reads it", "EXPRESSION"},
    {0}};

static const Example examples[] = {{"Bring in what a browser saved", "ofcap import session.har"},
                                   {"Take one server's traffic from a tcpdump file",
                                    "ofcap import dump.pcap --filter 'tcp port 8080' --name login"},
                                   {0}};

const Command import_command = {
    .name = "import",
    .group = COMMANDS_INTEROP,
    .arguments = "FILE [--filter EXPRESSION] [--name NAME]",
    .summary = "Turn a pcap, pcapng or HAR file into a capture",
    .description =
        "Writes a new capture in DIR/raw, on which every other command works. The format is told "
        "by the file's content, and - is standard input. It says what it skipped and why.\n\n"
        "TCP streams are put back in order, and bytes that the packets lack are marked as a gap. A "
        "HAR file does not hold the wire's bytes, so its transactions have exact: false.\n\n"
        "Exits 1 if the file is cut or damaged or the traffic has a gap; the capture then holds "
        "what could be read.",
    .options = options,
    .examples = examples,
    .max_arguments = 1,
    .run = run};
