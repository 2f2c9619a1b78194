// A sliding view of one file, filled by large reads. Unlike a mapping, it costs the same memory
// for any size of file, and a file that shrinks cannot crash it. Private to capture/.
#pragma once

#include "core/base/span.h"

// A zeroed Window is closed.
typedef struct {
    char *bytes;
    size_t capacity;
    uint64_t start; // the file offset of bytes[0]
    size_t length;
    int fd;
    bool open;
} Window;

// The file's bytes from `offset` up to `limit`: at least `wanted` of them, unless it ends first.
// Opens `path` if the window is closed. They last until the next call.
bool window_view(Window *window, const char *path, uint64_t offset, size_t wanted, uint64_t limit,
                 Span *bytes, GError **error);

void window_close(Window *window);
