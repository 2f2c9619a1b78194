// A shell command and all that it starts, kept together as one session. That is its process group,
// and the groups which wrappers such as timeout(1) make. Only a daemon leaves a session.
//
// For a supervisor's process: it reaps any child, and calls nothing that is unsafe after a fork.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t leader;
    bool leader_has_ended;
    int status; // the leader's, from waitpid
    bool is_empty;
} Session;

// Runs /bin/sh with these NULL-terminated arguments, and with no signal blocked. If it cannot, it
// says why on standard error and ends with 127, as a shell does.
Session session_start(const char *const *arguments, char *const *environment);

// Collects the children that have ended, and returns whether the leader is among them.
bool session_reap(Session *session);

bool session_is_empty(Session *session);

// SIGTERM, a short grace, and SIGKILL. False if a process outlasts even that.
bool session_end(Session *session);
