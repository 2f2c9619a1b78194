#include "drive/hosts/log.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LOG_SUFFIX ".log"

enum {
    LOG_MODE = 0600,
    KEPT_LOGS = 20,
    SHOWN_LINES = 20,
    SHOWN_BYTES = 4096
};

// The N of a path that is `prefix`, N and the suffix; else 0.
static uint64_t number_of(const char *path, const char *prefix) {
    Span rest = span_of_string(path);
    uint64_t number = 0;
    bool fits =
        g_str_has_prefix(path, prefix) && rest.len > strlen(prefix) + strlen(LOG_SUFFIX) &&
        span_to_uint64(span_slice(rest, strlen(prefix), rest.len - strlen(LOG_SUFFIX)), &number);
    return fits ? number : 0;
}

HostLog *host_log_open(const char *dir, const char *name, GError **error) {
    g_autofree char *folder = layout_hosts(dir);
    if (!folder_make_raw(dir, folder, error))
        return NULL;
    g_autofree char *prefix = g_strconcat(folder, "/", name, ".", NULL);
    g_autoptr(GPtrArray) paths = folder_list(folder, LOG_SUFFIX);
    uint64_t latest = 0;
    for (guint i = 0; i < paths->len; i++)
        latest = MAX(latest, number_of(paths->pdata[i], prefix));
    HostLog log = {0};
    do {
        g_free(log.path);
        log.path = g_strdup_printf("%s%" G_GUINT64_FORMAT LOG_SUFFIX, prefix, ++latest);
        log.fd = open(log.path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, LOG_MODE);
    } while (log.fd < 0 && errno == EEXIST);
    if (log.fd < 0) {
        error_set_errno(error, "cannot create %s", log.path);
        g_free(log.path);
        return NULL;
    }
    for (guint i = 0; i < paths->len; i++) {
        uint64_t number = number_of(paths->pdata[i], prefix);
        if (number && number + KEPT_LOGS <= latest)
            unlink(paths->pdata[i]);
    }
    return g_memdup2(&log, sizeof log);
}

void host_log_free(HostLog *log) {
    close(log->fd);
    g_free(log->path);
    g_free(log);
}

unsigned append_last_lines(GString *out, int fd) {
    char buffer[SHOWN_BYTES];
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t count = pread(fd, buffer, sizeof buffer, MAX(size - SHOWN_BYTES, 0));
    g_autoptr(GString) text = g_string_new_len(buffer, MAX(count, 0));
    // The rest of a word that was cut may be the rest of a secret, which nothing would know.
    if (size > SHOWN_BYTES)
        g_string_erase(text, 0, (gssize)span_until(span_of_buffer(text), 0, " \t\r\n"));
    g_string_replace(text, "\t", "    ", 0);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Span));
    for (Span rest = span_of_buffer(text), line; span_split(&rest, '\n', &line);) {
        line.len -= span_ends_with(line, SPAN("\r"));
        if (span_trim(line).len)
            g_array_append_val(lines, line);
    }
    unsigned shown = MIN(lines->len, SHOWN_LINES);
    for (guint i = lines->len - shown; i < lines->len; i++)
        terminal_escape(g_string_append(out, "\n  | "), g_array_index(lines, Span, i));
    return shown;
}
