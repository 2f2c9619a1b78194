#include "wire/capture/format.h"

#include "core/base/checksum.h"

#define MAGIC SPAN("\x89OFCAP\r\n")

// Where each field begins.
enum {
    HEADER_VERSION = 8,
    HEADER_FLAGS = 12,
    HEADER_ID = 16,
    HEADER_START = 24,
    HEADER_PART = 32,
    HEADER_CHECKSUM = 56,

    BLOCK_LENGTH = 4,
    BLOCK_FIRST_EVENT = 8,
    BLOCK_RECORDS_CHECKSUM = 16,
    BLOCK_CHECKSUM = 24,

    RECORD_LENGTH = 4,
    RECORD_CONNECTION = 8,
    RECORD_TIME = 16,
    RECORD_OFFSET = 24
};

enum {
    PADDING_TYPE = 0,
    OPEN_EXACT = 1,
    FIN_TLS_CUT = 1
};

static void put32(char *at, uint32_t number) {
    number = GUINT32_TO_LE(number);
    memcpy(at, &number, sizeof number);
}

static void put64(char *at, uint64_t number) {
    number = GUINT64_TO_LE(number);
    memcpy(at, &number, sizeof number);
}

static uint32_t get32(const char *at) {
    uint32_t number;
    memcpy(&number, at, sizeof number);
    return GUINT32_FROM_LE(number);
}

static uint64_t get64(const char *at) {
    uint64_t number;
    memcpy(&number, at, sizeof number);
    return GUINT64_FROM_LE(number);
}

static bool in_range(uint64_t number) {
    return number < (uint64_t)CAPTURE_NUMBER_MAX;
}

void capture_header_encode(const CaptureHeader *header, char bytes[CAPTURE_HEADER_SIZE]) {
    memset(bytes, 0, CAPTURE_HEADER_COPY_SIZE);
    memcpy(bytes, MAGIC.ptr, MAGIC.len);
    put32(bytes + HEADER_VERSION, header->version);
    put32(bytes + HEADER_FLAGS, header->flags);
    put64(bytes + HEADER_ID, header->id);
    put64(bytes + HEADER_START, (uint64_t)header->start_us);
    put32(bytes + HEADER_PART, header->part);
    put64(bytes + HEADER_CHECKSUM, checksum_of(bytes, HEADER_CHECKSUM, 0));
    memcpy(bytes + CAPTURE_HEADER_COPY_SIZE, bytes, CAPTURE_HEADER_COPY_SIZE);
}

static bool decode_copy(Span copy, CaptureHeader *header) {
    if (copy.len < CAPTURE_HEADER_COPY_SIZE || !span_starts_with(copy, MAGIC) ||
        get64(copy.ptr + HEADER_CHECKSUM) != checksum_of(copy.ptr, HEADER_CHECKSUM, 0) ||
        get32(copy.ptr + HEADER_VERSION) != CAPTURE_VERSION ||
        !in_range(get64(copy.ptr + HEADER_START)))
        return false;
    *header = (CaptureHeader){.version = CAPTURE_VERSION,
                              .flags = get32(copy.ptr + HEADER_FLAGS),
                              .id = get64(copy.ptr + HEADER_ID),
                              .start_us = (int64_t)get64(copy.ptr + HEADER_START),
                              .part = get32(copy.ptr + HEADER_PART)};
    return true;
}

HeaderState capture_header_decode(Span bytes, CaptureHeader *header) {
    *header = (CaptureHeader){.part = 1};
    bool second = decode_copy(span_from(bytes, MIN(bytes.len, CAPTURE_HEADER_COPY_SIZE)), header);
    if (decode_copy(bytes, header))
        return second || bytes.len < CAPTURE_HEADER_SIZE ? HEADER_SOUND : HEADER_MENDED;
    if (!span_starts_with(bytes, MAGIC))
        return second ? HEADER_MENDED : HEADER_FOREIGN;
    uint32_t version = bytes.len >= HEADER_FLAGS ? get32(bytes.ptr + HEADER_VERSION) : 0;
    // A later version promises only the magic and its number, so the number is believed unless
    // the second copy shows it to be one flipped bit.
    bool flipped = second && __builtin_popcount(version ^ CAPTURE_VERSION) == 1;
    if (version > CAPTURE_VERSION && !flipped) {
        header->version = version;
        return HEADER_NEWER;
    }
    if (second)
        return HEADER_MENDED;
    return bytes.len < CAPTURE_HEADER_COPY_SIZE ? HEADER_CUT : HEADER_BOTH_DAMAGED;
}

