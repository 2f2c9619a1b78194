#include "core/base/unfinished.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

static const char *volatile unfinished;
static void (*volatile cleaner)(void);

void unfinished_clean_up(void) {
    if (unfinished)
        unlink(unfinished);
    if (cleaner)
        cleaner();
}

static void remove_unfinished(int signal_number) {
    unfinished_clean_up();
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
