#include "cli/manual_completions.h"

#include <string.h>

// What follows a flag, told from the word that stands for it in the help.
typedef enum {
    ARGUMENT_NONE,
    ARGUMENT_FILE,
    ARGUMENT_FOLDER,
    ARGUMENT_CHOICE, // such as har|curl|pcapng
    ARGUMENT_OTHER
} ArgumentKind;

static ArgumentKind value_kind(const GOptionEntry *option) {
    const char *word = option->arg_description;
    if (!word)
        return ARGUMENT_NONE;
    if (g_str_has_prefix(word, "FILE"))
        return ARGUMENT_FILE;
    if (strcmp(word, "DIR") == 0)
        return ARGUMENT_FOLDER;
    return strchr(word, '|') && g_ascii_islower(word[0]) ? ARGUMENT_CHOICE : ARGUMENT_OTHER;
}

// Separated by spaces, for g_free; NULL unless the value is a choice.
static char *choices(const GOptionEntry *option) {
    if (value_kind(option) != ARGUMENT_CHOICE)
        return NULL;
    return g_strdelimit(g_strdup(option->arg_description), "|", ' ');
}

static void append_escaped(GString *out, const char *text, const char *special) {
    for (; *text; text++) {
        if (strchr(special, *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static void write_each_option(GString *out, const Command *command,
                              void (*write)(GString *, const Command *, const GOptionEntry *)) {
    g_autoptr(GArray) options = command_options(command);
    for (guint i = 0; i < options->len; i++)
        write(out, command, &g_array_index(options, GOptionEntry, i));
}

static void bash_value(GString *out, const Command *command, const GOptionEntry *option) {
    ArgumentKind kind = value_kind(option);
    if (kind == ARGUMENT_NONE)
        return;
    g_string_append_printf(out, "    '%s --%s'", command->name, option->long_name);
    if (option->short_name)
        g_string_append_printf(out, " | '%s -%c'", command->name, option->short_name);
    g_autofree char *words = choices(option);
    if (kind == ARGUMENT_FILE)
        g_string_append(out, ") compopt -o default ;;\n");
    else if (kind == ARGUMENT_FOLDER)
        g_string_append(out, ") compopt -o dirnames ;;\n");
    else if (kind == ARGUMENT_CHOICE)
        g_string_append_printf(out, ") words='%s' ;;\n", words);
    else
        g_string_append(out, ") ;;\n");
}

static void bash_flag(GString *out, const Command *command G_GNUC_UNUSED,
                      const GOptionEntry *option) {
    g_string_append_printf(out, " --%s", option->long_name);
}

void manual_write_bash(GString *out, CommandList commands) {
    g_string_append(out, "_ofcap() {\n"
                         "    local current=$2 previous=$3 words=''\n"
                         "    # Bash splits --flag=value into three words.\n"
                         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                         "    case \"${COMP_WORDS[1]} $previous\" in\n");
    for (CommandList command = commands; *command; command++) {
        write_each_option(out, *command, bash_value);
        g_string_append_printf(out, "    '%s '*)\n        [[ $current == -* ]] && words='",
                               (*command)->name);
        write_each_option(out, *command, bash_flag);
        bool takes_files = (*command)->max_arguments || (*command)->runs_child;
        g_string_append_printf(out, "'\n        %s;;\n", takes_files ? "compopt -o default " : "");
    }
    g_string_append(out, "    esac\n    ((COMP_CWORD == 1)) && words='--help --version");
    for (CommandList command = commands; *command; command++)
        g_string_append_printf(out, " %s", (*command)->name);
    g_string_append(out, "'\n"
                         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
                         "}\n"
                         "complete -F _ofcap ofcap\n");
}

static void append_quoted(GString *out, const char *before, const char *word) {
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(out, "%s%s", before, quoted);
}

static void zsh_option(GString *out, const Command *command G_GNUC_UNUSED,
                       const GOptionEntry *option) {
    ArgumentKind kind = value_kind(option);
    g_autoptr(GString) meaning = g_string_new("[");
    append_escaped(meaning, option->description, "\\[]:");
    g_string_append_c(meaning, ']');
    if (kind != ARGUMENT_NONE) {
        g_string_append_c(meaning, ':');
        append_escaped(meaning, option->arg_description, "\\:");
        g_string_append_c(meaning, ':');
    }
    g_autofree char *words = choices(option);
    if (kind == ARGUMENT_CHOICE)
        g_string_append_printf(meaning, "(%s)", words);
    else if (kind == ARGUMENT_FILE || kind == ARGUMENT_FOLDER)
        g_string_append(meaning, kind == ARGUMENT_FILE ? "_files" : "_files -/");

    g_string_append_printf(out, " \\\n    '*--%s%s'", option->long_name,
                           kind == ARGUMENT_NONE ? "" : "=");
    append_quoted(out, "", meaning->str);
    if (option->short_name) {
        g_string_append_printf(out, " \\\n    '*-%c'", option->short_name);
        append_quoted(out, "", meaning->str);
    }
}

void manual_write_zsh(GString *out, CommandList commands) {
    g_string_append(out, "#compdef ofcap\n\nlocal -a summaries=(");
    for (CommandList command = commands; *command; command++) {
        g_autofree char *entry = g_strjoin(":", (*command)->name, (*command)->summary, NULL);
        append_quoted(out, "\n  ", entry);
    }
    g_string_append(out, "\n)\n"
                         "if ((CURRENT == 2)); then\n"
                         "  _describe command summaries\n"
                         "  return\n"
                         "fi\n"
                         "shift words\n"
                         "((CURRENT--))\n"
                         "case $words[1] in\n");
    for (CommandList command = commands; *command; command++) {
        g_string_append_printf(out, "%s)\n  _arguments -S", (*command)->name);
        write_each_option(out, *command, zsh_option);
        if ((*command)->runs_child)
            g_string_append(out, " \\\n    '*:::command:_normal'");
        else if ((*command)->max_arguments)
            g_string_append(out, " \\\n    '*:file:_files'");
        g_string_append(out, "\n  ;;\n");
    }
    g_string_append(out, "esac\n");
}

static void fish_description(GString *out, const char *text) {
    g_string_append(out, " -d '");
    append_escaped(out, text, "\\'");
    g_string_append(out, "'\n");
}

static void fish_condition(GString *out, const Command *command) {
    g_string_append_printf(out, "complete -c ofcap -n '__ofcap_runs %s'", command->name);
}

static void fish_option(GString *out, const Command *command, const GOptionEntry *option) {
    static const char *const values[] = {[ARGUMENT_NONE] = "",
                                         [ARGUMENT_FILE] = " -r -F",
                                         [ARGUMENT_FOLDER] =
                                             " -x -a '(__fish_complete_directories)'",
                                         [ARGUMENT_CHOICE] = " -x",
                                         [ARGUMENT_OTHER] = " -x"};
    ArgumentKind kind = value_kind(option);
    fish_condition(out, command);
    if (option->short_name)
        g_string_append_printf(out, " -s %c", option->short_name);
    g_string_append_printf(out, " -l %s%s", option->long_name, values[kind]);
    g_autofree char *words = choices(option);
    if (kind == ARGUMENT_CHOICE)
        g_string_append_printf(out, " -a '%s'", words);
    fish_description(out, option->description);
}

void manual_write_fish(GString *out, CommandList commands) {
    g_string_append(out, "function __ofcap_runs\n"
                         "    set -l words (commandline -opc)\n"
                         "    test \"$words[2]\" = \"$argv\"\n"
                         "end\n"
                         "complete -c ofcap -f\n");
    for (CommandList command = commands; *command; command++) {
        g_string_append_printf(out, "\ncomplete -c ofcap -n __ofcap_runs -a %s", (*command)->name);
        fish_description(out, (*command)->summary);
        write_each_option(out, *command, fish_option);
        if ((*command)->max_arguments || (*command)->runs_child) {
            fish_condition(out, *command);
            g_string_append(out, " -F\n");
        }
    }
}
