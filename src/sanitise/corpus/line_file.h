// The lines of a file or a pipe, each where it was read to. getline would copy each once more.
#pragma once

#include "core/base/span.h"

// Zeroed, it has no file.
typedef struct {
    int fd;
    char *buffer;
    size_t capacity;
    size_t start; // of what has been read and not given yet
    size_t end;
    bool has_ended;
} LineFile;

// Closes any earlier file, and owns this one.
void line_file_begin(LineFile *file, int fd);

// With its newline, if it has one, and valid until the next call. Empty at the end. False with
// errno set.
bool line_file_next(LineFile *file, Span *line);

void line_file_clear(LineFile *file);
