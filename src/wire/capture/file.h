// A new capture on disk, taking whole blocks: private, ignored by git, and never overwriting.
// One thread at a time may use it. To write events, see writer.h.
#pragma once

#include "wire/capture/block.h"

typedef struct CaptureFile CaptureFile;

enum {
    CAPTURE_ROTATE_MIN = 1024
};

typedef struct {
    const char *dir;        // --dir
    bool replay;            // in DIR/raw/replays
    const char *name;       // the user's choice, refused if it is taken; or NULL
    const char *suggestion; // without a name: any text, made fit and unique. NULL gives the time.
    int64_t start_us;       // the wall time of event time 0, since the epoch
    uint64_t rotate;        // the largest size of a part, from CAPTURE_ROTATE_MIN; 0 for one file
    bool replace;           // a capture that has `name` moves to DIR/raw/replaced
    bool can_replace;       // the command has a flag for that, which a refusal then offers
    bool appears_whole; // only once it is synced, where the file system allows; without `rotate`
} CaptureOptions;

// Whether a user may give a capture this name.
bool capture_name_is_fit(const char *name, GError **error);

CaptureFile *capture_file_create(const CaptureOptions *options, GError **error);

// Of the first part. The file owns it. It may change until one that appears whole is synced.
const char *capture_file_path(const CaptureFile *file);

// Where the earlier capture of its name has gone, or NULL. The file owns it.
const char *capture_file_replaced(const CaptureFile *file);

// The size of the largest block that a part can hold.
size_t capture_file_block_capacity(const CaptureFile *file);

enum {
    CAPTURE_DIRECT_BLOCKS_MAX = 16
};

typedef enum {
    APPEND_UNPADDED,
    APPEND_PADDED // so that the next block can be written directly
} AppendMode;

// Seals and writes the block. After a failure the file is as it was, and takes further blocks.
bool capture_file_append(CaptureFile *file, CaptureBlock *block, AppendMode mode, GError **error);

// Pads, seals and writes the first few in one call, past the page cache: far less work, at the
// disk's pace. Returns how many. If that is none, capture_file_append may still succeed, or say why
// not.
size_t capture_file_append_directly(CaptureFile *file, CaptureBlock *const *blocks, size_t count);

// Waits until every part, and its name, is on the disk. A replay's capture is not worth the wait.
bool capture_file_sync(CaptureFile *file, GError **error);

// Sets the header's loss flag, which needs no free space.
void capture_file_mark_loss(CaptureFile *file);

// Deletes every part, for a job that failed, and brings back the capture that it replaced. The file
// must still be freed.
void capture_file_remove(CaptureFile *file);

void capture_file_free(CaptureFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaptureFile, capture_file_free)
