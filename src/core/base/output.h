// Buffered output to standard output, or to a file that is replaced whole or not at all.
#pragma once

#include "core/base/span.h"

#include <sys/types.h>

typedef struct Output Output;

enum {
    OUTPUT_ORDINARY = 0, // keeps the mode of the file that it replaces; else follows the umask
    OUTPUT_PRIVATE = 0600
};

// `path` NULL or "-" is standard output. A device or a pipe is written directly.
Output *output_open(const char *path, mode_t mode, GError **error);

// The same with OUTPUT_ORDINARY, but a file that would not change is left alone.
Output *output_open_for_update(const char *path, GError **error);

// Append to this, and call output_drain now and then. The Output owns it.
GString *output_buffer(Output *output);

// Writes the buffer out if it has grown large.
bool output_drain(Output *output, GError **error);
bool output_flush(Output *output, GError **error);

// For a writer that looks at `*error` only in the end: once that is set, the buffer is discarded.
static inline void output_drain_or_discard(Output *output, GError **error) {
    if (*error)
        g_string_truncate(output_buffer(output), 0);
    else
        output_drain(output, error);
}

// Flushes, and writes `bytes` without copying them.
bool output_write(Output *output, Span bytes, GError **error);

// Flushes, and puts the file in place.
bool output_commit(Output *output, GError **error);

// Without a commit, the old file stays as it was.
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

// Open, write and commit in one step.
bool output_write_whole(const char *path, mode_t mode, Span bytes, GError **error);
