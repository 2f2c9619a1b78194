#include "sanitise/source/extract.h"
#include "cli/input.h"

static char *output;
static gboolean force;

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(Rules) rules = rules_load(invocation->dir, invocation->rules, error);
    if (!rules)
        return EXIT_TROUBLE;
    g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(g_free);
    for (char **argument = invocation->arguments; *argument; argument++)
        g_ptr_array_add(named, input_resolve(invocation, *argument));
    bool lost = false;
    if (!extraction_run(&(Extraction){invocation->dir, named, output, force, rules}, &lost, error))
        return EXIT_TROUBLE;
    return lost ? EXIT_FINDING : EXIT_FINE;
}

const Command extract_command = {
    .name = "extract",
    .arguments = "[CAPTURE...] [-o FILE] [--force]",
    .summary = "Turn captures into a sanitised corpus",
    .description =
        "Reconstructs each HTTP transaction, replaces its secrets with numbered placeholders, and "
        "writes one JSON line for it. With no CAPTURE, it takes all of DIR's, oldest first. The "
        "corpus is replaced whole or not at all. Check it with 'ofcap audit' before you commit "
        "it.\n\n"
        "It refuses to drop lines whose capture is not here, as in a teammate's clone. The exit "
        "status is 1 if a capture has lost or damaged data; the rest is still written.",
    .options =
        (const GOptionEntry[]){
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
             "Write here, or to standard output for - (default: DIR/sanitized/transactions.jsonl)",
             "FILE"},
            {"force", 0, 0, G_OPTION_ARG_NONE, &force,
             "Replace the corpus even if that drops lines whose capture is absent", NULL},
            {0}},
    .examples =
        (const Example[]){{"All captures to the corpus", "ofcap extract"},
                          {"The paths of one capture",
                           "ofcap extract captures/raw/login.ofcap -o - | jq .request.path"},
                          {0}},
    .max_arguments = SIZE_MAX,
    .uses_rules = true,
    .run = run};
