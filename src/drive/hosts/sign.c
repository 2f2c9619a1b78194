// The `sign` command. Its streams are files in memory, so that neither side waits for the other.
#include "core/base/error.h"
#include "drive/hosts/deadline.h"
#include "drive/hosts/environment.h"
#include "drive/hosts/host.h"
#include "drive/hosts/log.h"

#include "core/base/write_fully.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SIGN_SECONDS = 30,
    POLL_MS = 10,
    MAX_GROWTH = 16 << 20 // bytes of output, beyond twice the request
};

static size_t size_of(int fd) {
    struct stat status = {0};
    (void)fstat(fd, &status);
    return (size_t)status.st_size;
}

static bool run_sign(const SupervisedCommand *command, GError **error) {
    int seconds = deadline_seconds(SIGN_SECONDS, error);
    size_t limit = 2 * size_of(command->input) + MAX_GROWTH;
    g_autoptr(Supervisor) supervisor = seconds ? supervisor_start(*command, error) : NULL;
    if (!supervisor)
        return false;
    Deadline deadline = deadline_in((int64_t)seconds * 1000);
    for (bool ended = false; !ended;) {
        ended = supervisor_wait(supervisor, POLL_MS);
        if (size_of(command->output) + size_of(command->errors) > limit)
            return fail_with(error, "printed more than %zu bytes", limit);
        if (!ended && deadline_has_passed(deadline))
            return fail_with(error, "did not end within %d s", seconds);
    }
    g_autofree char *failure = supervisor_failure(supervisor);
    if (failure)
        return fail_with(error, "%s", failure);
    return size_of(command->output) ||
           fail_with(error, "printed nothing, but must print the whole request to send");
}

static bool sign_through(const SupervisedCommand *command, Span request, GString *out,
                         GError **error) {
    if (command->input < 0 || command->output < 0 || command->errors < 0 ||
        !write_fully(command->input, request) || lseek(command->input, 0, SEEK_SET) != 0)
        return fail_errno(error, "could not be given the request");
    if (!run_sign(command, error))
        return false;
    g_autoptr(GMappedFile) printed = g_mapped_file_new_from_fd(command->output, FALSE, error);
    if (printed)
        g_string_append_len(out, g_mapped_file_get_contents(printed),
                            (gssize)g_mapped_file_get_length(printed));
    return printed != NULL;
}

bool host_sign(const HostConfig *config, const Host *host, Span request, GString *out,
               GError **error) {
    g_auto(GStrv) environment =
        host_environment(host ? host->address->port : config->port, host ? host->state : NULL);
    int fds[] = {memfd_create("request", MFD_CLOEXEC), memfd_create("signed", MFD_CLOEXEC),
                 memfd_create("errors", MFD_CLOEXEC)};
    SupervisedCommand command = {(const char *[]){"sh", "-c", config->sign, NULL}, environment,
                                 .input = fds[0], .output = fds[1], .errors = fds[2]};
    g_autoptr(GError) cause = NULL;
    if (!sign_through(&command, request, out, &cause)) {
        g_autoptr(GString) lines = g_string_new(NULL);
        append_last_lines(lines, command.errors);
        (void)fail_with_lines(error, "'sign' of host %s: %s%s", config->name, cause->message,
                              lines->str);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        if (fds[i] >= 0)
            close(fds[i]);
    }
    return !cause;
}
