#include "cli/command.h"
#include "core/base/layout.h"
#include "core/base/output.h"
#include "model/rules/starter.h"

static int run(const Invocation *invocation, GError **error) {
    if (!starter_rules_write(invocation->dir, error))
        return EXIT_TROUBLE;
    g_autofree char *path = layout_rules(invocation->dir);
    g_autoptr(GString) flag = g_string_new(NULL);
    invocation_append_flags(flag, invocation);
    g_autofree char *text =
        g_strdup_printf("Wrote %s. Edit its two 'start' lines, and then:\n\n"
                        "  # Point the client at port 8080, use it, and end with Ctrl-C.\n"
                        "  ofcap record%s --listen 8080 --upstream old --name visit\n"
                        "  # See where the rewrite differs.\n"
                        "  ofcap check%s\n"
                        "  # Write the recording without its secrets, to be committed.\n"
                        "  ofcap extract%s\n",
                        path, flag->str, flag->str, flag->str);
    output_write_whole(NULL, OUTPUT_ORDINARY, span_of_string(text), error);
    return EXIT_FINE;
}

const Command init_command = {
    .name = "init",
    .group = COMMANDS_SETUP,
    .arguments = "",
    .summary = "Write an ofcap.ini to start from",
    .description = "Writes a commented DIR/ofcap.ini with the two hosts, old and new, and prints "
                   "the next three commands. Replace " HOST_START_PLACEHOLDER " in each host with "
                   "the command that runs that server.\n\n"
                   "It overwrites nothing: if the file is there, the exit status is 2.",
    .examples = (const Example[]){{"Begin in the folder of the rewrite", "ofcap init"}, {0}},
    .run = run};
