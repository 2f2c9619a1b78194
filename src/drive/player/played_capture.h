// Where what a host was sent and answered is kept.
#pragma once

#include "wire/capture/writer.h"

// A host's capture, and its start by both clocks.
typedef struct {
    CaptureWriter *writer;
    int64_t wall_start_us;
    int64_t start_us;
} PlayedCapture;

// In DIR/raw/replays, named after the time and the host; or with a `name`, in DIR/raw.
bool played_capture_create(PlayedCapture *capture, const char *dir, const char *name,
                           const char *host, GError **error);
