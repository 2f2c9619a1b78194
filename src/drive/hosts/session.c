#include "drive/hosts/session.h"

#include "drive/hosts/deadline.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHELL "/bin/sh"

enum {
    CANNOT_RUN = 127,
    // The state is thrown away, so a clean shutdown is worth little, and a check stops many hosts.
    GRACE_MS = 200,
    KILL_TIMEOUT_MS = 10000,
    POLL_MS = 2,
    LISTING_BYTES = 8192
};

Session session_start(const char *const *arguments, char *const *environment) {
    pid_t pid = fork();
    if (pid > 0)
        return (Session){.leader = pid};
    if (pid == 0) {
        sigset_t none;
        sigemptyset(&none);
        setsid();
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execve(SHELL, (char *const *)arguments, environment);
    }
    dprintf(STDERR_FILENO, "ofcap: cannot run " SHELL ": %m\n");
    if (pid == 0)
        _exit(CANNOT_RUN);
    return (Session){
        .leader_has_ended = true, .status = W_EXITCODE(CANNOT_RUN, 0), .is_empty = true};
}

bool session_reap(Session *session) {
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == session->leader) {
            session->leader_has_ended = true;
            session->status = status;
        }
    }
    return session->leader_has_ended;
}

// Returns how many processes there are, with those that have ended and are not yet reaped.
static size_t signal_members(const Session *session, int signal_number) {
    // The leader is outside its group until it has called setsid.
    size_t count = kill(-session->leader, signal_number) == 0 ||
                   (!session->leader_has_ended && kill(session->leader, signal_number) == 0);
    // Not opendir, which allocates: another thread may have held the allocator's lock at the fork.
    int processes = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[LISTING_BYTES];
    for (ssize_t len; (len = getdents64(processes, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < len; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            pid_t pid = (pid_t)strtol(((struct dirent64 *)(entries + at))->d_name, NULL, 10);
            if (pid > 0 && getsid(pid) == session->leader && getpgid(pid) != session->leader)
                count += kill(pid, signal_number) == 0;
        }
    }
    if (processes >= 0)
        close(processes);
    return count;
}

// Once it is empty, its number may go to another process, so it is never looked for again.
bool session_is_empty(Session *session) {
    if (!session->is_empty)
        session->is_empty = session_reap(session) && !signal_members(session, 0);
    return session->is_empty;
}

bool session_end(Session *session) {
    if (!session_is_empty(session))
        signal_members(session, SIGTERM);
    Deadline grace = deadline_in(GRACE_MS);
    Deadline kill_deadline = deadline_in(KILL_TIMEOUT_MS);
    while (!session_is_empty(session) && !deadline_has_passed(kill_deadline)) {
        if (deadline_has_passed(grace))
            signal_members(session, SIGKILL);
        poll(NULL, 0, POLL_MS);
    }
    return session->is_empty;
}
