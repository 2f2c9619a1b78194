// Byte strings that are written once and read back in the same order, from a private, nameless
// temporary file. It is for what can be computed again: if the disk fails, all of them are lost,
// and nothing is reported.
#pragma once

#include "core/base/arena.h"

#include <stdio.h>

// Zeroed, it is empty.
typedef struct {
    FILE *file;
    char *buffer;
    bool has_failed;
} ScratchFile;

void scratch_file_put(ScratchFile *scratch, Span bytes);

// Call after the last put, and before each reading.
void scratch_file_rewind(ScratchFile *scratch);

// The next one, in `arena`. Absent if it was put so, if it is lost, and after the last.
Span scratch_file_next(ScratchFile *scratch, Arena *arena);

void scratch_file_clear(ScratchFile *scratch);

// Whether a temporary file may grow to this size, and then still leave as much room to others.
bool scratch_space_allows(uint64_t size);
