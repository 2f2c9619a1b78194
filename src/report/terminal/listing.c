#include "report/terminal/listing.h"

#include "core/base/terminal.h"
#include "decode/values/coding.h"
#include "model/endpoint/endpoint.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    COLUMN_INDEX,
    COLUMN_TIME,
    COLUMN_CAPTURE,
    COLUMN_CONN,
    COLUMN_STATUS,
    COLUMN_SIZE,
    COLUMN_ELAPSED,
    COLUMN_METHOD,
    COLUMN_TARGET,
    COLUMN_NOTES,
    COLUMN_COUNT
};

enum {
    BATCH = 20000,
    LONG_INDEX_DIGITS = 7,
    MAX_NOTED_KINDS = 8,
    MS_PER_DAY = 24 * 60 * 60 * 1000
};

void listing_init(Listing *listing) {
    *listing = (Listing){.table = {.columns = {[COLUMN_INDEX] = {.right = true},
                                               [COLUMN_CAPTURE] = {.hidden = true},
                                               [COLUMN_CONN] = {.right = true},
                                               [COLUMN_SIZE] = {.right = true},
                                               [COLUMN_ELAPSED] = {.right = true}},
                                   .column_count = COLUMN_COUNT,
                                   .colour = terminal_has_colour(STDOUT_FILENO)}};
}

static void add_headings(Table *table) {
    static const char *const headings[COLUMN_COUNT] = {
        "INDEX", "TIME (UTC)", "CAPTURE", "CONN", "STATUS", "SIZE", "TOOK", "METHOD", "TARGET", ""};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        table_add(table, TEXT_BOLD, span_of_string(headings[i]));
}

static void add_size(Table *table, uint64_t bytes) {
    static const char *const units[] = {"kB", "MB", "GB", "TB", "PB", "EB"};
    if (bytes < 1000) {
        table_printf(table, TEXT_PLAIN, "%" PRIu64 "B", bytes);
        return;
    }
    size_t unit = 0;
    uint64_t tenths = bytes / 100;
    for (; tenths >= 10000; tenths /= 1000)
        unit++;
    table_printf(table, TEXT_PLAIN, "%" PRIu64 ".%" PRIu64 "%s", tenths / 10, tenths % 10,
                 units[unit]);
}

static void add_answer(Table *table, const Transaction *transaction) {
    const Message *response = transaction->response;
    int status = response ? message_status(response) : NO_STATUS;
    if (status == NO_STATUS)
        table_add(table, style_of_status(status), SPAN("-"));
    else
        table_printf(table, style_of_status(status), "%s", status_name(status).text);
    int64_t size = response ? message_wire_size(response, transaction->exact) : -1;
    if (size >= 0)
        add_size(table, (uint64_t)size);
    else if (response && response->body_len)
        add_size(table, response->body_len);
    else
        table_add(table, TEXT_PLAIN, response ? SPAN("?") : SPAN("-"));
    int64_t elapsed = transaction->elapsed_us;
    if (elapsed < 0)
        table_add(table, TEXT_PLAIN, SPAN("-"));
    else if (elapsed < G_USEC_PER_SEC)
        table_printf(table, TEXT_PLAIN, "%" PRId64 ".%" PRId64 "ms", elapsed / 1000,
                     elapsed / 100 % 10);
    else
        table_printf(table, TEXT_PLAIN, "%" PRId64 ".%" PRId64 "s", elapsed / G_USEC_PER_SEC,
                     elapsed / (G_USEC_PER_SEC / 10) % 10);
}

static void add_request(Table *table, const Message *request) {
    g_autoptr(GString) target = g_string_new(NULL);
    if (request)
        message_append_target(target, request);
    table_add(table, TEXT_BOLD, request ? request->method : SPAN("-"));
    table_add(table, TEXT_PLAIN, request ? span_of_buffer(target) : SPAN("-"));
}

static void add_notes(Table *table, const Transaction *transaction) {
    g_autoptr(GString) notes = g_string_new(NULL);
    const Message *request = transaction->request;
    if (request && !span_equal(endpoint_method(request), request->method))
        span_append(g_string_append(notes, " as "), endpoint_method(request));
    if (transaction->message_count)
        g_string_append_printf(notes, " %zu message%s", transaction->message_count,
                               plural(transaction->message_count));
    for (size_t i = 0; i < MIN(transaction->anomaly_count, MAX_NOTED_KINDS); i++) {
        Span kind = transaction->anomalies[i].kind;
        if (!i || !span_equal(kind, transaction->anomalies[i - 1].kind))
            span_append(g_string_append(notes, " !"), kind);
    }
    table_add(table, transaction->anomaly_count ? TEXT_RED : TEXT_FAINT,
              span_trim(span_of_buffer(notes)));
}

void listing_add(Listing *listing, GString *out, const Transaction *transaction, uint64_t index) {
    Table *table = &listing->table;
    if (table_row_count(table) == BATCH) {
        listing_leave_room(listing, LONG_INDEX_DIGITS);
        listing_flush(listing, out);
    }
    if (!listing->capture) {
        listing->capture = span_dup(transaction->capture);
        if (isatty(STDOUT_FILENO))
            add_headings(table);
    }
    table->columns[COLUMN_CAPTURE].hidden &= span_equal(*listing->capture, transaction->capture);
    int ms = (int)(MAX(transaction->time_us, 0) / 1000 % MS_PER_DAY);
    table_printf(table, TEXT_PLAIN, "%" PRIu64, index);
    table_printf(table, TEXT_FAINT, "%02d:%02d:%02d.%03d", ms / 3600000, ms / 60000 % 60,
                 ms / 1000 % 60, ms % 1000);
    table_add(table, TEXT_FAINT, transaction->capture);
    table_printf(table, TEXT_FAINT, "c%" PRIu64, transaction->conn);
    add_answer(table, transaction);
    add_request(table, transaction->request);
    add_notes(table, transaction);
}

void listing_leave_room(Listing *listing, size_t index_digits) {
    const size_t widths[COLUMN_COUNT] = {
        [COLUMN_INDEX] = index_digits,        [COLUMN_CONN] = index_digits,
        [COLUMN_STATUS] = strlen("200"),      [COLUMN_SIZE] = strlen("999.9kB"),
        [COLUMN_ELAPSED] = strlen("999.9ms"), [COLUMN_METHOD] = strlen("OPTIONS")};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        listing->table.columns[i].width = MAX(listing->table.columns[i].width, widths[i]);
}

void listing_flush(Listing *listing, GString *out) {
    table_flush(&listing->table, out, "");
}

void listing_clear(Listing *listing) {
    table_clear(&listing->table);
    g_free(listing->capture);
}
