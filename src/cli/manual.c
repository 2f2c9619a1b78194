#include "cli/manual_completions.h"
#include "cli/manual_pages.h"
#include "core/base/error.h"
#include "core/base/output.h"

typedef struct {
    const char *name;
    void (*write)(GString *out, CommandList commands);
    const char *path; // under a share/ folder, or NULL if it has no place there
} ManualFormat;

static const ManualFormat formats[] = {
    {"man", manual_write_overview_man, "man/man1/ofcap.1"},
    {"markdown", manual_write_markdown, NULL},
    {"bash", manual_write_bash, "bash-completion/completions/ofcap"},
    {"zsh", manual_write_zsh, "zsh/site-functions/_ofcap"},
    {"fish", manual_write_fish, "fish/vendor_completions.d/ofcap.fish"},
};
#define FORMAT_NAMES "man|markdown|bash|zsh|fish"

static char *format_name;
static char *share_folder;

static bool save_page(const char *relative_path, const GString *page, GError **error) {
    g_autofree char *path = g_build_filename(share_folder, relative_path, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail_errno(error, "cannot create %s", folder);
    return output_write_whole(path, OUTPUT_ORDINARY, span_of_buffer(page), error);
}

static bool save_all(CommandList commands, GError **error) {
    if (format_name)
        return fail_with(error, "--into writes every format; leave out --format");
    if (!*share_folder)
        return fail_with(error, "--into is empty; name a folder");
    g_autoptr(GString) page = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!formats[i].path)
            continue;
        formats[i].write(g_string_truncate(page, 0), commands);
        if (!save_page(formats[i].path, page, error))
            return false;
    }
    for (CommandList command = commands; *command; command++) {
        g_autofree char *path = g_strdup_printf("man/man1/ofcap-%s.1", (*command)->name);
        manual_write_command_man(g_string_truncate(page, 0), *command);
        if (!save_page(path, page, error))
            return false;
    }
    return true;
}

static bool print_format(const char *name, CommandList commands, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (strcmp(formats[i].name, name) != 0)
            continue;
        g_autoptr(GString) page = g_string_new(NULL);
        formats[i].write(page, commands);
        return output_write_whole(NULL, OUTPUT_ORDINARY, span_of_buffer(page), error);
    }
    return fail_with(error, "there is no format '%s'; --format takes " FORMAT_NAMES, name);
}

static int run(const Invocation *invocation, GError **error) {
    bool done = share_folder ? save_all(invocation->commands, error)
                             : print_format(format_name ? format_name : "markdown",
                                            invocation->commands, error);
    return done ? EXIT_FINE : EXIT_TROUBLE;
}

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "What to print (default: markdown)",
     FORMAT_NAMES},
    {"into", 0, 0, G_OPTION_ARG_FILENAME, &share_folder,
     "Write every manual page and completion to its usual place under this share folder", "DIR"},
    {0}};

static const Example examples[] = {
    {"Complete ofcap's commands and flags in this bash", "source <(ofcap manual --format bash)"},
    {"Install the manual pages and completions for one user", "ofcap manual --into ~/.local/share"},
    {0}};

const Command manual_command = {
    .name = "manual",
    .group = COMMANDS_SETUP,
    .arguments = "[--format FORMAT | --into DIR]",
    .summary = "Write the manual pages and shell completions",
    .description = "They are made from the same text as --help. The package and 'make install' "
                   "already put them in place.",
    .options = options,
    .examples = examples,
    .run = run,
};
