#include "model/rules/rules.h"
#include "cli/command.h"
#include "core/base/output.h"

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(Rules) rules = rules_load(invocation->dir, invocation->rules, error);
    if (!rules)
        return EXIT_TROUBLE;
    g_autoptr(GString) text = g_string_new(NULL);
    rules_append_text(text, rules);
    output_write_whole(NULL, OUTPUT_ORDINARY, span_of_buffer(text), error);
    return EXIT_FINE;
}

const Command rules_command = {
    .name = "rules",
    .group = COMMANDS_SECRETS,
    .arguments = "[--rules FILE]",
    .summary = "Print the rules in force, defaults included",
    .description = "Reads DIR/ofcap.ini, if there is one, and prints its rules as they were "
                   "understood, followed by the defaults as comments. The output is itself a "
                   "rules file. A mistake in the file is reported with its line.",
    .examples = (const Example[]){{"Check a rules file after editing it", "ofcap rules"}, {0}},
    .uses_rules = true,
    .run = run};
