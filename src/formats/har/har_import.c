#include "formats/har/har_import.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "decode/websocket/frame.h"
#include "formats/har/har_entry.h"
#include "formats/har/har_frames.h"
#include "formats/har/har_scan.h"

enum {
    FAULTS_SHOWN = 10
};

typedef struct HarExchange {
    Span text;
    size_t number;       // in the file, from 1
    int64_t times_us[2]; // by direction
    bool answered;
    bool is_switched;             // to another protocol
    Span connection_key;          // absent if the file does not say which connection it took
    struct HarExchange *previous; // on its connection
    bool has_next;
    uint64_t connection;
    StreamMessage *frames;
    size_t frame_count;
    bool lost_frames;
} HarExchange;

typedef struct {
    HarExchange *exchange;
    CaptureDirection sender;
    int64_t time_us;
    const StreamMessage *frame; // NULL for the request or the response
} HarEvent;

typedef struct {
    Importer *importer;
    Span text;
    Arena arena;
    GArray *exchanges;
    int64_t start_us;
    size_t faults;
    size_t not_http;
    size_t untimed;
    size_t unmeasured;
    size_t unanswered;
    size_t bodies_left_out;
} HarImport;

static void report_fault(HarImport *import, size_t offset, size_t entry, const char *what) {
    if (import->faults++ >= FAULTS_SHOWN)
        return;
    size_t line = 1;
    for (size_t at = 0; at < offset; at++)
        line += import->text.ptr[at] == '\n';
    g_autofree char *subject = entry ? g_strdup_printf("entry %zu ", entry) : g_strdup("");
    terminal_warn("%s, line %zu, byte %zu: %s%s", import->importer->label, line, offset, subject,
                  what);
}

static size_t offset_of(const HarImport *import, Span part) {
    return (size_t)(part.ptr - import->text.ptr);
}

static Span connection_key(Arena *arena, const HarEntry *entry) {
    g_autoptr(GString) key = g_string_new(NULL);
    url_append_address(key, &entry->url);
    // Firefox writes the server's port here, and Chrome 0 for none.
    Span port = span_of_string(strrchr(key->str, ':') + 1);
    Span name = entry->connection;
    if (!name.len || span_equal(name, port) || span_equal(name, SPAN("0")))
        return SPAN_ABSENT;
    span_append(g_string_append_c(key, ' '), entry->url.scheme);
    span_append(g_string_append_c(key, ' '), name);
    return arena_copy(arena, span_of_buffer(key));
}

static void list_frames(HarImport *import, HarExchange *exchange, HarEntry *entry) {
    for (const JsonNode *item = entry->frames; item; item = item->next) {
        StreamMessage frame;
        if (!har_read_frame(&entry->arena, item, &frame)) {
            exchange->lost_frames = true;
            continue;
        }
        frame.body = arena_copy(&import->arena, frame.body);
        exchange->frames =
            arena_grow(&import->arena, exchange->frames, exchange->frame_count, sizeof frame);
        exchange->frames[exchange->frame_count++] = frame;
    }
    if (exchange->lost_frames)
        report_fault(import, offset_of(import, exchange->text), exchange->number,
                     "has a malformed or withheld WebSocket message, which was left out");
    // Chrome's `time` runs to the socket's end.
    if (exchange->frame_count && exchange->frames[0].t_us >= 0)
        exchange->times_us[CAPTURE_FROM_SERVER] = CLAMP(exchange->frames[0].t_us, entry->start_us,
                                                        exchange->times_us[CAPTURE_FROM_SERVER]);
}

static void list_entry(HarImport *import, Span text, size_t number) {
    g_auto(HarEntry) entry;
    size_t fault;
    HarEntryState state = har_entry_parse(&entry, text, &fault);
    if (state == HAR_ENTRY_NOT_HTTP) {
        import->not_http++;
    } else if (state != HAR_ENTRY_SOUND) {
        report_fault(import, offset_of(import, text) + fault, number,
                     state == HAR_ENTRY_NOT_JSON
                         ? "is not valid JSON, and was skipped"
                         : "lacks a request with a valid method and URL, and was skipped");
    } else {
        import->untimed += !entry.timed;
        import->unmeasured += entry.response && !entry.measured;
        import->unanswered += !entry.response;
        HarExchange exchange = {
            .text = text,
            .number = number,
            .times_us = {entry.timed ? entry.start_us : -1, entry.start_us + entry.elapsed_us},
            .answered = entry.response != NULL,
            .is_switched = entry.status == 101,
            .connection_key = connection_key(&import->arena, &entry)};
        list_frames(import, &exchange, &entry);
        g_array_append_val(import->exchanges, exchange);
    }
}

