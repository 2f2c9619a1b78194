#include "formats/har/har_export.h"

#include "decode/values/coding.h"
#include "decode/values/escape.h"
#include "formats/common/url.h"
#include "formats/har/har_entry.h"

#include <inttypes.h>
#include <jansson.h>

enum {
    NOT_KNOWN = -1
};

// Each byte becomes the code point of the same number, as in the corpus.
static json_t *head_text(Span bytes) {
    g_autoptr(GString) text = g_string_sized_new(bytes.len);
    for (size_t i = 0; i < bytes.len; i++)
        g_string_append_unichar(text, (unsigned char)bytes.ptr[i]);
    return json_stringn_nocheck(text->str, text->len);
}

static json_t *readable_text(Span bytes) {
    return bytes.len && span_is_utf8(bytes) ? json_stringn_nocheck(bytes.ptr, bytes.len)
                                            : head_text(bytes);
}

static void add_pair(json_t *list, json_t *name, json_t *value) {
    json_array_append_new(list, json_pack("{so so}", "name", name, "value", value));
}

static json_t *header_list(const Headers *headers) {
    json_t *list = json_array();
    for (size_t i = 0; i < headers->count; i++)
        add_pair(list, head_text(headers->items[i].name), head_text(headers->items[i].value));
    return list;
}

static void add_assignments(json_t *list, Span text, char separator, Escaping escaping) {
    g_auto(Arena) arena = {0};
    for (Span pair; text.len && span_split(&text, separator, &pair);) {
        pair = span_trim(pair);
        size_t equals = span_until(pair, 0, "=");
        if (pair.len)
            add_pair(list, readable_text(unescape(&arena, escaping, span_slice(pair, 0, equals))),
                     readable_text(
                         unescape(&arena, escaping, span_from(pair, MIN(equals + 1, pair.len)))));
    }
}

static json_t *cookie_list(const Headers *headers) {
    json_t *list = json_array();
    for (size_t i = 0; i < headers->count; i++) {
        Header header = headers->items[i];
        if (span_equal_nocase(header.name, SPAN("Set-Cookie")))
            header.value.len = span_until(header.value, 0, ";");
        else if (!span_equal_nocase(header.name, SPAN("Cookie")))
            continue;
        add_assignments(list, header.value, ';', ESCAPING_NONE);
    }
    return list;
}

// What requests and responses have in common.
static json_t *message_object(const Message *message) {
    json_t *object = json_pack("{so so so si sI}", "httpVersion", head_text(message->version),
                               "cookies", cookie_list(&message->headers), "headers",
                               header_list(&message->headers), "headersSize", NOT_KNOWN, "bodySize",
                               (json_int_t)MIN(message->body_len, INT64_MAX));
    if (message->trailers.count)
        json_object_set_new(object, "_trailers", header_list(&message->trailers));
    return object;
}

// A request's postData, or a response's content but for its size.
static json_t *body_object(const Message *message, const char *encoding_key) {
    json_t *object = json_pack("{so}", "mimeType",
                               head_text(headers_find(&message->headers, SPAN("Content-Type"))));
    Span body = message->body;
    if (!body.ptr) {
        json_object_set_new(object, "comment", json_string("The body is withheld or not known."));
        return object;
    }
    bool binary = !span_is_utf8(body);
    g_autofree char *base64 = binary ? g_base64_encode((const guchar *)body.ptr, body.len) : NULL;
    json_object_set_new(object, "text", readable_text(binary ? span_of_string(base64) : body));
    if (binary)
        json_object_set_new(object, encoding_key, json_string("base64"));
    int64_t length = har_declared_length(&message->headers);
    if (message_is_compressed(message) || !message->complete ||
        (length >= 0 && length != (int64_t)body.len))
        json_object_set_new(object, "_asIs", json_true());
    return object;
}

static void add_url(json_t *object, const Transaction *transaction) {
    const Message *request = transaction->request;
    g_autoptr(GString) target_buffer = g_string_new(NULL);
    message_append_target(target_buffer, request);
    Span target = span_of_buffer(target_buffer);
    g_autoptr(GString) url = g_string_new(NULL);
    Url absolute;
    if (!url_parse(target, &absolute))
        url_append_origin(url, transaction, headers_find(&request->headers, SPAN("Host")));
    size_t origin_len = url->len;
    bool is_path = span_at(target, 0) == '/';
    if (is_path || !origin_len)
        url_append_target(url, target);
    json_object_set_new(object, "url", json_string(url->str));
    if (!is_path || url->len - origin_len != target.len)
        json_object_set_new(object, "_target", head_text(target));
}

