#include "cli/command.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"

#include <string.h>

const CommandHeading command_headings[] = {
    {COMMANDS_MAIN, "Start with these"},
    {COMMANDS_REWRITE, "Test a rewrite or a client further"},
    {COMMANDS_SECRETS, "Keep secrets out of the corpus"},
    {COMMANDS_READING, "Read the traffic"},
    {COMMANDS_INTEROP, "Work with other tools"},
    {COMMANDS_SETUP, "Set up"},
    {0},
};

static char *dir;
static char *rules;
static gboolean wants_help;

static void add_options(GArray *all, const GOptionEntry *options) {
    for (; options && options->long_name; options++)
        g_array_append_vals(all, options, 1);
}

GArray *command_options(const Command *command) {
    static const GOptionEntry rules_option[] = {{"rules", 0, 0, G_OPTION_ARG_FILENAME, &rules,
                                                 "Rules file (default: DIR/ofcap.ini)", "FILE"},
                                                {0}};
    static const GOptionEntry common[] = {
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &dir,
         "Folder of the captures, corpus and rules (default: " LAYOUT_DEFAULT_DIR ")", "DIR"},
        {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Show this help", NULL},
        {0}};
    GArray *all = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    add_options(all, command->options);
    add_options(all, command->shared_options);
    add_options(all, command->uses_rules ? rules_option : NULL);
    add_options(all, common);
    return all;
}

static bool refuse_option(const Command *command, const char *word, GError **error) {
    g_autoptr(GArray) options = command_options(command);
    g_autofree const char **names = g_new0(const char *, options->len + 1);
    for (guint i = 0; i < options->len; i++)
        names[i] = g_array_index(options, GOptionEntry, i).long_name;
    g_autofree char *flag = g_strndup(word, strcspn(word, "="));
    return fail_with(error, "%s has no option %s; did you mean --%s? See 'ofcap %s --help'",
                     command->name, flag, nearest_word(flag + strspn(flag, "-"), names),
                     command->name);
}

// Leaves the command's name and the words that are not options in `words`.
static bool parse_options(const Command *command, char ***words, GError **error) {
    g_autoptr(GArray) options = command_options(command);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_option_context_add_main_entries(context, &g_array_index(options, GOptionEntry, 0), NULL);
    if (!g_option_context_parse_strv(context, words, error))
        return false;
    for (char **word = *words + 1; *word; word++) {
        if ((*word)[0] == '-' && (*word)[1] != '\0')
            return refuse_option(command, *word, error);
    }
    return true;
}

bool command_parse(const Command *command, char **words, Invocation *invocation, GError **error) {
    size_t flagged = 0;
    while (words[flagged] && strcmp(words[flagged], "--") != 0)
        flagged++;
    char **literal = words[flagged] ? words + flagged + 1 : NULL;

    g_auto(GStrv) left = g_new0(char *, flagged + 2);
    left[0] = g_strdup(command->name);
    for (size_t i = 0; i < flagged; i++)
        left[i + 1] = g_strdup(words[i]);
    if (!parse_options(command, &left, error))
        return false;
    invocation->wants_help = wants_help;
    if (wants_help)
        return true;

    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (char **word = left + 1; *word; word++)
        g_ptr_array_add(arguments, *word);
    for (char **word = literal; word && *word && !command->runs_child; word++)
        g_ptr_array_add(arguments, *word);
    if (arguments->len > command->max_arguments)
        return fail_with(error, "unexpected argument '%s'; usage: ofcap %s %s",
                         (char *)arguments->pdata[command->max_arguments], command->name,
                         command->arguments);
    if (dir && !*dir)
        return fail_with(error, "--dir is empty; name a folder");
    invocation->dir = dir ? dir : LAYOUT_DEFAULT_DIR;
    invocation->rules = rules;
    invocation->argument_count = arguments->len;
    g_ptr_array_add(arguments, NULL);
    invocation->arguments = g_strdupv((char **)arguments->pdata);
    invocation->child = command->runs_child ? literal : NULL;
    return true;
}

void command_append_flag(GString *line, const char *flag, const char *value) {
    if (value)
        terminal_append_argument(g_string_append(line, flag), span_of_string(value));
}

void invocation_append_flags(GString *line, const Invocation *invocation) {
    if (strcmp(invocation->dir, LAYOUT_DEFAULT_DIR) != 0)
        command_append_flag(line, " --dir ", invocation->dir);
    command_append_flag(line, " --rules ", invocation->rules);
}