static bool list_entries(HarImport *import, GError **error) {
    HarScan scan;
    HarScanStart start = har_scan_begin(&scan, import->text);
    if (start == HAR_SCAN_FOREIGN)
        return importer_refuse(import->importer, error);
    if (import->importer->options->filter)
        return fail_with(error, "--filter chooses packets, and %s is a HAR file; leave it out",
                         import->importer->label);
    if (start == HAR_SCAN_BROKEN) {
        report_fault(import, scan.cursor.at, 0, "the file is cut or malformed before its entries");
        return true;
    }
    for (Span text; har_scan_next(&scan, &text);) {
        list_entry(import, text, scan.count);
        terminal_progress("reading the entries", offset_of(import, text), import->text.len);
    }
    if (scan.fault != SPAN_NOT_FOUND) {
        g_autofree char *what = g_strdup_printf(
            "the file is cut or malformed after %zu entr%s, and was read up to there", scan.count,
            scan.count == 1 ? "y" : "ies");
        report_fault(import, scan.fault, 0, what);
    }
    return true;
}

static HarExchange *exchange_at(const HarImport *import, size_t index) {
    return &g_array_index(import->exchanges, HarExchange, index);
}

// An entry without a time keeps its place in the file, beside its neighbour.
static void fill_in_times(HarImport *import) {
    size_t first = 0;
    while (first < import->exchanges->len && exchange_at(import, first)->times_us[0] < 0)
        first++;
    int64_t known_us = first < import->exchanges->len ? exchange_at(import, first)->times_us[0] : 0;
    for (size_t i = 0; i < import->exchanges->len; i++) {
        int64_t *times_us = exchange_at(import, i)->times_us;
        if (times_us[0] < 0)
            times_us[0] = times_us[1] = known_us;
        known_us = times_us[0];
    }
}

static int compare_starts(const void *a, const void *b) {
    int64_t first = ((const HarExchange *)a)->times_us[CAPTURE_FROM_CLIENT];
    int64_t second = ((const HarExchange *)b)->times_us[CAPTURE_FROM_CLIENT];
    return (first > second) - (first < second);
}

static int compare_events(const void *a, const void *b) {
    int64_t first = ((const HarEvent *)a)->time_us;
    int64_t second = ((const HarEvent *)b)->time_us;
    return (first > second) - (first < second);
}

// Exchanges that overlap, as HTTP/2's do, cannot share a connection in a capture.
static void share_connections(HarImport *import) {
    g_autoptr(GHashTable) latest = span_table_new(NULL, NULL);
    for (size_t i = 0; i < import->exchanges->len; i++) {
        HarExchange *exchange = exchange_at(import, i);
        if (!exchange->connection_key.ptr)
            continue;
        HarExchange *before = g_hash_table_lookup(latest, &exchange->connection_key);
        if (before && before->answered && !before->is_switched &&
            before->times_us[CAPTURE_FROM_SERVER] <= exchange->times_us[CAPTURE_FROM_CLIENT]) {
            exchange->previous = before;
            before->has_next = true;
        }
        g_hash_table_insert(latest, &exchange->connection_key, exchange);
    }
}

// g_array_sort is stable, so where times tie, an earlier exchange ends before the next begins.
static GArray *order_events(HarImport *import) {
    fill_in_times(import);
    g_array_sort(import->exchanges, compare_starts);
    share_connections(import);
    GArray *events = g_array_new(FALSE, FALSE, sizeof(HarEvent));
    for (size_t i = 0; i < import->exchanges->len; i++) {
        HarExchange *exchange = exchange_at(import, i);
        HarEvent event = {exchange, CAPTURE_FROM_CLIENT, exchange->times_us[0], NULL};
        g_array_append_val(events, event);
        event = (HarEvent){exchange, CAPTURE_FROM_SERVER, exchange->times_us[1], NULL};
        g_array_append_vals(events, &event, exchange->answered);
        // Messages keep the file's order, whatever their times say.
        for (size_t k = 0; k < exchange->frame_count; k++) {
            event.frame = &exchange->frames[k];
            event.sender =
                event.frame->from == SENDER_CLIENT ? CAPTURE_FROM_CLIENT : CAPTURE_FROM_SERVER;
            event.time_us = MAX(event.time_us, event.frame->t_us);
            g_array_append_val(events, event);
        }
    }
    g_array_sort(events, compare_events);
    return events;
}

static uint64_t open_connection(CaptureWriter *writer, const Url *url, int64_t time_us) {
    g_autoptr(GString) address = g_string_new(NULL);
    url_append_address(address, url);
    return capture_write_open(writer, time_us,
                              &(CaptureEndpoints){.listen = span_of_buffer(address),
                                                  .upstream = span_of_buffer(address),
                                                  .scheme = url->scheme});
}

