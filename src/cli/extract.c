#include "sanitise/source/extract.h"
#include "cli/input.h"
#include "core/base/terminal.h"
#include "sanitise/audit/random_places.h"

// The survey costs more than the rest of an extraction, so a large corpus gets only its start done.
#define SURVEYED_BYTES ((size_t)2 << 20)

typedef struct {
    RandomPlaces *places;
    size_t bytes;
    uint64_t lines;
    bool is_partial;
} CorpusSurvey;

static char *output;
static gboolean force;

static void survey_line(Transaction *transaction, uint64_t line, void *context) {
    CorpusSurvey *survey = context;
    survey->is_partial = survey->bytes >= SURVEYED_BYTES;
    if (survey->is_partial)
        return;
    random_places_observe(survey->places, transaction, line, false);
    survey->lines = line;
    const size_t head = 512;
    survey->bytes += head + (transaction->request ? transaction->request->body.len : 0) +
                     (transaction->response ? transaction->response->body.len : 0);
}

static void report_survey(const CorpusSurvey *survey) {
    g_autoptr(GPtrArray) places = random_places_list(survey->places);
    g_autofree char *within = g_strdup_printf(" in the first %" G_GUINT64_FORMAT " line%s",
                                              survey->lines, plural(survey->lines));
    if (!places->len && survey->is_partial)
        terminal_say("No random-looking value is left%s; 'ofcap audit' checks the rest", within);
    if (places->len)
        terminal_say(
            "%u place%s with a random-looking value %s left to look at%s; 'ofcap audit' lists %s",
            places->len, plural(places->len), places->len == 1 ? "is" : "are",
            survey->is_partial ? within : "",
            survey->is_partial ? "those of all"
            : places->len == 1 ? "it"
                               : "them");
}

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(Rules) rules = rules_load(invocation->dir, invocation->rules, error);
    if (!rules)
        return EXIT_TROUBLE;
    g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(g_free);
    for (char **argument = invocation->arguments; *argument; argument++)
        g_ptr_array_add(named, input_resolve(invocation, *argument));
    bool lost = false;
    g_autoptr(RandomPlaces) places = random_places_new(rules);
    CorpusSurvey survey = {.places = places};
    Extraction extraction = {invocation->dir, named, output, force, rules, survey_line, &survey};
    if (!extraction_run(&extraction, &lost, error))
        return EXIT_TROUBLE;
    report_survey(&survey);
    return lost ? EXIT_FINDING : EXIT_FINE;
}

const Command extract_command = {
    .name = "extract",
    .group = COMMANDS_MAIN,
    .arguments = "[CAPTURE...] [-o FILE] [--force]",
    .summary = "Turn captures into a sanitised corpus",
    .description =
        "Reconstructs each HTTP transaction, replaces its secrets with numbered placeholders, and "
        "writes one JSON line for it. With no CAPTURE, it takes all of DIR's, oldest first. The "
        "corpus is one file, or DIR/sanitized/NAME.jsonl for each capture with 'split = yes' under "
        "[corpus] in the rules; 'exclude' there keeps paths out. A file is replaced whole or not "
        "at all. It ends by saying at how many places a "
        "random-looking value is left. Check those with 'ofcap audit' before you commit.\n\n"
        "It refuses to drop lines whose capture is not here, or is another of the same name. In a "
        "split corpus, the file of a capture that is not here stays as it is. The exit status is 1 "
        "if a capture has lost or damaged data. The rest is still written, and a file that loses "
        "lines by it is first copied to DIR/raw/replaced.",
    .options =
        (const GOptionEntry[]){
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
             "Write one file here, or to standard output for - (default: the corpus in "
             "DIR/sanitized)",
             "FILE"},
            {"force", 0, 0, G_OPTION_ARG_NONE, &force,
             "Replace the corpus even if that drops lines that cannot be made again", NULL},
            {0}},
    .examples =
        (const Example[]){{"All captures to the corpus", "ofcap extract"},
                          {"The paths of one capture",
                           "ofcap extract captures/raw/login.ofcap -o - | jq .request.path"},
                          {0}},
    .max_arguments = SIZE_MAX,
    .uses_rules = true,
    .run = run};
