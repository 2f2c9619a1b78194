#include "sanitise/audit/audit.h"
#include "cli/input.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "core/base/output.h"
#include "core/base/terminal.h"

// By default, all that `git add DIR/sanitized` would stage.
static GPtrArray *choose_corpora(const Invocation *invocation, GError **error) {
    g_autofree char *usual = layout_corpus(invocation->dir);
    g_autofree char *folder = g_path_get_dirname(usual);
    g_autoptr(GPtrArray) paths = invocation->argument_count ? g_ptr_array_new_with_free_func(g_free)
                                                            : folder_list(folder, ".jsonl");
    for (char **argument = invocation->arguments; *argument; argument++)
        g_ptr_array_add(paths, g_strdup(*argument));
    if (!paths->len)
        g_ptr_array_add(paths, input_corpus(invocation, error));
    return *error ? NULL : g_steal_pointer(&paths);
}

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(GPtrArray) paths = choose_corpora(invocation, error);
    g_autoptr(Rules) rules = paths ? rules_load(invocation->dir, invocation->rules, error) : NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    Audit audit = {.dir = invocation->dir, .rules = rules, .out = out};
    if (!rules || !audit_run(&audit, paths, error))
        return EXIT_TROUBLE;
    terminal_clear_status();
    output_write_whole(NULL, OUTPUT_ORDINARY, span_of_buffer(out), error);
    return audit.findings ? EXIT_FINDING : EXIT_FINE;
}

const Command audit_command = {
    .name = "audit",
    .arguments = "[CORPUS...]",
    .summary = "Check that a corpus is safe to commit, and true to its captures",
    .description =
        "Looks for what the rules missed: unredacted secrets, JWTs, private keys, well-known API "
        "keys, Basic credentials, and random values that the server issued and the client sent "
        "back in a header. Each finding gives the line, the place and the rule that would fix it, "
        "and never the value. Personal data is listed as advice, which does not fail. With no "
        "CORPUS, it checks each .jsonl file in DIR/sanitized.\n\n"
        "If the captures that the corpus names are all present, it must be exactly what they give. "
        "A capture that git tracks, or that others can read, is a finding too. The exit status is "
        "1 if there is any finding.",
    .examples =
        (const Example[]){
            {"Commit only if it is safe", "ofcap audit && git add captures/sanitized"}, {0}},
    .max_arguments = SIZE_MAX,
    .uses_rules = true,
    .run = run};
