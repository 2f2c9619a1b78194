// Byte strings that are written once and read back in the same order, from a private, nameless
// temporary file. It is for what can be computed again, so any of them may be lost, and nothing is
// reported. The file takes at most half of the free room, and little where its folder is in memory.
#pragma once

#include "core/base/arena.h"

#include <stdio.h>

// Zeroed, it is empty.
typedef struct {
    FILE *file;
    char *buffer;
    uint64_t size;
    uint64_t allowed; // the size at which to look at the free room again
    bool is_full;     // nothing more is put
} ScratchFile;

// `key` is a hash of what the bytes were computed from.
void scratch_file_put(ScratchFile *scratch, uint64_t key, Span bytes);

// Call after the last put, and before each reading.
void scratch_file_rewind(ScratchFile *scratch);

// The next one, in `arena`. Absent if it was put so or with another key, if it is lost, and after
// the last.
Span scratch_file_next(ScratchFile *scratch, uint64_t key, Arena *arena);

void scratch_file_clear(ScratchFile *scratch);
