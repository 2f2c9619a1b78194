#include "cli/commands.h"
#include "cli/help.h"
#include "core/base/error.h"
#include "core/base/output.h"
#include "core/base/terminal.h"

#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>

static const Command *find_command(const char *name, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (CommandList command = command_list(); *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        g_ptr_array_add(names, (gpointer)(*command)->name);
    }
    g_ptr_array_add(names, NULL);
    if (name[0] == '-')
        (void)fail_with(error, "expected a command before %s; see 'ofcap --help'", name);
    else
        (void)fail_with(error, "there is no command '%s'; did you mean '%s'? See 'ofcap --help'",
                        name, nearest_word(name, (const char *const *)names->pdata));
    return NULL;
}

static int run(char **words, GError **error) {
    static const char *const asks_for_help[] = {"--help", "-h", "help", NULL};
    if (!words[0]) {
        (void)fail_with(error, "no command given; 'ofcap --help' lists them");
        return EXIT_TROUBLE;
    }
    if (strcmp(words[0], "--version") == 0) {
        output_write_whole(NULL, OUTPUT_ORDINARY, SPAN("ofcap " OFCAP_VERSION "\n"), error);
        return EXIT_FINE;
    }
    bool help = g_strv_contains(asks_for_help, words[0]);
    if (help && !words[1])
        return help_overview(command_list(), error) ? EXIT_FINE : EXIT_TROUBLE;
    const Command *command = find_command(words[help ? 1 : 0], error);
    if (!command)
        return EXIT_TROUBLE;
    Invocation invocation = {.commands = command_list(), .wants_help = help};
    if (!help && !command_parse(command, words + 1, &invocation, error))
        return EXIT_TROUBLE;
    if (invocation.wants_help)
        return help_command(command, error) ? EXIT_FINE : EXIT_TROUBLE;
    int status = command->run(&invocation, error);
    g_strfreev(invocation.arguments);
    return status;
}

// A batch of transactions is freed all at once. By default malloc then gives that memory back to
// the kernel, and the next batch pays a fault for each page of it.
static void keep_freed_memory(void) {
    const int kept = 8 << 20;
    (void)mallopt(M_TRIM_THRESHOLD, kept);
    (void)mallopt(M_MMAP_THRESHOLD, kept / 2);
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    (void)setlocale(LC_CTYPE, "");
    keep_freed_memory();
    // Both then arrive as errors from write, which can be told to the user.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
#ifdef __SANITIZE_THREAD__
    // GCC 12's ThreadSanitizer can lose a signal that comes during a thread's first blocking call,
    // such as the SIGCHLD of a command that ends at once.
    (void)poll(NULL, 0, 0);
#endif

    g_autoptr(GError) error = NULL;
    int status = run(argv + 1, &error);
    terminal_clear_status();
    if (!error)
        return status;
    // A finding stands even if nobody read to the end of it.
    if (g_error_matches(error, OFCAP_ERROR, OFCAP_ERROR_CLOSED_PIPE))
        return status == EXIT_FINDING ? EXIT_FINDING : EXIT_FINE;
    terminal_say_error(error);
    return EXIT_TROUBLE;
}
