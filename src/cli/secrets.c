#include "cli/command.h"
#include "drive/check/secrets_file.h"

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(Rules) rules = rules_load(invocation->dir, invocation->rules, error);
    bool is_whole = false;
    if (!rules || !secrets_file_write(invocation->dir, rules, &is_whole, error))
        return EXIT_TROUBLE;
    return is_whole ? EXIT_FINE : EXIT_FINDING;
}

static const Example examples[] = {
    {"Write captures/secrets.env, for a clone that has no captures", "ofcap secrets"}, {0}};

const Command secrets_command = {
    .name = "secrets",
    .group = COMMANDS_REWRITE,
    .arguments = "",
    .summary = "Write the secrets that a replay from the corpus needs",
    .description =
        "Takes from the captures each secret that only the client knew, and each redacted value of "
        "the "
        "server's that does not look random, and writes them to DIR/secrets.env. Only you can read "
        "that "
        "file, and git ignores it. 'ofcap check' and 'ofcap replay' read it whenever it is there; "
        "in CI, "
        "set its lines as variables instead.\n\n"
        "The exit status is 1 if the corpus needs a secret from a capture that is not here.",
    .examples = examples,
    .uses_rules = true,
    .run = run};