static void write_event(HarImport *import, HarExchange *exchange, CaptureDirection sender) {
    CaptureWriter *writer = import->importer->writer;
    int64_t time_us = exchange->times_us[sender] - import->start_us;
    g_auto(HarEntry) entry;
    size_t fault;
    if (har_entry_parse(&entry, exchange->text, &fault) != HAR_ENTRY_SOUND)
        g_assert_not_reached();
    if (sender == CAPTURE_FROM_CLIENT)
        exchange->connection = exchange->previous ? exchange->previous->connection
                                                  : open_connection(writer, &entry.url, time_us);
    uint64_t connection = exchange->connection;
    HarMessage message = har_entry_message(&entry, sender);
    capture_write_data(writer, connection, sender, time_us, message.head);
    capture_write_data(writer, connection, sender, time_us, message.body);
    import->bodies_left_out += !message.body.ptr;
    if (message.damaged) {
        report_fault(import, offset_of(import, exchange->text), exchange->number,
                     "has a malformed header or base64 body, which was left out");
        capture_write_note(writer, connection, sender, time_us, ANOMALY_IMPORTED,
                           "a header or body that is malformed in the imported file was left out");
    }
    if (message.doubt)
        capture_write_note(writer, connection, sender, time_us, ANOMALY_IMPORTED, message.doubt);
    if (sender == CAPTURE_FROM_SERVER && entry.has_unreadable_time && !entry.measured)
        capture_write_note(
            writer, connection, sender, time_us, ANOMALY_IMPORTED,
            "the imported file's `time` is not a number, so the duration is not known");
    bool is_last = sender == CAPTURE_FROM_SERVER || !exchange->answered;
    if (is_last && entry.failure.len)
        capture_write_note(writer, connection, sender, time_us, ANOMALY_IMPORTED,
                           arena_copy(&entry.arena, entry.failure).ptr);
    if (is_last && exchange->lost_frames)
        capture_write_note(
            writer, connection, sender, time_us, ANOMALY_IMPORTED,
            "a message that is malformed or withheld in the imported file was left out");
    if (is_last && !exchange->has_next && !exchange->frame_count)
        capture_write_close(writer, connection, time_us);
}

static void write_frame_event(HarImport *import, HarEvent event) {
    const HarExchange *exchange = event.exchange;
    CaptureWriter *writer = import->importer->writer;
    int64_t time_us = event.time_us - import->start_us;
    g_autoptr(GString) bytes = g_string_new(NULL);
    frame_append(bytes, event.frame, 0);
    capture_write_data(writer, exchange->connection, event.sender, time_us, span_of_buffer(bytes));
    if (event.frame == &exchange->frames[exchange->frame_count - 1])
        capture_write_close(writer, exchange->connection, time_us);
}

static void report_count(size_t count, const char *noun, const char *nouns, const char *what) {
    if (count)
        terminal_say("%zu %s %s", count, count == 1 ? noun : nouns, what);
}

static void report(const HarImport *import) {
    size_t count = import->exchanges->len;
    terminal_say("Read %zu HAR entr%s", count, count == 1 ? "y" : "ies");
    report_count(import->not_http, "entry was", "entries were",
                 "skipped: not an http or https URL (data: or blob:, for example)");

    report_count(import->unanswered, "request has", "requests have", "no response (status 0)");
    report_count(import->bodies_left_out, "body is", "bodies are",
                 "not in the file; see the missing-body anomalies");
    report_count(import->untimed, "entry has", "entries have",
                 "no ISO 8601 startedDateTime; the time of a neighbour stands in");
    report_count(import->unmeasured, "response has", "responses have",
                 "no duration in `time` or `timings`; elapsed_ms is 0 there");
    if (import->faults > FAULTS_SHOWN)
        terminal_warn("%zu more faults are not shown", import->faults - FAULTS_SHOWN);
    if (!count)
        terminal_warn("%s gave no request, so the capture is empty", import->importer->label);
}

static bool write_capture(HarImport *import, GError **error) {
    g_autoptr(GArray) events = order_events(import);
    import->start_us = events->len ? exchange_at(import, 0)->times_us[CAPTURE_FROM_CLIENT] : 0;
    if (!importer_begin(import->importer, import->start_us, error))
        return false;
    for (guint i = 0; i < events->len; i++) {
        if (capture_writer_failed(import->importer->writer))
            return true;
        HarEvent event = g_array_index(events, HarEvent, i);
        if (event.frame)
            write_frame_event(import, event);
        else
            write_event(import, event.exchange, event.sender);
        terminal_progress("importing", i, events->len);
    }
    report(import);
    import->importer->lost = import->faults > 0;
    return true;
}

bool import_har(Importer *importer, GError **error) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(importer->fd, FALSE, error);
    if (!file) {
        g_prefix_error(error, "cannot read %s: ", importer->label);
        return false;
    }
    g_autoptr(GArray) exchanges = g_array_new(FALSE, FALSE, sizeof(HarExchange));
    HarImport import = {.importer = importer,
                        .text = {g_mapped_file_get_contents(file), g_mapped_file_get_length(file)},
                        .exchanges = exchanges};
    bool done = list_entries(&import, error) && write_capture(&import, error);
    arena_clear(&import.arena);
    return done;
}
