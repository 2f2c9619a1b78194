// The bytes of a capture file, without any I/O. All numbers are little-endian.
//
//   file    header, the same header again, blocks
//   header  magic[8] version:4 flags:4 id:8 start_us:8 part:4 zero[20] checksum:8
//   block   sync[4] length:4 first_event:8 records_checksum:8 checksum:8, records[length]
//   record  type:1 direction:1 zero[2] length:4 connection:8 time_us:8 offset:8, body[length]
//
// Checksums are XXH3-64. A header's and a block's `checksum` cover the fields before them. Those
// of a block are seeded with `id`, so that a capture inside recorded traffic is never taken for
// this one's blocks. A block is valid alone; events count on from its `first_event`.
#pragma once

#include "wire/capture/event.h"

enum {
    CAPTURE_VERSION = 1,
    CAPTURE_HEADER_COPY_SIZE = 64,
    CAPTURE_HEADER_SIZE = 2 * CAPTURE_HEADER_COPY_SIZE,
    CAPTURE_BLOCK_HEAD_SIZE = 32,
    CAPTURE_RECORD_HEAD_SIZE = 32,
    CAPTURE_BLOCK_MAX = 1024 * 1024 // its head included
};

enum {
    CAPTURE_FLAG_LOSS = 1,      // the recorder dropped events
    CAPTURE_FLAG_CONTINUED = 2, // there is a next part
    CAPTURE_FLAG_REPLACES = 4   // it is meant to replace an earlier recording of its name
};

#define CAPTURE_SYNC SPAN("\xf5OFB")
// Far beyond any real clock or stream, and small enough that sums cannot overflow.
#define CAPTURE_NUMBER_MAX (INT64_C(1) << 60)

typedef struct {
    uint32_t version;
    uint32_t flags;
    uint64_t id;
    int64_t start_us; // since the epoch
    uint32_t part;    // from 1
} CaptureHeader;

typedef enum {
    HEADER_SOUND,
    HEADER_MENDED,       // one copy is damaged, and the other was used
    HEADER_CUT,          // the file ends before one whole copy
    HEADER_BOTH_DAMAGED, // neither copy can be used
    HEADER_NEWER,        // only `version` is set
    HEADER_FOREIGN       // no capture
} HeaderState;

void capture_header_encode(const CaptureHeader *header, char bytes[CAPTURE_HEADER_SIZE]);
HeaderState capture_header_decode(Span bytes, CaptureHeader *header);

typedef struct {
    size_t length; // of the records
    uint64_t first_event;
    uint64_t records_checksum;
} BlockHead;

// Fills in the head of the block of `size` bytes, whose records are in place.
void capture_block_seal(char *block, size_t size, uint64_t first_event, uint64_t id);
// `bytes` holds at least CAPTURE_BLOCK_HEAD_SIZE. False if they are no valid head.
bool capture_block_decode(const char *bytes, uint64_t id, BlockHead *head);
bool capture_block_matches(const BlockHead *head, const char *records, uint64_t id);

size_t capture_record_size(const CaptureEvent *event);
// Writes capture_record_size bytes. Data that is already in its place is not copied.
void capture_record_encode(const CaptureEvent *event, char *record);

// Writes a record of `size` bytes, at least its head's, that stands for nothing.
void capture_record_pad(char *record, size_t size);

typedef enum {
    RECORD_KNOWN,
    RECORD_PADDING, // it has no event number
    RECORD_UNKNOWN, // of a later release; it still has an event number
    RECORD_MALFORMED
} RecordState;

// Takes one record off `records`. Sets all of `event` but its number; its spans point into them.
RecordState capture_record_decode(Span *records, CaptureEvent *event);
