// The files that make up one capture. Private to capture/.
#pragma once

#include "wire/capture/format.h"

typedef struct {
    char *path;
    uint64_t size; // when it was looked at
    CaptureHeader header;
    HeaderState state;
    bool being_written;
} CapturePart;

// Looks at one file. False only if it cannot be read: its content is judged in `state`.
bool capture_part_inspect(const char *path, CapturePart *part, GError **error);
void capture_part_clear(CapturePart *part);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CapturePart, capture_part_clear)

// Whether `header` was read from the file, whole.
bool capture_part_has_header(const CapturePart *part);

// An empty array of CapturePart, which owns those that are added.
GArray *capture_parts_new(void);

// Every CapturePart of the capture that `path` belongs to, in order. Refuses what cannot be read
// as a capture.
GArray *capture_parts_find(const char *path, GError **error);

// The other files in the folder that are named as parts of the same capture, in order of name.
// `path` need not exist.
GPtrArray *capture_part_siblings(const char *path);

// A new array: the known parts, with a fresh look at the last, and those that have followed it.
GArray *capture_parts_again(const GArray *known, GError **error);

// `path` without its suffix and part number, and the reverse. Both are for g_free.
char *capture_path_stem(const char *path);
char *capture_part_path(const char *stem, uint32_t part);

// Tells readers that the file is being written, until `fd` is closed or its process dies.
void capture_part_lock(int fd);