// -1 where a body was there, but not even its size is known.
static json_t *size_of_absent_body(const Message *message) {
    return json_integer(message->body_len ? (json_int_t)MIN(message->body_len, INT64_MAX)
                                          : NOT_KNOWN);
}

static json_t *request_object(const Transaction *transaction) {
    const Message *request = transaction->request;
    json_t *object = json_pack("{so}", "method", head_text(request->method));
    add_url(object, transaction);
    json_object_update_new(object, message_object(request));
    json_t *query = json_array();
    add_assignments(query, request->query, '&', ESCAPING_FORM);
    json_object_set_new(object, "queryString", query);
    if (request->body.len || request->body_len || !request->body.ptr || !request->complete)
        json_object_set_new(object, "postData", body_object(request, "_encoding"));
    if (!request->body.ptr)
        json_object_set_new(object, "bodySize", size_of_absent_body(request));
    return object;
}

// HAR has no way to say "none" but status 0.
static json_t *response_object(const Message *response) {
    static const Message none = {.status = NO_STATUS, .body = {"", 0}, .complete = true};
    if (!response)
        response = &none;
    json_t *object = json_pack("{si so}", "status", MAX(response->status, 0), "statusText",
                               head_text(response->reason));
    json_object_update_new(object, message_object(response));
    json_t *content = body_object(response, "encoding");
    json_object_set_new(content, "size",
                        response->body.ptr ? json_integer((json_int_t)response->body.len)
                                           : size_of_absent_body(response));
    if (!response->body.ptr)
        json_object_set_new(object, "bodySize", size_of_absent_body(response));
    json_object_set_new(object, "content", content);
    json_object_set_new(object, "redirectURL",
                        head_text(headers_find(&response->headers, SPAN("Location"))));
    return object;
}

static json_t *time_text(int64_t time_us) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(MAX(time_us, 0) / G_USEC_PER_SEC);
    g_autofree char *seconds = time ? g_date_time_format(time, "%Y-%m-%dT%H:%M:%S") : NULL;
    return json_sprintf("%s.%06" PRId64 "Z", seconds ? seconds : "9999-12-31T23:59:59",
                        MAX(time_us, 0) % G_USEC_PER_SEC);
}

static void add_anomalies(json_t *entry, const Transaction *transaction) {
    g_autoptr(GString) comment = g_string_new(NULL);
    for (size_t i = 0; i < transaction->anomaly_count; i++) {
        span_append(g_string_append(comment, i ? "\n" : ""), transaction->anomalies[i].kind);
        span_append(g_string_append(comment, ": "), transaction->anomalies[i].detail);
    }
    if (comment->len)
        json_object_set_new(entry, "comment", readable_text(span_of_buffer(comment)));
}

static json_t *entry_object(const Transaction *transaction) {
    double elapsed_ms = (double)MAX(transaction->elapsed_us, 0) / 1000;
    g_autoptr(GString) connection = g_string_new(NULL);
    span_append(connection, transaction->capture);
    g_string_append_printf(connection, "/%" PRIu64, transaction->conn);
    json_t *entry = json_pack(
        "{so sf so so s{} s{si sf si} so}", "startedDateTime", time_text(transaction->time_us),
        "time", elapsed_ms, "request", request_object(transaction), "response",
        response_object(transaction->response), "cache", "timings", "send", 0, "wait", elapsed_ms,
        "receive", 0, "connection", readable_text(span_of_buffer(connection)));
    add_anomalies(entry, transaction);
    return entry;
}

static int append_dumped(const char *bytes, size_t len, void *out) {
    span_append(out, (Span){bytes, len});
    return 0;
}

bool export_har(Selection *selection, const char *version, Output *output, GError **error) {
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
        json_t *entry = entry_object(transaction);
        json_dump_callback(entry, append_dumped, out, JSON_REAL_PRECISION(15));
        json_decref(entry);
        if (!output_drain(output, error))
            return false;
    }
    g_string_append(out, "\n]}}\n");
    return !*error;
}
