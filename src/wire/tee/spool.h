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
    uint64_t lost_bytes;                 // of traffic
    bool losing;                         // nothing has been written since the latest loss
    bool stalled;                        // a write has been under way for too long
    char cause[SPOOL_CAUSE_SIZE];        // of the latest loss
    char sync_failure[SPOOL_CAUSE_SIZE]; // at the end; empty if all is on the disk
} SpoolStatus;

// Starts the thread, which has no file yet.
Spool *spool_start(GError **error);

// Takes over the file, and returns the first empty block. All blocks stay the spool's.
CaptureBlock *spool_open(Spool *spool, CaptureFile *file);

// In place of spool_open.
void spool_cancel(Spool *spool);

// Queues a block, and returns an empty one whose event numbers follow on. If the disk has
// stalled, that is the same block, and its events are lost.
CaptureBlock *spool_exchange(Spool *spool, CaptureBlock *filled);

// Whether all that was queued has been dealt with.
bool spool_is_idle(Spool *spool);

SpoolStatus spool_status(Spool *spool);

// Queues the last block, waits for the disk while that makes progress, syncs the capture, and frees
// the spool.
SpoolStatus spool_finish(Spool *spool, CaptureBlock *last);
