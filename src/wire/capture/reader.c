#include "wire/capture/reader.h"

#include "wire/capture/catalog.h"
#include "wire/capture/parts.h"
#include "wire/capture/window.h"

// All that a rewind forgets.
typedef struct {
    guint part;
    uint64_t earlier_bytes; // of the parts before this one
    uint64_t offset;        // of the next record if inside a block, else of the next block
    uint64_t block_end;
    uint64_t next_event;
    int64_t time_us;
    bool in_damage; // nothing sound has come since the last damaged byte
    bool loss_due;
    guint first_damaged_part;
    CaptureHealth health;
} ReaderPosition;

struct CaptureReader {
    char *path;
    char *name;
    GArray *parts; // shared with forks, so never changed
    Window window;
    ReaderPosition at;
};

typedef enum {
    READ_ADVANCED,
    READ_AT_END,
    READ_FAILED
} ReadResult;

static const CapturePart *part_at(const CaptureReader *reader, guint index) {
    return &g_array_index(reader->parts, CapturePart, index);
}

static const CapturePart *current_part(const CaptureReader *reader) {
    return part_at(reader, reader->at.part);
}

static bool in_last_part(const CaptureReader *reader) {
    return reader->at.part + 1 == reader->parts->len;
}

static bool view(CaptureReader *reader, size_t wanted, Span *bytes, GError **error) {
    const CapturePart *part = current_part(reader);
    return window_view(&reader->window, part->path, reader->at.offset, wanted, part->size, bytes,
                       error);
}

static void count_damage(ReaderPosition *at, uint64_t size) {
    if (!at->health.damaged_places) {
        at->first_damaged_part = at->part;
        at->health.first_damaged_offset = at->offset;
    }
    at->health.damaged_places += !at->in_damage;
    at->health.damaged_bytes += size;
}

static ReadResult pass_damage(ReaderPosition *at, uint64_t size) {
    count_damage(at, size);
    at->offset += size;
    at->loss_due = at->loss_due || !at->in_damage;
    at->in_damage = true;
    return READ_ADVANCED;
}

static ReadResult pass_header(CaptureReader *reader) {
    const CapturePart *part = current_part(reader);
    if (part->state == HEADER_BOTH_DAMAGED)
        return pass_damage(&reader->at, part->size);
    if (part->size < CAPTURE_HEADER_SIZE)
        return READ_AT_END;
    if (part->state == HEADER_MENDED)
        count_damage(&reader->at, CAPTURE_HEADER_COPY_SIZE);
    reader->at.offset = CAPTURE_HEADER_SIZE;
    return READ_ADVANCED;
}

// `bytes` do not begin with a block. The next one may begin in their last few.
static ReadResult seek_sync_mark(ReaderPosition *at, Span bytes) {
    size_t found = span_find(span_from(bytes, 1), CAPTURE_SYNC);
    return pass_damage(at, found == SPAN_NOT_FOUND ? bytes.len - CAPTURE_SYNC.len : found + 1);
}

static ReadResult enter_block(CaptureReader *reader, GError **error) {
    ReaderPosition *at = &reader->at;
    uint64_t id = current_part(reader)->header.id;
    Span bytes;
    BlockHead head;
    if (!view(reader, CAPTURE_BLOCK_HEAD_SIZE, &bytes, error))
        return READ_FAILED;
    if (bytes.len < CAPTURE_BLOCK_HEAD_SIZE)
        return READ_AT_END;
    if (!capture_block_decode(bytes.ptr, id, &head))
        return seek_sync_mark(at, bytes);

    size_t size = CAPTURE_BLOCK_HEAD_SIZE + head.length;
    if (!view(reader, size, &bytes, error))
        return READ_FAILED;
    if (bytes.len < size)
        return READ_AT_END;
    if (head.first_event < at->next_event ||
        !capture_block_matches(&head, bytes.ptr + CAPTURE_BLOCK_HEAD_SIZE, id))
        return pass_damage(at, size);

    at->loss_due = head.first_event > at->next_event && !at->in_damage;
    at->health.missing_events += head.first_event - at->next_event;
    at->in_damage = false;
    at->next_event = head.first_event;
    at->block_end = at->offset + size;
    at->offset += CAPTURE_BLOCK_HEAD_SIZE;
    return READ_ADVANCED;
}

static void enter_next_part(CaptureReader *reader) {
    reader->at.earlier_bytes += current_part(reader)->size;
    reader->at.part++;
    reader->at.offset = reader->at.block_end = 0;
    window_close(&reader->window);
}

