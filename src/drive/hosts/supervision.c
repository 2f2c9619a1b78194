// This runs after a fork of a program with threads, so it takes no lock of GLib's, and allocates
// nothing.
#include "drive/hosts/supervision.h"

#include "drive/hosts/deadline.h"
#include "drive/hosts/session.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

// A folder without write permission cannot be emptied.
static const char REMOVE_SCRIPT[] = "rm -rf \"$1\" 2>/dev/null && exit;"
                                    "find \"$1\" -type d -exec chmod u+rwx {} \\; ; rm -rf \"$1\"";

enum {
    CONTROL_FD = STDERR_FILENO + 1,
    EXIT_SOCKET_FD,
    FD_COUNT,
    POLL_MS = 2,
    REMOVE_SECONDS = 120
};

static struct rlimit users_descriptor_limit;

// Before anything can raise it. A server that uses select(2) breaks under a high limit.
__attribute__((constructor)) static void note_descriptor_limit(void) {
    (void)getrlimit(RLIMIT_NOFILE, &users_descriptor_limit);
}

// Gives each descriptor the number of its position, and closes all others.
static void keep_only(int fds[FD_COUNT]) {
    for (int i = 0; i < FD_COUNT; i++)
        fds[i] = fds[i] < FD_COUNT ? fcntl(fds[i], F_DUPFD, FD_COUNT) : fds[i];
    for (int i = 0; i < FD_COUNT; i++)
        dup3(fds[i], i, i > STDERR_FILENO ? O_CLOEXEC : 0);
    closefrom(FD_COUNT);
}

static void leave_ofcap(const SupervisedCommand *command, int control, int exit_socket) {
    // Out of reach of what is sent to ofcap's group, or to its name.
    setsid();
    prctl(PR_SET_NAME, "ofcap-host");
    // Orphans come here, since a container's first process may never reap them.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    keep_only((int[]){command->input, command->output, command->errors, control, exit_socket});
    (void)setrlimit(RLIMIT_NOFILE, &users_descriptor_limit);
}

static void watch(Session *session, bool is_server) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGTERM);
    int signals = signalfd(-1, &wanted, SFD_CLOEXEC);
    struct pollfd fds[] = {
        {CONTROL_FD, POLLRDHUP, 0}, {EXIT_SOCKET_FD, POLLRDHUP, 0}, {signals, POLLIN, 0}};
    for (bool told = false; !fds[0].revents && !fds[1].revents;) {
        if (!told && (is_server ? session_is_empty(session) : session_reap(session)))
            told = send(CONTROL_FD, &session->status, sizeof session->status, MSG_NOSIGNAL) > 0;
        struct signalfd_siginfo arrived;
        if (poll(fds, G_N_ELEMENTS(fds), -1) > 0 && fds[2].revents &&
            read(signals, &arrived, sizeof arrived) > 0 && arrived.ssi_signo == SIGTERM)
            return;
    }
}

static bool run_to_end(const char *const *arguments, char *const *environment, int seconds) {
    Session session = session_start(arguments, environment);
    Deadline deadline = deadline_in((int64_t)seconds * 1000);
    while (!session_reap(&session)) {
        if (deadline_has_passed(deadline)) {
            session_end(&session);
            return false;
        }
        poll(NULL, 0, POLL_MS);
    }
    return session.status == 0;
}

void supervision_run(const SupervisedCommand *command, int control, int exit_socket) {
    leave_ofcap(command, control, exit_socket);
    Session session = session_start(command->arguments, command->environment);
    watch(&session, command->is_server);
    int faults = 0;
    if (command->stop && !run_to_end((const char *[]){"sh", "-c", command->stop, NULL},
                                     command->environment, command->stop_seconds))
        faults |= SUPERVISION_STOP_FAILED;
    if ((command->is_server || !session_reap(&session)) && !session_end(&session))
        faults |= SUPERVISION_LEFT_PROCESS;
    const char *removal[] = {"sh", "-c", REMOVE_SCRIPT, "sh", command->folder, NULL};
    if (command->folder && rmdir(command->folder) != 0 &&
        !run_to_end(removal, command->environment, REMOVE_SECONDS))
        faults |= SUPERVISION_LEFT_FOLDER;
    _exit(faults);
}
