#include "cli/verdict.h"
#include "core/base/error.h"
#include "core/base/layout.h"
#include "drive/check/recordings.h"

static char *runs;
static gboolean learn;

static const GOptionEntry options[] = {{"runs", 0, 0, G_OPTION_ARG_FILENAME, &runs,
                                        "How many runs of the old server to learn from (default 5)",
                                        "N"},
                                       {"learn", 0, 0, G_OPTION_ARG_NONE, &learn,
                                        "Write DIR/baseline.json from the old server alone", NULL},
                                       VERDICT_OPTIONS,
                                       {0}};

static bool read_runs(size_t *count, GError **error) {
    uint64_t number = DEFAULT_RUNS;
    if (runs &&
        (!span_to_uint64(span_of_string(runs), &number) || number < 1 || number > MOST_RUNS))
        return fail_with(error, "--runs takes a whole number from 1 to %d, not '%s'", MOST_RUNS,
                         runs);
    *count = number;
    return true;
}

static int run(const Invocation *invocation, GError **error) {
    CheckOptions chosen = {.are_all = !invocation->argument_count, .learn = learn};
    g_autoptr(Rules) rules = read_runs(&chosen.runs, error)
                                 ? rules_load(invocation->dir, invocation->rules, error)
                                 : NULL;
    g_autofree char *corpus = layout_corpus(invocation->dir);
    g_auto(Recordings) recordings = {0};
    g_auto(CheckSession) session = {.rules = rules, .is_check = true};
    if (!rules || !check_has_hosts(rules, learn, error) ||
        !verdict_prepare(&session, invocation, corpus, error) ||
        !recordings_open(&recordings, invocation->dir, rules, invocation->arguments, error))
        return EXIT_TROUBLE;
    chosen.scripts = recordings.scripts;
    chosen.chosen = recordings.chosen;
    g_autoptr(Verdict) verdict = check_run(&session, &chosen, error);
    return verdict_report(verdict, rules, recordings.was_damaged, error);
}

static const Example examples[] = {
    {"Judge the rewrite against the old server, on every recording", "ofcap check"},
    {"Just one recording, with a page of both sides", "ofcap check login --html check.html"},
    {"Save what the old server does, for when it is gone", "ofcap check --learn"},
    {0}};

const Command check_command = {
    .name = "check",
    .arguments = "[RECORDING...]",
    .summary = "Start both servers afresh, replay, and give a verdict",
    .description =
        "Plays each recording to fresh starts of [host old] and [host new], which the rules file "
        "describes. Several runs of the old server show what is constant, what is a clock, and "
        "what "
        "varies and how. The new one is held to that. A difference is played again on both before "
        "it "
        "counts. The old server's runs are kept under DIR/raw, so a later pass costs one run of "
        "the new.\n\n"
        "A RECORDING is a capture's name; the default is all of them. It is read from the capture "
        "if "
        "that is here, else from the corpus, which needs the secrets that only the client knew: "
        "see "
        "'ofcap secrets'.\n\n"
        "With no [host old], the new one is judged against the recordings and DIR/baseline.json. "
        "--learn writes that file, without secrets, to be committed.\n\n"
        "The exit status is 0 if nothing differs; 1 if something does, or the old server no longer "
        "follows a recording; 2 if a host does not start or there is nothing to send.",
    .options = options,
    .examples = examples,
    .max_arguments = SIZE_MAX,
    .uses_rules = true,
    .run = run};
