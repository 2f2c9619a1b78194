#include "wire/capture/writer.h"

enum {
    // Small blocks keep the cost of damage small, and are no slower to write.
    BLOCK_CAPACITY = 256 * 1024,
    TEXT_MAX = 16 * 1024
};

typedef struct {
    uint64_t number;
    uint64_t offsets[2];
} OpenConnection;

struct CaptureWriter {
    CaptureFile *file;
    CaptureBlock *block;
    GHashTable *connections; // number to OpenConnection
    uint64_t connection_count;
    int64_t latest_us;
    GError *failure;
    bool finished;
};

CaptureWriter *capture_writer_create(const CaptureOptions *options, GError **error) {
    g_assert(!options->rotate || options->rotate >= BLOCK_CAPACITY + CAPTURE_HEADER_SIZE);
    CaptureFile *file = capture_file_create(options, error);
    if (!file)
        return NULL;
    CaptureWriter *writer = capture_writer_discarding();
    writer->file = file;
    return writer;
}

CaptureWriter *capture_writer_discarding(void) {
    CaptureWriter *writer = g_new0(CaptureWriter, 1);
    writer->block = capture_block_new(BLOCK_CAPACITY);
    writer->connections = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    return writer;
}

const char *capture_writer_path(const CaptureWriter *writer) {
    return writer->file ? capture_file_path(writer->file) : NULL;
}

static void flush(CaptureWriter *writer) {
    if (writer->file && !writer->failure)
        capture_file_append(writer->file, writer->block, APPEND_UNPADDED, &writer->failure);
    capture_block_reset(writer->block, capture_block_next_event(writer->block));
}

static void add(CaptureWriter *writer, CaptureEvent *event) {
    event->time_us = CLAMP(event->time_us, 0, CAPTURE_NUMBER_MAX - 1);
    writer->latest_us = MAX(writer->latest_us, event->time_us);
    while (!capture_block_add(writer->block, event)) {
        g_assert(writer->block->event_count > 0);
        flush(writer);
    }
}

static OpenConnection *find_connection(const CaptureWriter *writer, uint64_t number) {
    OpenConnection *connection = g_hash_table_lookup(writer->connections, &number);
    g_assert(connection);
    return connection;
}

// Adds `event` at the current offset of a stream, and moves that on by `advance`.
static void add_to_stream(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                          CaptureEvent event, uint64_t advance) {
    uint64_t *offset = &find_connection(writer, connection)->offsets[direction];
    event.connection = connection;
    event.direction = direction;
    event.offset = *offset;
    add(writer, &event);
    *offset += advance;
}

// Text comes from imported files, and a record has to fit a block.
static Span shortened(Span text) {
    return span_slice(text, 0, MIN(text.len, TEXT_MAX));
}

uint64_t capture_write_open(CaptureWriter *writer, int64_t time_us,
                            const CaptureEndpoints *endpoints) {
    OpenConnection *connection = g_new0(OpenConnection, 1);
    connection->number = ++writer->connection_count;
    g_hash_table_insert(writer->connections, &connection->number, connection);
    add(writer,
        &(CaptureEvent){.type = CAPTURE_OPEN,
                        .connection = connection->number,
                        .time_us = time_us,
                        .endpoints = {.client = shortened(endpoints->client),
                                      .listen = shortened(endpoints->listen),
                                      .upstream = shortened(endpoints->upstream),
                                      .scheme = shortened(endpoints->scheme),
                                      .upstream_scheme = shortened(endpoints->upstream_scheme),
                                      .exact = endpoints->exact}});
    return connection->number;
}

void capture_write_data(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                        int64_t time_us, Span data) {
    while (data.len) {
        if (capture_block_data_room(writer->block) < MIN(data.len, BLOCK_CAPACITY / 2))
            flush(writer);
        Span piece = span_slice(data, 0, MIN(data.len, capture_block_data_room(writer->block)));
        CaptureEvent event = {.type = CAPTURE_DATA, .time_us = time_us, .data = piece};
        add_to_stream(writer, connection, direction, event, piece.len);
        data = span_from(data, piece.len);
    }
}

void capture_write_gap(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                       int64_t time_us, uint64_t missing) {
    CaptureEvent event = {.type = CAPTURE_GAP, .time_us = time_us, .missing = missing};
    add_to_stream(writer, connection, direction, event,
                  missing == CAPTURE_MISSING_UNKNOWN ? 0 : missing);
}

void capture_write_fin(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                       int64_t time_us) {
    CaptureEvent event = {.type = CAPTURE_FIN, .time_us = time_us};
    add_to_stream(writer, connection, direction, event, 0);
}

void capture_write_reset(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                         int64_t time_us) {
    CaptureEvent event = {.type = CAPTURE_RESET, .time_us = time_us};
    add_to_stream(writer, connection, direction, event, 0);
}

void capture_write_connect_failed(CaptureWriter *writer, uint64_t connection, int64_t time_us,
                                  const char *reason) {
    CaptureEvent event = {.type = CAPTURE_CONNECT_FAILED,
                          .time_us = time_us,
                          .data = shortened(span_of_string(reason))};
    add_to_stream(writer, connection, CAPTURE_FROM_SERVER, event, 0);
}

void capture_write_tls_failed(CaptureWriter *writer, uint64_t connection, int64_t time_us,
                              const char *reason) {
    CaptureEvent event = {
        .type = CAPTURE_TLS_FAILED, .time_us = time_us, .data = shortened(span_of_string(reason))};
    add_to_stream(writer, connection, CAPTURE_FROM_SERVER, event, 0);
}

void capture_write_note(CaptureWriter *writer, uint64_t connection, CaptureDirection direction,
                        int64_t time_us, const char *kind, const char *detail) {
    CaptureEvent event = {.type = CAPTURE_NOTE,
                          .time_us = time_us,
                          .kind = shortened(span_of_string(kind)),
                          .data = shortened(span_of_string(detail))};
    add_to_stream(writer, connection, direction, event, 0);
}

void capture_write_close(CaptureWriter *writer, uint64_t connection, int64_t time_us) {
    const uint64_t *offsets = find_connection(writer, connection)->offsets;
    add(writer, &(CaptureEvent){.type = CAPTURE_CLOSE,
                                .connection = connection,
                                .time_us = time_us,
                                .totals = {offsets[0], offsets[1]}});
    g_hash_table_remove(writer->connections, &connection);
}

void capture_writer_flush(CaptureWriter *writer) {
    if (writer->block->event_count)
        flush(writer);
}

bool capture_writer_failed(const CaptureWriter *writer) {
    return writer->failure != NULL;
}

bool capture_writer_finish(CaptureWriter *writer, GError **error) {
    add(writer, &(CaptureEvent){.type = CAPTURE_END, .time_us = writer->latest_us});
    flush(writer);
    if (writer->failure || (writer->file && !capture_file_sync(writer->file, &writer->failure))) {
        g_propagate_error(error, g_error_copy(writer->failure));
        return false;
    }
    writer->finished = true;
    return true;
}

void capture_writer_free(CaptureWriter *writer) {
    if (writer->file && !writer->finished)
        capture_file_remove(writer->file);
    g_clear_pointer(&writer->file, capture_file_free);
    g_hash_table_unref(writer->connections);
    g_clear_error(&writer->failure);
    capture_block_free(writer->block);
    g_free(writer);
}