void capture_block_seal(char *block, size_t size, uint64_t first_event, uint64_t id) {
    size_t length = size - CAPTURE_BLOCK_HEAD_SIZE;
    memcpy(block, CAPTURE_SYNC.ptr, CAPTURE_SYNC.len);
    put32(block + BLOCK_LENGTH, (uint32_t)length);
    put64(block + BLOCK_FIRST_EVENT, first_event);
    put64(block + BLOCK_RECORDS_CHECKSUM, checksum_of(block + CAPTURE_BLOCK_HEAD_SIZE, length, id));
    put64(block + BLOCK_CHECKSUM, checksum_of(block, BLOCK_CHECKSUM, id));
}

bool capture_block_decode(const char *bytes, uint64_t id, BlockHead *head) {
    *head = (BlockHead){.length = get32(bytes + BLOCK_LENGTH),
                        .first_event = get64(bytes + BLOCK_FIRST_EVENT),
                        .records_checksum = get64(bytes + BLOCK_RECORDS_CHECKSUM)};
    return get64(bytes + BLOCK_CHECKSUM) == checksum_of(bytes, BLOCK_CHECKSUM, id) &&
           head->length <= CAPTURE_BLOCK_MAX - CAPTURE_BLOCK_HEAD_SIZE &&
           in_range(head->first_event);
}

bool capture_block_matches(const BlockHead *head, const char *records, uint64_t id) {
    return head->records_checksum == checksum_of(records, head->length, id);
}

static size_t text_size(Span text) {
    return sizeof(uint32_t) + text.len;
}

static char *put_bytes(char *at, Span bytes) {
    if (bytes.len && bytes.ptr != at)
        memcpy(at, bytes.ptr, bytes.len);
    return at + bytes.len;
}

static char *put_text(char *at, Span text) {
    put32(at, (uint32_t)text.len);
    return put_bytes(at + sizeof(uint32_t), text);
}

static size_t body_size(const CaptureEvent *event) {
    const CaptureEndpoints *ends = &event->endpoints;
    switch (event->type) {
    case CAPTURE_OPEN:
        return 1 + text_size(ends->client) + text_size(ends->listen) + text_size(ends->upstream) +
               text_size(ends->scheme) +
               (ends->upstream_scheme.len ? text_size(ends->upstream_scheme) : 0);
    case CAPTURE_FIN:
        return event->is_tls_cut ? 1 : 0;
    case CAPTURE_GAP:
        return sizeof event->missing;
    case CAPTURE_CLOSE:
        return sizeof event->totals;
    case CAPTURE_NOTE:
        return text_size(event->kind) + text_size(event->data);
    default:
        return event->data.len;
    }
}

size_t capture_record_size(const CaptureEvent *event) {
    return CAPTURE_RECORD_HEAD_SIZE + body_size(event);
}

static void encode_body(const CaptureEvent *event, char *body) {
    switch (event->type) {
    case CAPTURE_OPEN:
        *body++ = event->endpoints.exact ? OPEN_EXACT : 0;
        body = put_text(body, event->endpoints.client);
        body = put_text(body, event->endpoints.listen);
        body = put_text(body, event->endpoints.upstream);
        body = put_text(body, event->endpoints.scheme);
        if (event->endpoints.upstream_scheme.len)
            put_text(body, event->endpoints.upstream_scheme);
        break;
    case CAPTURE_FIN:
        if (event->is_tls_cut)
            *body = FIN_TLS_CUT;
        break;
    case CAPTURE_GAP:
        put64(body, event->missing);
        break;
    case CAPTURE_CLOSE:
        put64(body, event->totals[CAPTURE_FROM_CLIENT]);
        put64(body + sizeof(uint64_t), event->totals[CAPTURE_FROM_SERVER]);
        break;
    case CAPTURE_NOTE:
        put_text(put_text(body, event->kind), event->data);
        break;
    default:
        put_bytes(body, event->data);
    }
}

