// Reads a capture's events in order, through all its parts, in constant memory. Only bytes that
// match their checksum come out; where others were passed over, a CAPTURE_LOSS event stands.
#pragma once

#include "wire/capture/event.h"

typedef struct CaptureReader CaptureReader;

// What the reader has met so far.
typedef struct {
    bool ended;              // the END event was read; without it, the capture is growing or cut
    bool growing;            // its writer was alive at the opening or the latest refresh
    bool dropped;            // the recorder could not write some events
    uint32_t missing_part;   // the first that a rotated capture lacks, or 0
    uint64_t missing_events; // as far as later events show
    uint64_t damaged_places;
    uint64_t damaged_bytes;
    const char *first_damaged_path; // the reader's, until it is refreshed or freed
    uint64_t first_damaged_offset;
} CaptureHealth;

// Sees the capture as it is now, however it grows. Refuses other files and newer versions.
CaptureReader *capture_reader_open(const char *path, GError **error);

// False at the end, or with `error` set if the disk fails. The event's spans last until the next
// call on this reader.
bool capture_reader_next(CaptureReader *reader, CaptureEvent *event, GError **error);

// Back to the first event, over the same bytes.
void capture_reader_rewind(CaptureReader *reader);

// An independent reader of the same bytes, at the same place. It may go to another thread.
CaptureReader *capture_reader_fork(const CaptureReader *reader);

// To follow a growing capture: once capture_reader_next is false, this takes in what has been
// written since, and reading can go on.
bool capture_reader_refresh(CaptureReader *reader, GError **error);

// The reader owns both. The name is the corpus's `capture`.
const char *capture_reader_name(const CaptureReader *reader);
const char *capture_reader_path(const CaptureReader *reader);

// The wall time of event time 0, in microseconds since the epoch.
int64_t capture_reader_start_us(const CaptureReader *reader);

// Whether it was recorded with --replace.
bool capture_reader_replaces(const CaptureReader *reader);

// Bytes of all parts: read so far, and in all.
uint64_t capture_reader_position(const CaptureReader *reader);
uint64_t capture_reader_size(const CaptureReader *reader);

CaptureHealth capture_reader_health(const CaptureReader *reader);

// Call at the end. Warns of loss, damage and a missing END. Returns whether data was lost or
// damaged, which is a finding; a capture that is merely growing or cut off is none. GAP events are
// the caller's to report.
bool capture_reader_report(const CaptureReader *reader);

void capture_reader_free(CaptureReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaptureReader, capture_reader_free)
