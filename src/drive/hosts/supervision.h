// The life of a supervisor's own process. Private to supervisor.c.
#pragma once

#include <stdbool.h>

typedef struct {
    const char *const *arguments; // of /bin/sh, from its own name on; NULL-terminated
    char *const *environment;
    int input, output, errors; // descriptors for its standard streams
    // A server lasts as long as any of its processes, and all are ended with it. Any other command
    // lasts as long as its shell, and what it leaves behind is its own affair.
    bool is_server;
    const char *stop; // a command to run before the end, or NULL
    int stop_seconds;
    const char *folder; // to remove after the end, or NULL
} SupervisedCommand;

// Bits of the process's exit status.
enum {
    SUPERVISION_STOP_FAILED = 1 << 0,
    SUPERVISION_LEFT_PROCESS = 1 << 1,
    SUPERVISION_LEFT_FOLDER = 1 << 2
};

// Call it in a new process with all signals blocked. It runs the command, writes the wait status to
// `control` if that ends, and cleans up once the peer of either socket has shut down or died.
_Noreturn void supervision_run(const SupervisedCommand *command, int control, int exit_socket);
