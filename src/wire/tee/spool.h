// The writer thread and its fixed pool of blocks. A slow disk makes the caller wait, but only
// briefly; a full or stalled one costs blocks instead. One thread makes all the calls.
#pragma once

#include "wire/capture/file.h"

typedef struct Spool Spool;

enum {
    SPOOL_CAUSE_SIZE = 512
};

typedef struct {
    uint64_t lost_blocks;
    uint64_t lost_bytes;          // of traffic
    bool losing;                  // nothing has been written since the latest loss
    bool stalled;                 // a write has been under way for too long
    char cause[SPOOL_CAUSE_SIZE]; // of the latest loss
} SpoolStatus;

// Takes over the file. `block` is set to the first empty block. All blocks stay the spool's.
Spool *spool_start(CaptureFile *file, CaptureBlock **block);

// Queues a block, and returns an empty one whose event numbers follow on. If the disk has
// stalled, that is the same block, and its events are lost.
CaptureBlock *spool_exchange(Spool *spool, CaptureBlock *filled);

// Whether all that was queued has been dealt with.
bool spool_is_idle(Spool *spool);

SpoolStatus spool_status(Spool *spool);

// Queues the last block, waits for the disk while that makes progress, and frees the spool.
SpoolStatus spool_finish(Spool *spool, CaptureBlock *last);
