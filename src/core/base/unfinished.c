#include "core/base/unfinished.h"

#include "core/base/terminal.h"

#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static const char *volatile unfinished;
static void (*volatile cleaner)(void);

static void clean_up_now(void) {
    if (unfinished)
        unlink(unfinished);
    if (cleaner)
        cleaner();
}

static void remove_unfinished(int signal_number) {
    clean_up_now();
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}

static void catch_signals(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction current;
        if (sigaction(signals[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            (void)signal(signals[i], remove_unfinished);
    }
}

void unfinished_mark(const char *path) {
    unfinished = path;
    catch_signals();
}

void unfinished_call_at_signal(void (*clean_up)(void)) {
    cleaner = clean_up;
    catch_signals();
}

void unfinished_forget(const char *path) {
    if (unfinished == path)
        unfinished = NULL;
}

void unfinished_exit(const char *message) {
    static gint is_exiting;
    while (!g_atomic_int_compare_and_exchange(&is_exiting, FALSE, TRUE))
        pause();
    clean_up_now();
    terminal_clear_status();
    struct iovec pieces[] = {
        {"ofcap: ", strlen("ofcap: ")}, {(char *)message, strlen(message)}, {"\n", 1}};
    G_GNUC_UNUSED ssize_t ignored = writev(STDERR_FILENO, pieces, G_N_ELEMENTS(pieces));
    _exit(2);
}
