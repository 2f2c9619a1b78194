#include "formats/har/har_export.h"

#include "core/json/writer.h"
#include "decode/grpc/frames.h"
#include "decode/values/coding.h"
#include "decode/values/escape.h"
#include "formats/common/url.h"
#include "formats/har/har_entry.h"
#include "formats/har/har_frames.h"

#include <inttypes.h>

enum {
    NOT_KNOWN = -1
};

// One for each capture. Firefox and Safari import no file without them.
typedef struct {
    Span name;
    int64_t start_us;
} HarPage;

// HAR has no null.
static void write_readable(JsonWriter *json, const char *key, Span bytes) {
    write_text(json, key, bytes.ptr ? bytes : SPAN(""));
}

static void write_headers(JsonWriter *json, const char *key, const Headers *headers) {
    write_open(json, key, '[');
    for (size_t i = 0; i < headers->count; i++) {
        write_open(json, NULL, '{');
        write_latin1(json, "name", headers->items[i].name);
        write_latin1(json, "value", headers->items[i].value);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_assignments(JsonWriter *json, Span text, char separator, Escaping escaping) {
    g_auto(Arena) arena = {0};
    for (Span pair; text.len && span_split(&text, separator, &pair);) {
        pair = span_trim(pair);
        if (!pair.len)
            continue;
        size_t equals = span_until(pair, 0, "=");
        Span value = span_from(pair, MIN(equals + 1, pair.len));
        write_open(json, NULL, '{');
        write_readable(json, "name", unescape(&arena, escaping, span_slice(pair, 0, equals)));
        write_readable(json, "value", unescape(&arena, escaping, value));
        write_close(json, '}');
    }
}

static void write_cookies(JsonWriter *json, const Headers *headers) {
    write_open(json, "cookies", '[');
    for (size_t i = 0; i < headers->count; i++) {
        Header header = headers->items[i];
        if (span_equal_nocase(header.name, SPAN("Set-Cookie")))
            header.value.len = span_until(header.value, 0, ";");
        else if (!span_equal_nocase(header.name, SPAN("Cookie")))
            continue;
        write_assignments(json, header.value, ';', ESCAPING_NONE);
    }
    write_close(json, ']');
}

// NOT_KNOWN where a body was there, but not even its size is known.
static int64_t body_size(const Message *message) {
    return message->body.ptr || message->body_len ? (int64_t)MIN(message->body_len, INT64_MAX)
                                                  : NOT_KNOWN;
}

// The members that requests and responses have in common.
static void write_shared_members(JsonWriter *json, const Message *message, bool exact) {
    write_latin1(json, "httpVersion", message->version);
    write_cookies(json, &message->headers);
    write_headers(json, "headers", &message->headers);
    write_integer(json, "headersSize", NOT_KNOWN);
    write_integer(json, "bodySize",
                  message->body.ptr || message->body_len || !exact
                      ? message_wire_size(message, exact)
                      : NOT_KNOWN);
    if (message->trailers.count)
        write_headers(json, "_trailers", &message->trailers);
}

// The members of a request's postData, or of a response's content but for its size.
static void write_body_members(JsonWriter *json, const Message *message, const char *encoding_key) {
    write_latin1(json, "mimeType", headers_find(&message->headers, SPAN("Content-Type")));
    Span body = message->body;
    if (!body.ptr) {
        write_string(json, "comment", "The body is withheld or not known.");
        return;
    }
    bool binary = !span_is_utf8(body);
    g_autofree char *base64 = binary ? g_base64_encode((const guchar *)body.ptr, body.len) : NULL;
    write_text(json, "text", binary ? span_of_string(base64) : body);
    if (binary)
        write_string(json, encoding_key, "base64");
    int64_t length = har_declared_length(&message->headers);
    if (message_is_compressed(message) || !message->complete ||
        (length >= 0 && length != (int64_t)body.len))
        write_bool(json, "_asIs", true);
}

static void write_url(JsonWriter *json, const Transaction *transaction) {
    const Message *request = transaction->request;
    g_autoptr(GString) target_buffer = g_string_new(NULL);
    message_append_target(target_buffer, request);
    Span target = span_of_buffer(target_buffer);
    g_autoptr(GString) url = g_string_new(NULL);
    Url absolute;
    if (!url_parse(target, &absolute))
        url_append_origin(url, transaction, headers_find(&request->headers, SPAN("Host")));
    // http becomes ws, and https wss.
    if (url->len && transaction_is_websocket(transaction))
        g_string_prepend(g_string_erase(url, 0, strlen("http")), "ws");
    size_t origin_len = url->len;
    bool is_path = span_at(target, 0) == '/';
    if (is_path || !origin_len)
        url_append_target(url, target);
    write_string(json, "url", url->str);
    if (!is_path || url->len - origin_len != target.len)
        write_latin1(json, "_target", target);
}

static void write_request(JsonWriter *json, const Transaction *transaction) {
    const Message *request = transaction->request;
    write_open(json, "request", '{');
    write_latin1(json, "method", request->method);
    write_url(json, transaction);
    write_shared_members(json, request, transaction->exact);
    write_open(json, "queryString", '[');
    write_assignments(json, request->query, '&', ESCAPING_FORM);
    write_close(json, ']');
    if (request->body.len || request->body_len || !request->body.ptr || !request->complete) {
        write_open(json, "postData", '{');
        write_body_members(json, request, "_encoding");
        // The format requires it, and Chrome shows "undefined" without it.
        if (!request->body.ptr)
            write_string(json, "text", "");
        write_close(json, '}');
    }
    write_close(json, '}');
}

// HAR has no way to say "none" but status 0.
static void write_response(JsonWriter *json, const Message *response, bool exact) {
    static const Message none = {.status = NO_STATUS, .body = {"", 0}, .complete = true};
    if (!response)
        response = &none;
    write_open(json, "response", '{');
    write_integer(json, "status", MAX(response->status, 0));
    write_latin1(json, "statusText", response->reason);
    write_shared_members(json, response, exact);
    write_open(json, "content", '{');
    write_body_members(json, response, "encoding");
    write_integer(json, "size",
                  response->body.ptr ? (int64_t)response->body.len : body_size(response));
    write_close(json, '}');
    write_latin1(json, "redirectURL", headers_find(&response->headers, SPAN("Location")));
    write_close(json, '}');
}

static void write_start_time(JsonWriter *json, int64_t time_us) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(MAX(time_us, 0) / G_USEC_PER_SEC);
    g_autofree char *seconds = time ? g_date_time_format(time, "%Y-%m-%dT%H:%M:%S") : NULL;
    g_autofree char *text =
        g_strdup_printf("%s.%06" PRId64 "Z", seconds ? seconds : "9999-12-31T23:59:59",
                        MAX(time_us, 0) % G_USEC_PER_SEC);
    write_string(json, "startedDateTime", text);
}

// With one to three decimals, as in 2.0 and 0.125.
static void write_milliseconds(JsonWriter *json, const char *key, int64_t microseconds) {
    g_autofree char *text =
        g_strdup_printf("%" PRId64 ".%03" PRId64, microseconds / 1000, microseconds % 1000);
    Span number = span_of_string(text);
    while (span_ends_with(number, SPAN("0")) && !span_ends_with(number, SPAN(".0")))
        number.len--;
    write_literal(json, key, number);
}

static void write_anomalies(JsonWriter *json, const Transaction *transaction) {
    g_autoptr(GString) comment = g_string_new(NULL);
    for (size_t i = 0; i < transaction->anomaly_count; i++) {
        span_append(g_string_append(comment, i ? "\n" : ""), transaction->anomalies[i].kind);
        span_append(g_string_append(comment, ": "), transaction->anomalies[i].detail);
    }
    if (comment->len)
        write_text(json, "comment", span_of_buffer(comment));
}

static void write_entry(JsonWriter *json, const Transaction *transaction) {
    int64_t elapsed_us = MAX(transaction->elapsed_us, 0);
    write_open(json, NULL, '{');
    write_readable(json, "pageref", transaction->capture);
    write_start_time(json, transaction->time_us);
    write_milliseconds(json, "time", elapsed_us);
    write_request(json, transaction);
    write_response(json, transaction->response, transaction->exact);
    write_literal(json, "cache", SPAN("{}"));
    write_open(json, "timings", '{');
    // Safari takes a phase that is left out for a number, and then has no times at all.
    static const char *const unmeasured[] = {"blocked", "dns", "connect", "ssl"};
    for (size_t i = 0; i < G_N_ELEMENTS(unmeasured); i++)
        write_integer(json, unmeasured[i], NOT_KNOWN);
    write_count(json, "send", 0);
    write_milliseconds(json, "wait", elapsed_us);
    write_count(json, "receive", 0);
    write_close(json, '}');
    g_autoptr(GString) connection = g_string_new(NULL);
    span_append(connection, transaction->capture);
    g_string_append_printf(connection, "/%" PRIu64, transaction->conn);
    write_text(json, "connection", span_of_buffer(connection));
    har_write_frames(json, transaction);
    write_anomalies(json, transaction);
    write_close(json, '}');
}

static JsonWriter line_writer(GString *out) {
    return (JsonWriter){.out = out,
                        .compact = true,
                        .spacing = JSON_SPACE_AFTER_BOTH,
                        .escaping = JSON_MINIMAL,
                        .depth = 1};
}

static void note_page(Arena *arena, GHashTable *pages, const Transaction *transaction) {
    HarPage *page = g_hash_table_lookup(pages, &transaction->capture);
    if (!page) {
        page = arena_alloc(arena, sizeof *page);
        *page = (HarPage){arena_copy(arena, transaction->capture), transaction->time_us};
        g_hash_table_insert(pages, &page->name, page);
    }
    page->start_us = MIN(page->start_us, transaction->time_us);
}

static int by_start(const void *a, const void *b) {
    const HarPage *first = a;
    const HarPage *second = b;
    int order = (first->start_us > second->start_us) - (first->start_us < second->start_us);
    return order ?: g_strcmp0(first->name.ptr, second->name.ptr);
}

// Safari counts all times from the first page.
static void write_pages(GString *out, GHashTable *pages) {
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(pages), by_start);
    for (const GList *item = sorted; item; item = item->next) {
        const HarPage *page = item->data;
        JsonWriter json = line_writer(g_string_append(out, item->prev ? ",\n" : "\n"));
        write_open(&json, NULL, '{');
        write_start_time(&json, page->start_us);
        write_readable(&json, "id", page->name);
        write_readable(&json, "title", page->name);
        write_open(&json, "pageTimings", '{');
        write_integer(&json, "onContentLoad", NOT_KNOWN);
        write_integer(&json, "onLoad", NOT_KNOWN);
        write_close(&json, '}');
        write_close(&json, '}');
    }
}

// The pages come last, since they are known only then.
bool export_har(Selection *selection, const char *version, Output *output, GError **error) {
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) pages = span_table_new(NULL, NULL);
    GString *out = output_buffer(output);
    g_string_append_printf(out,
                           "{\"log\": {\"version\": \"1.2\", \"creator\": {\"name\": \"ofcap\", "
                           "\"version\": \"%s\"}, \"entries\": [",
                           version);
    for (const char *separator = "\n";; separator = ",\n") {
        g_autoptr(Transaction) transaction = selection_next(selection, error);
        if (!transaction)
            break;
        g_string_append(out, separator);
        grpc_join_bodies(transaction);
        note_page(&arena, pages, transaction);
        JsonWriter json = line_writer(out);
        write_entry(&json, transaction);
        if (!output_drain(output, error))
            return false;
    }
    write_pages(g_string_append(out, "\n], \"pages\": ["), pages);
    g_string_append(out, "\n]}}\n");
    return !*error;
}
