#include "sanitise/corpus/line_file.h"

#include <errno.h>
#include <unistd.h>

enum {
    READ_AT_ONCE = 64 * 1024
};

void line_file_begin(LineFile *file, int fd) {
    if (file->buffer)
        close(file->fd);
    *file = (LineFile){fd, file->buffer ?: g_malloc(2 * READ_AT_ONCE),
                       .capacity = MAX(file->capacity, 2 * READ_AT_ONCE)};
}

static bool read_more(LineFile *file) {
    if (file->start) {
        memmove(file->buffer, file->buffer + file->start, file->end - file->start);
        file->end -= file->start;
        file->start = 0;
    }
    if (file->capacity - file->end < READ_AT_ONCE)
        file->buffer = g_realloc(file->buffer, file->capacity *= 2);
    ssize_t count = read(file->fd, file->buffer + file->end, READ_AT_ONCE);
    file->end += (size_t)MAX(count, 0);
    file->has_ended = count == 0;
    return count >= 0 || errno == EINTR;
}

bool line_file_next(LineFile *file, Span *line) {
    for (size_t searched = 0;; searched = line->len) {
        *line = (Span){file->buffer + file->start, file->end - file->start};
        size_t newline = span_find_byte(span_from(*line, searched), '\n');
        if (newline != SPAN_NOT_FOUND || file->has_ended) {
            line->len = newline == SPAN_NOT_FOUND ? line->len : searched + newline + 1;
            file->start += line->len;
            return true;
        }
        if (!read_more(file))
            return false;
    }
}

void line_file_clear(LineFile *file) {
    if (file->buffer)
        close(file->fd);
    g_free(file->buffer);
    *file = (LineFile){0};
}
