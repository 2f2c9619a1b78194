// A process that runs beside the recorder, on its standard streams.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <uv.h>

// The owner sets the first group and zeroes the rest. It must last until the loop has ended.
typedef struct {
    void *owner;
    void (*on_exit)(void *owner);

    bool running;
    int status;    // as a shell gives it: 128 and the number for a signal
    int killed_by; // that signal, or 0
    uv_process_t process;
    uv_timer_t timer;
    int next_signal;
} Child;

typedef struct {
    const char *file; // looked for on PATH
    char **arguments;
    char **environment; // NULL for the recorder's own
    bool apart;         // without the standard input, and out of reach of Ctrl-C
} ChildOptions;

bool child_start(Child *child, uv_loop_t *loop, const ChildOptions *options, GError **error);

// Sends the signal after the delay, and SIGKILL if the child outlasts that by some seconds.
// Nothing if it is not running.
void child_stop(Child *child, int signal_number, uint64_t delay_ms);
