#include "cli/input.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "core/base/output.h"
#include "core/base/terminal.h"
#include "sanitise/audit/run.h"
#include "sanitise/redact/given.h"

static gboolean strict;
static char **secrets;

// By default, all that `git add DIR/sanitized` would stage.
static GPtrArray *choose_corpora(const Invocation *invocation, const Rules *rules, GError **error) {
    g_autofree char *folder = layout_sanitized(invocation->dir);
    g_autoptr(GPtrArray) paths = invocation->argument_count
                                     ? g_ptr_array_new_with_free_func(g_free)
                                     : folder_list(folder, LAYOUT_CORPUS_SUFFIX);
    for (char **argument = invocation->arguments; *argument; argument++)
        g_ptr_array_add(paths, g_strdup(*argument));
    if (!paths->len)
        g_ptr_array_add(paths, input_corpus(invocation, rules, error));
    return *error ? NULL : g_steal_pointer(&paths);
}

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(Rules) rules = rules_load(invocation->dir, invocation->rules, error);
    g_autoptr(GPtrArray) paths = rules ? choose_corpora(invocation, rules, error) : NULL;
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) given =
        paths ? given_secrets_read(&arena, invocation->dir, secrets, error) : NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    Audit audit = {
        .dir = invocation->dir, .rules = rules, .given = given, .strict = strict, .out = out};
    if (!given || !audit_run(&audit, paths, error))
        return EXIT_TROUBLE;
    terminal_clear_status();
    output_write_whole(NULL, OUTPUT_ORDINARY, span_of_buffer(out), error);
    return audit.findings ? EXIT_FINDING : EXIT_FINE;
}

const Command audit_command = {
    .name = "audit",
    .group = COMMANDS_SECRETS,
    .arguments = "[CORPUS...] [--strict] [--secret NAME=VALUE]...",
    .summary = "Check that a corpus is safe to commit, and true to its captures",
    .description =
        "Looks for secrets that stand in the corpus, baseline.json or accepted.ini: those that the "
        "rules "
        "would take, and those that you give with --secret, as OFCAP_SECRET_NAME or in "
        "DIR/secrets.env. Each finding gives the line, the place and the fix, and never the value. "
        "With no CORPUS, it checks each .jsonl file in DIR/sanitized.\n\n"
        "It also lists each place where a random-looking value survives, likeliest secret first, "
        "with the rule that redacts it and the one that accepts it. That is advice, like the list "
        "of personal data, and fails only with --strict.\n\n"
        "If the captures that the corpus names are all present, it must be what they give. "
        "A capture that git tracks, or that others can read, is a finding too. The exit status is "
        "1 if there is any finding.",
    .options =
        (const GOptionEntry[]){{"strict", 0, 0, G_OPTION_ARG_NONE, &strict,
                                "Fail while a random-looking value survives that no `keep` accepts",
                                NULL},
                               {"secret", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &secrets,
                                "Fail if this value is there, in any spelling", "NAME=VALUE"},
                               {0}},
    .examples =
        (const Example[]){
            {"Commit only if it is safe", "ofcap audit && git add captures/sanitized"},
            {"Prove that the password you typed is gone", "ofcap audit --secret password=hunter2"},
            {0}},
    .max_arguments = SIZE_MAX,
    .uses_rules = true,
    .run = run};
