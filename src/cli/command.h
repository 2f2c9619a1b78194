// A command is data and one function. Its help, man page and completions all come from the data.
#pragma once

#include <glib.h>
#include <stdbool.h>

// As in diff(1).
enum {
    EXIT_FINE = 0,
    EXIT_FINDING = 1,
    EXIT_TROUBLE = 2
};

// The job under which lists of the commands show one.
typedef enum {
    COMMANDS_SETUP,
    COMMANDS_MAIN,
    COMMANDS_REWRITE,
    COMMANDS_SECRETS,
    COMMANDS_READING,
    COMMANDS_INTEROP
} CommandGroup;

typedef struct {
    CommandGroup group;
    const char *title;
} CommandHeading;

// In the order of the help page; ends with an empty entry.
extern const CommandHeading command_headings[];

typedef struct Command Command;

// In the order that they have within a group; NULL-terminated.
typedef const Command *const *CommandList;

typedef struct {
    CommandList commands;
    bool wants_help;   // then nothing below is set
    const char *dir;   // --dir, or its default
    const char *rules; // --rules, or NULL
    char **arguments;  // what is not a flag; NULL-terminated
    size_t argument_count;
    char **child; // what follows `--`, for a command that runs one; else NULL
} Invocation;

typedef struct {
    const char *purpose;
    const char *line;
} Example;

struct Command {
    const char *name;
    CommandGroup group;
    const char *arguments;   // for the usage line, such as "[CAPTURE...] [-o FILE]"
    const char *summary;     // one line, without a full stop
    const char *description; // plain paragraphs with a blank line between; wrapped when shown
    // Each list ends with an empty entry. Text options are G_OPTION_ARG_FILENAME, which leaves
    // their bytes alone in any locale.
    const GOptionEntry *options;
    const GOptionEntry *shared_options; // a list that several commands take, or NULL
    const Example *examples;            // ends with an empty entry
    size_t max_arguments;
    bool uses_rules;
    bool runs_child;
    // Returns the exit status. If it sets `error`, that is printed and the status is EXIT_TROUBLE.
    int (*run)(const Invocation *invocation, GError **error);
};

// Every option of the command, --dir, --rules and --help included, as GOptionEntry.
GArray *command_options(const Command *command);

// Reads the words after the command's name into all of `invocation` but its `commands`. The caller
// frees its `arguments` with g_strfreev, and keeps `words` for its `child`.
bool command_parse(const Command *command, char **words, Invocation *invocation, GError **error);

// Appends `flag` and the quoted `value`, unless that is NULL.
void command_append_flag(GString *line, const char *flag, const char *value);

// Appends --dir and --rules, as far as they were given, to a command line that is shown for
// pasting.
void invocation_append_flags(GString *line, const Invocation *invocation);
