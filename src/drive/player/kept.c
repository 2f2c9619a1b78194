#include "drive/player/kept.h"

#include "decode/http1/connection.h"
#include "decode/values/coding.h"

void transaction_read_cut_body(Transaction *transaction, size_t limit) {
    Message *response = transaction->response;
    if (!response || response->body.ptr || !response->wire.ptr ||
        !transaction_may_be_left(transaction))
        return;
    if (transaction_is_http2(transaction, response)) {
        response->body =
            message_decompress_start(&transaction->arena, response, response->wire, limit);
        return;
    }
    g_autoptr(HttpConnection) http = http_connection_new(true);
    http_connection_data(http, HTTP_CLIENT, SPAN("GET / HTTP/1.1\r\n\r\n"), (HttpEvent){1, 0});
    http_connection_data(http, HTTP_SERVER, response->wire, (HttpEvent){2, 0});
    http_connection_end(http);
    g_autoptr(Transaction) again = http_connection_take(http, HTTP_SETTLED);
    if (again && again->response && again->response->body.len)
        response->body =
            message_decompress_start(&transaction->arena, response, again->response->body, limit);
}

// The 101 of an upgrade says no more than the answer's version does.
static void forget_upgrade(Transaction *transaction) {
    size_t kept = 0;
    for (size_t i = 0; i < transaction->interim_count; i++) {
        if (transaction->interim[i].status != 101)
            transaction->interim[kept++] = transaction->interim[i];
    }
    transaction->interim_count = kept;
}

static bool is_same_span(Span a, Span b) {
    return a.ptr == b.ptr && a.len == b.len;
}

static bool are_same_headers(const Headers *a, const Headers *b) {
    return a->count == b->count &&
           (!a->count || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

static bool is_same_message(const Message *a, const Message *b) {
    return is_same_span(a->method, b->method) && is_same_span(a->path, b->path) &&
           is_same_span(a->query, b->query) && is_same_span(a->reason, b->reason) &&
           is_same_span(a->version, b->version) && is_same_span(a->body, b->body) &&
           is_same_span(a->encoded_body, b->encoded_body) &&
           are_same_headers(&a->headers, &b->headers) &&
           are_same_headers(&a->trailers, &b->trailers);
}

bool transaction_is_as_captured(const Transaction *sanitised, const Transaction *original) {
    return !sanitised->redaction_count && !sanitised->anomaly_count && !sanitised->message_count &&
           !sanitised->interim_count && original->response &&
           is_same_message(sanitised->request, original->request) &&
           is_same_message(sanitised->response, original->response);
}

void transaction_trim(Transaction *transaction) {
    forget_upgrade(transaction);
    if (transaction->response && !transaction_has_unread_bytes(transaction))
        transaction->response->wire = SPAN_ABSENT;
}

void transaction_keep(Store *store, size_t number, Transaction *transaction) {
    transaction_trim(transaction);
    transaction_store(store, number, transaction);
}