void capture_record_encode(const CaptureEvent *event, char *record) {
    put32(record, (uint32_t)event->type | (uint32_t)event->direction << CHAR_BIT);
    put32(record + RECORD_LENGTH, (uint32_t)body_size(event));
    put64(record + RECORD_CONNECTION, event->connection);
    put64(record + RECORD_TIME, (uint64_t)event->time_us);
    put64(record + RECORD_OFFSET, event->offset);
    encode_body(event, record + CAPTURE_RECORD_HEAD_SIZE);
}

void capture_record_pad(char *record, size_t size) {
    memset(record, 0, size);
    put32(record + RECORD_LENGTH, (uint32_t)(size - CAPTURE_RECORD_HEAD_SIZE));
}

static bool take_text(Span *body, Span *text) {
    if (body->len < sizeof(uint32_t) || get32(body->ptr) > body->len - sizeof(uint32_t))
        return false;
    *text = (Span){body->ptr + sizeof(uint32_t), get32(body->ptr)};
    *body = span_from(*body, text_size(*text));
    return true;
}

static bool take_address(Span *body, Span *address) {
    if (!take_text(body, address))
        return false;
    if (!address->len)
        *address = SPAN_ABSENT;
    return true;
}

static bool take_number(Span *body, uint64_t *number) {
    if (body->len < sizeof *number)
        return false;
    *number = get64(body->ptr);
    *body = span_from(*body, sizeof *number);
    return true;
}

static bool decode_endpoints(Span body, CaptureEndpoints *ends) {
    ends->exact = span_at(body, 0) & OPEN_EXACT;
    body = span_from(body, MIN(body.len, 1));
    bool is_whole = take_address(&body, &ends->client) && take_address(&body, &ends->listen) &&
                    take_address(&body, &ends->upstream) && take_address(&body, &ends->scheme);
    (void)take_address(&body, &ends->upstream_scheme);
    return is_whole;
}

// What follows the known fields of a body is left for later releases.
static bool decode_body(Span body, CaptureEvent *event) {
    switch (event->type) {
    case CAPTURE_OPEN:
        return decode_endpoints(body, &event->endpoints);
    case CAPTURE_FIN:
        event->is_tls_cut = span_at(body, 0) & FIN_TLS_CUT;
        return true;
    case CAPTURE_GAP:
        return take_number(&body, &event->missing) &&
               (in_range(event->missing) || event->missing == CAPTURE_MISSING_UNKNOWN);
    case CAPTURE_CLOSE:
        return take_number(&body, &event->totals[0]) && in_range(event->totals[0]) &&
               take_number(&body, &event->totals[1]) && in_range(event->totals[1]);
    case CAPTURE_NOTE:
        return take_text(&body, &event->kind) && take_text(&body, &event->data);
    default:
        event->data = body;
        return true;
    }
}

RecordState capture_record_decode(Span *records, CaptureEvent *event) {
    const char *head = records->ptr;
    if (records->len < CAPTURE_RECORD_HEAD_SIZE ||
        get32(head + RECORD_LENGTH) > records->len - CAPTURE_RECORD_HEAD_SIZE)
        return RECORD_MALFORMED;
    Span body = {head + CAPTURE_RECORD_HEAD_SIZE, get32(head + RECORD_LENGTH)};
    *records = span_from(*records, CAPTURE_RECORD_HEAD_SIZE + body.len);

    uint8_t type = (uint8_t)head[0];
    uint8_t direction = (uint8_t)head[1];
    if (type == PADDING_TYPE)
        return RECORD_PADDING;
    if (type > CAPTURE_TLS_FAILED)
        return RECORD_UNKNOWN;
    *event = (CaptureEvent){.type = type,
                            .direction = direction,
                            .connection = get64(head + RECORD_CONNECTION),
                            .time_us = (int64_t)get64(head + RECORD_TIME),
                            .offset = get64(head + RECORD_OFFSET)};
    bool valid = direction <= CAPTURE_FROM_SERVER && in_range(event->connection) &&
                 (event->connection == 0) == (type == CAPTURE_END) &&
                 in_range((uint64_t)event->time_us) && in_range(event->offset) &&
                 decode_body(body, event);
    return valid ? RECORD_KNOWN : RECORD_MALFORMED;
}
