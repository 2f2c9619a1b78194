#include "report/shapes.h"
#include "cli/filter.h"
#include "cli/overwrite.h"
#include "cli/reading.h"
#include "core/base/error.h"
#include "core/base/output.h"
#include "core/base/terminal.h"
#include "formats/openapi/openapi.h"

#include <inttypes.h>
#include <unistd.h>

static gboolean json;
static gboolean openapi;
static gboolean by_host;
static gboolean verbose;
static char *output_path;

// On a terminal, the details of a large API would push the summary out of reach.
static void write_text(Printer *printer, const Shapes *shapes) {
    shapes_print_summary(printer, shapes);
    if (verbose || output_path || !isatty(STDOUT_FILENO) ||
        shapes_findings(shapes)->endpoints->len <= SHAPES_SUMMARY_ROWS) {
        shapes_print_details(printer, shapes);
        return;
    }
    print_text(printer, TEXT_FAINT,
               "For the details, choose with --path, add --verbose, or pipe this to less.");
    print_end(printer);
}

static bool write_out(const Shapes *shapes, GError **error) {
    g_autoptr(Output) output = output_open(output_path, OUTPUT_ORDINARY, error);
    if (!output)
        return false;
    Printer printer = {output, !output_path && terminal_has_colour(STDOUT_FILENO), error};
    if (json)
        shapes_print_json(&printer, shapes);
    else if (openapi)
        openapi_write(output, shapes, error);
    else
        write_text(&printer, shapes);
    return !*error && output_commit(output, error);
}

static bool open_input(Input *input, const Invocation *invocation, GError **error) {
    const char *named = invocation->arguments[0];
    if (json && openapi)
        return fail_with(error, "give --json or --openapi, not both");
    if (by_host && openapi)
        return fail_with(error, "OpenAPI has one entry for each path, so --by-host cannot go with "
                                "--openapi");
    return input_open(input, invocation, named, SOURCE_SANITISED, error) &&
           output_spares_evidence(output_path, input->path, error);
}

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(Filter) filter = filter_from_options(error);
    g_auto(Input) input = {0};
    if (!filter || !open_input(&input, invocation, error))
        return EXIT_TROUBLE;
    g_autoptr(Shapes) shapes = shapes_new(input.rules, openapi   ? SHAPES_BY_ENDPOINT
                                                       : by_host ? SHAPES_BY_HOST
                                                                 : SHAPES_BY_OPERATION);
    g_auto(ShapeReading) reading = {0};
    int status = reading_preview_shapes(&reading, &input, filter, shapes, error);
    if (*error)
        return EXIT_TROUBLE;
    uint64_t read = reading.visit.read;
    if (read && !reading.visit.chosen)
        terminal_warn("nothing matches among %" PRIu64 " transaction%s", read, plural(read));
    if (!reading_find_shapes(&reading, error))
        return EXIT_TROUBLE;
    write_out(shapes, error);
    return status;
}

const Command shapes_command = {
    .name = "shapes",
    .group = COMMANDS_READING,
    .arguments = "[SOURCE] [--json | --openapi] [-o FILE]",
    .summary = "Infer the endpoints, their bodies and the state that links them",
    .description =
        "Groups the transactions into endpoints such as GET /trade/{id}. After a summary that fits "
        "a screen, it gives each one's "
        "parameters, headers and body schemas, with the number of samples behind each claim. It "
        "ends with the state links (which answer feeds which later request) and the state changes "
        "(the same request got another answer). With more than 16 endpoints, a terminal gets only "
        "the summary.\n\n"
        "All of it is evidence from the recording, and no more: a field that was always there may "
        "still be optional.",
    .options =
        (const GOptionEntry[]){
            {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Give all of it as JSON", NULL},
            {"openapi", 0, 0, G_OPTION_ARG_NONE, &openapi, "Give an OpenAPI 3.1 document", NULL},
            {"by-host", 0, 0, G_OPTION_ARG_NONE, &by_host,
             "Keep each host's endpoints apart, as the report page does", NULL},
            {"verbose", 0, 0, G_OPTION_ARG_NONE, &verbose,
             "Give the details on a terminal too, however many endpoints there are", NULL},
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path,
             "Write here instead of standard output", "FILE"},
            {0}},
    .shared_options = filter_options,
    .examples =
        (const Example[]){{"Read the protocol", "ofcap shapes | less"},
                          {"For a code generator", "ofcap shapes --openapi -o openapi.json"},
                          {0}},
    .max_arguments = 1,
    .uses_rules = true,
    .run = run};
