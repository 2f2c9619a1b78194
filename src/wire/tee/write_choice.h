// Whether a block goes straight to the disk, or through the page cache.
//
// Filling the cache costs more than all the rest of the recorder's work on a heavy stream, so that
// goes straight to a disk that keeps up. For one that does not, the cache takes the strain, if it
// is quicker. In a virtual machine, whose fresh pages the host must first supply, it may be far
// slower.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Zeroed, it is ready to use.
typedef struct {
    int64_t direct_from_us;
    int64_t cached_from_us;
    double direct_us_per_byte; // of the latest such write
} WriteChoice;

// `backlog` counts the blocks that wait, with this one.
bool write_choice_is_direct(const WriteChoice *choice, size_t bytes, size_t backlog,
                            int64_t now_us);

// Whether the disk has shown that it would write so many directly in a moment. No block is free
// again before its whole write has ended, and a long wait for one is taken for a stall.
bool write_choice_is_brief(const WriteChoice *choice, size_t bytes);

typedef struct {
    bool was_direct;
    size_t bytes;
    size_t blocks;
    int64_t from_us;
    int64_t to_us;
} DiskWrite;

void write_choice_note(WriteChoice *choice, DiskWrite write);