static ReadResult step_between_blocks(CaptureReader *reader, GError **error) {
    ReaderPosition *at = &reader->at;
    uint64_t left = current_part(reader)->size - MIN(at->offset, current_part(reader)->size);
    ReadResult step = READ_AT_END;
    if (left)
        step = at->offset ? enter_block(reader, error) : pass_header(reader);
    if (step != READ_AT_END)
        return step;
    // Only the last thing that a writer wrote can be unfinished without being damaged.
    if (left && (!in_last_part(reader) || at->health.ended))
        return pass_damage(at, left);
    if (in_last_part(reader)) {
        window_close(&reader->window); // there may be more captures to read than descriptors
        return READ_AT_END;
    }
    enter_next_part(reader);
    return READ_ADVANCED;
}

// Whether the next of `records` gave an event.
static bool take_record(ReaderPosition *at, Span records, CaptureEvent *event) {
    RecordState state = capture_record_decode(&records, event);
    if (state == RECORD_MALFORMED) {
        pass_damage(at, at->block_end - at->offset);
        return false;
    }
    at->offset = at->block_end - records.len;
    event->number = at->next_event;
    at->next_event += state != RECORD_PADDING;
    if (state != RECORD_KNOWN)
        return false;
    at->time_us = event->time_us;
    at->health.ended = at->health.ended || event->type == CAPTURE_END;
    return true;
}

bool capture_reader_next(CaptureReader *reader, CaptureEvent *event, GError **error) {
    ReaderPosition *at = &reader->at;
    while (!at->loss_due) {
        if (at->offset >= at->block_end) {
            if (step_between_blocks(reader, error) != READ_ADVANCED)
                return false;
            continue;
        }
        size_t left = (size_t)(at->block_end - at->offset);
        Span records;
        if (!view(reader, left, &records, error))
            return false;
        if (take_record(at, span_slice(records, 0, MIN(left, records.len)), event))
            return true;
    }
    at->loss_due = false;
    *event =
        (CaptureEvent){.type = CAPTURE_LOSS, .number = at->next_event - 1, .time_us = at->time_us};
    return true;
}

CaptureReader *capture_reader_open(const char *path, GError **error) {
    GArray *parts = capture_parts_find(path, error);
    if (!parts)
        return NULL;
    CaptureReader *reader = g_new0(CaptureReader, 1);
    reader->path = g_strdup(path);
    reader->name = capture_name(path);
    reader->parts = parts;
    capture_reader_rewind(reader);
    return reader;
}

void capture_reader_rewind(CaptureReader *reader) {
    window_close(&reader->window);
    reader->at = (ReaderPosition){.next_event = 1};
}

CaptureReader *capture_reader_fork(const CaptureReader *reader) {
    CaptureReader *fork = g_new0(CaptureReader, 1);
    fork->path = g_strdup(reader->path);
    fork->name = g_strdup(reader->name);
    fork->parts = g_array_ref(reader->parts);
    fork->at = reader->at;
    return fork;
}

bool capture_reader_refresh(CaptureReader *reader, GError **error) {
    GArray *parts = capture_parts_again(reader->parts, error);
    if (!parts)
        return false;
    g_array_unref(reader->parts);
    reader->parts = parts;
    // A writer that met a full disk takes back its unfinished block.
    window_close(&reader->window);
    return true;
}

const char *capture_reader_name(const CaptureReader *reader) {
    return reader->name;
}

const char *capture_reader_path(const CaptureReader *reader) {
    return reader->path;
}

int64_t capture_reader_start_us(const CaptureReader *reader) {
    return part_at(reader, 0)->header.start_us;
}

bool capture_reader_replaces(const CaptureReader *reader) {
    return part_at(reader, 0)->header.flags & CAPTURE_FLAG_REPLACES;
}

uint64_t capture_reader_position(const CaptureReader *reader) {
    return reader->at.earlier_bytes + reader->at.offset;
}

uint64_t capture_reader_size(const CaptureReader *reader) {
    uint64_t size = 0;
    for (guint i = 0; i < reader->parts->len; i++)
        size += part_at(reader, i)->size;
    return size;
}

static uint32_t first_missing_part(const CaptureReader *reader) {
    guint index = 0;
    while (index < reader->parts->len && part_at(reader, index)->header.part == index + 1)
        index++;
    return index + 1;
}

CaptureHealth capture_reader_health(const CaptureReader *reader) {
    CaptureHealth health = reader->at.health;
    const CapturePart *last = part_at(reader, reader->parts->len - 1);
    health.growing = last->being_written && !health.ended;
    // Each part inherits the loss flag of the one before. An abandoned capture has it on its first.
    health.dropped = (part_at(reader, 0)->header.flags | last->header.flags) & CAPTURE_FLAG_LOSS;
    if (last->header.part != reader->parts->len || last->header.flags & CAPTURE_FLAG_CONTINUED)
        health.missing_part = first_missing_part(reader);
    if (health.damaged_places)
        health.first_damaged_path = part_at(reader, reader->at.first_damaged_part)->path;
    return health;
}

void capture_reader_free(CaptureReader *reader) {
    window_close(&reader->window);
    g_array_unref(reader->parts);
    g_free(reader->name);
    g_free(reader->path);
    g_free(reader);
}
