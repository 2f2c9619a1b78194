#include "core/base/write_fully.h"

#include <errno.h>
#include <unistd.h>

bool write_fully(int fd, Span bytes) {
    while (bytes.len) {
        ssize_t written = write(fd, bytes.ptr, bytes.len);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = span_from(bytes, (size_t)MAX(written, 0));
    }
    return true;
}
