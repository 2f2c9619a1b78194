#include "drive/hosts/supervisor.h"

#include "core/base/error.h"
#include "core/base/unfinished.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OURS,
    THEIRS
};

struct Supervisor {
    pid_t pid;
    int control;
    bool has_ended; // the command has
    int status;
};

// Every supervisor holds THEIRS open, and watches it for the end of OURS.
static int exit_socket[2] = {-1, -1};

// In a signal handler: so that nothing is left by the time that the user has a prompt again.
static void end_all(void) {
    shutdown(exit_socket[OURS], SHUT_WR);
    dup2(exit_socket[OURS], exit_socket[THEIRS]); // closes it, and keeps its number taken
    char unused;
    while (read(exit_socket[OURS], &unused, 1) < 0 && errno == EINTR)
        continue;
}

static bool open_pair(int fds[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) == 0;
}

static bool open_exit_socket(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (exit_socket[OURS] < 0 && open_pair(exit_socket))
        unfinished_call_at_signal(end_all);
    bool is_open = exit_socket[OURS] >= 0;
    pthread_mutex_unlock(&lock);
    return is_open;
}

static pid_t fork_supervisor(SupervisedCommand command, int control) {
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0)
        return -1;
    command.input = command.input < 0 ? nothing : command.input;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        supervision_run(&command, control, exit_socket[THEIRS]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(nothing);
    return pid;
}

Supervisor *supervisor_start(SupervisedCommand command, GError **error) {
    int control[2];
    if (!open_exit_socket() || !open_pair(control)) {
        error_set_errno(error, "cannot start a process");
        return NULL;
    }
    pid_t pid = fork_supervisor(command, control[THEIRS]);
    close(control[THEIRS]);
    if (pid < 0) {
        error_set_errno(error, "cannot start a process");
        close(control[OURS]);
        return NULL;
    }
    Supervisor *supervisor = g_new(Supervisor, 1);
    // The status stays if the supervisor itself is killed, which takes the command with it.
    *supervisor = (Supervisor){pid, control[OURS], .status = W_EXITCODE(0, SIGKILL)};
    return supervisor;
}

bool supervisor_wait(Supervisor *supervisor, int ms) {
    if (!supervisor->has_ended && poll(&(struct pollfd){supervisor->control, POLLIN, 0}, 1, ms) > 0)
        supervisor->has_ended =
            read(supervisor->control, &supervisor->status, sizeof supervisor->status) >= 0;
    return supervisor->has_ended;
}

char *supervisor_failure(const Supervisor *supervisor) {
    int status = supervisor->status;
    if (WIFSIGNALED(status))
        return g_strdup_printf("was ended by signal %d (%s)", WTERMSIG(status),
                               g_strsignal(WTERMSIG(status)));
    return status ? g_strdup_printf("exited with status %d", WEXITSTATUS(status)) : NULL;
}

int supervisor_end(Supervisor *supervisor) {
    // Not a close: a process that another thread has just forked may hold a copy.
    shutdown(supervisor->control, SHUT_WR);
    int status = 0;
    while (waitpid(supervisor->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(supervisor->control);
    g_free(supervisor);
    return WIFEXITED(status) ? WEXITSTATUS(status)
                             : SUPERVISION_LEFT_PROCESS | SUPERVISION_LEFT_FOLDER;
}
