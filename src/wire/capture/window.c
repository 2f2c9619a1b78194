#include "wire/capture/window.h"

#include "core/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    // Small enough to be still in the processor's cache when it is checked and parsed.
    READ_AHEAD = 64 * 1024,
    // After a large block the next is likely large too, and what was read of it would be moved.
    READ_AHEAD_OF_LARGE = 256
};

static void slide_to(Window *window, uint64_t offset) {
    bool overlaps = offset >= window->start && offset - window->start < window->length;
    size_t kept = overlaps ? window->length - (size_t)(offset - window->start) : 0;
    if (kept)
        memmove(window->bytes, window->bytes + window->length - kept, kept);
    window->start = offset;
    window->length = kept;
}

// False with errno set.
static bool fill(Window *window, size_t length) {
    if (length > window->capacity) {
        window->bytes = g_realloc(window->bytes, length);
        window->capacity = length;
    }
    while (window->length < length) {
        ssize_t count = pread(window->fd, window->bytes + window->length, length - window->length,
                              (off_t)(window->start + window->length));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return false;
        window->length += (size_t)MAX(count, 0);
    }
    return true;
}

bool window_view(Window *window, const char *path, uint64_t offset, size_t wanted, uint64_t limit,
                 Span *bytes, GError **error) {
    if (!window->open) {
        window->fd = open(path, O_RDONLY | O_CLOEXEC);
        if (window->fd < 0)
            return fail_errno(error, "cannot read %s", path);
        window->open = true;
    }
    if (offset < window->start || MIN(offset + wanted, limit) > window->start + window->length) {
        slide_to(window, offset);
        size_t ahead = wanted > READ_AHEAD ? READ_AHEAD_OF_LARGE : READ_AHEAD;
        if (!fill(window, (size_t)MIN(wanted + ahead, limit - offset)))
            return fail_errno(error, "cannot read %s", path);
    }
    *bytes = span_from((Span){window->bytes, window->length}, (size_t)(offset - window->start));
    return true;
}

void window_close(Window *window) {
    if (window->open)
        close(window->fd);
    g_free(window->bytes);
    *window = (Window){0};
}
