#include "core/base/output.h"

#include "core/base/error.h"
#include "core/base/unfinished.h"
#include "core/base/unnamed_file.h"
#include "core/base/write_fully.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DRAIN_AT = 256 * 1024,
    COMPARED_AT_ONCE = 32 * 1024
};

struct Output {
    int fd;
    char *name;      // for messages
    char *target;    // NULL when written directly
    char *temporary; // its name until the commit; NULL while it has none
    int unchanged;   // the old file, while all that was written is what it holds; else -1
    GString *buffer;
    off_t written;
};

static char *temporary_name(const Output *output) {
    g_autofree char *folder = g_path_get_dirname(output->target);
    return g_strdup_printf("%s/.ofcap-%08x%08x", folder, g_random_int(), g_random_int());
}

static bool open_named(Output *output, mode_t mode) {
    g_autofree char *temporary = temporary_name(output);
    output->fd = open(temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (output->fd >= 0)
        unfinished_mark(output->temporary = g_steal_pointer(&temporary));
    return output->fd >= 0;
}

static bool open_temporary(Output *output, const char *path, mode_t mode) {
    // Through a symbolic link, it is the linked file that is replaced.
    output->target = realpath(path, NULL);
    if (!output->target)
        output->target = g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(output->target);
    output->fd = unnamed_file_open(folder, mode ?: 0666);
    return (output->fd >= 0 || open_named(output, mode ?: 0666)) &&
           (!mode || fchmod(output->fd, mode) == 0);
}

static bool open_path(Output *output, const char *path, mode_t mode) {
    struct stat old;
    if (stat(path, &old) != 0)
        return open_temporary(output, path, mode);
    if (S_ISREG(old.st_mode))
        return open_temporary(output, path, mode ? mode : old.st_mode & 0777);
    output->fd = open(path, O_WRONLY | O_CLOEXEC);
    return output->fd >= 0;
}

static Output *output_new(const char *name) {
    Output *output = g_new(Output, 1);
    *output =
        (Output){STDOUT_FILENO, g_strdup(name), .unchanged = -1, .buffer = g_string_new(NULL)};
    return output;
}

static bool is_standard(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

Output *output_open(const char *path, mode_t mode, GError **error) {
    g_autoptr(Output) output = output_new(is_standard(path) ? "standard output" : path);
    if (!is_standard(path) && !open_path(output, path, mode)) {
        error_set_errno(error, "cannot write %s", path);
        return NULL;
    }
    return g_steal_pointer(&output);
}

Output *output_open_for_update(const char *path, GError **error) {
    bool is_there = !is_standard(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    int old = is_there ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (old < 0)
        return output_open(path, OUTPUT_ORDINARY, error);
    Output *output = output_new(path);
    output->fd = -1;
    output->unchanged = old;
    return output;
}

static bool old_file_goes_on_with(const Output *output, Span bytes) {
    char old[COMPARED_AT_ONCE];
    for (size_t at = 0; at < bytes.len;) {
        ssize_t count = pread(output->unchanged, old, MIN(bytes.len - at, sizeof old),
                              output->written + (off_t)at);
        if (count <= 0 || memcmp(old, bytes.ptr + at, (size_t)count) != 0)
            return false;
        at += (size_t)count;
    }
    return true;
}

// The new file begins with the bytes in which the two agreed. False with errno set.
static bool begin_new_file(Output *output) {
    if (!open_path(output, output->name, OUTPUT_ORDINARY))
        return false;
    for (off_t copied = 0; copied < output->written;) {
        errno = EIO; // if the old one has shrunk
        if (sendfile(output->fd, output->unchanged, &copied, (size_t)(output->written - copied)) <=
                0 &&
            errno != EINTR)
            return false;
    }
    close(output->unchanged);
    output->unchanged = -1;
    return true;
}

GString *output_buffer(Output *output) {
    return output->buffer;
}

bool output_drain(Output *output, GError **error) {
    return output->buffer->len < DRAIN_AT || output_flush(output, error);
}

static bool write_through(Output *output, Span bytes, GError **error) {
    if (output->unchanged >= 0 && old_file_goes_on_with(output, bytes)) {
        output->written += (off_t)bytes.len;
        return true;
    }
    if ((output->unchanged >= 0 && !begin_new_file(output)) || !write_fully(output->fd, bytes))
        return fail_errno(error, "cannot write %s", output->name);
    // Starts the disk early, so that the commit has little left to wait for.
    if (output->target && bytes.len)
        sync_file_range(output->fd, output->written, 0, SYNC_FILE_RANGE_WRITE);
    output->written += (off_t)bytes.len;
    return true;
}

bool output_flush(Output *output, GError **error) {
    if (!write_through(output, span_of_buffer(output->buffer), error))
        return false;
    g_string_truncate(output->buffer, 0);
    return true;
}

bool output_write(Output *output, Span bytes, GError **error) {
    return output_flush(output, error) && write_through(output, bytes, error);
}

static void forget_temporary(Output *output) {
    unfinished_forget(output->temporary);
    g_clear_pointer(&output->temporary, g_free);
}

// A link cannot replace a file, so one that was unnamed has a name of its own for a moment.
static bool put_in_place(Output *output) {
    if (!output->temporary) {
        unfinished_mark(output->temporary = temporary_name(output));
        if (!unnamed_file_link(output->fd, output->temporary))
            return false;
    }
    return rename(output->temporary, output->target) == 0;
}

bool output_commit(Output *output, GError **error) {
    if (!output_flush(output, error))
        return false;
    bool has_shrunk =
        output->unchanged >= 0 && lseek(output->unchanged, 0, SEEK_END) != output->written;
    if (has_shrunk && !begin_new_file(output))
        return fail_errno(error, "cannot write %s", output->name);
    if (!output->target)
        return true;
    if (fsync(output->fd) != 0 || !put_in_place(output))
        return fail_errno(error, "cannot write %s", output->name);
    forget_temporary(output);
    return true;
}

void output_free(Output *output) {
    if (output->temporary)
        unlink(output->temporary);
    forget_temporary(output);
    if (output->fd >= 0 && output->fd != STDOUT_FILENO)
        close(output->fd);
    if (output->unchanged >= 0)
        close(output->unchanged);
    g_string_free(output->buffer, TRUE);
    g_free(output->target);
    g_free(output->name);
    g_free(output);
}

bool output_write_whole(const char *path, mode_t mode, Span bytes, GError **error) {
    g_autoptr(Output) output = output_open(path, mode, error);
    if (!output)
        return false;
    span_append(output->buffer, bytes);
    return output_commit(output, error);
}
