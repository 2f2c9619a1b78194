#include "core/base/decimal.h"
#include "core/message/anomaly.h"
#include "drive/serve/exchange.h"
#include "drive/serve/own_headers.h"
#include "drive/serve/protocol.h"

// RFC 6455, section 1.3.
#define WEBSOCKET_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

enum {
    SHA1_SIZE = 20
};

typedef struct {
    ProtocolHost *host;
    HttpConnection *parser;
    uint64_t events;
    size_t unanswered; // bytes
    bool has_continued;
    ServedExchange *exchange;
    // Of its request and answer:
    const Message *request;
    bool is_last;
    bool is_chunked;
    bool is_tunnel;
    bool is_answered;
} Http1Server;

static void append_upgrade(GString *out, const Message *request) {
    Span key = headers_find(&request->headers, SPAN("Sec-WebSocket-Key"));
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sum, (const guchar *)key.ptr, (gssize)key.len);
    g_checksum_update(sum, (const guchar *)WEBSOCKET_GUID, -1);
    guint8 digest[SHA1_SIZE];
    g_checksum_get_digest(sum, digest, &(gsize){sizeof digest});
    g_autofree char *accept = g_base64_encode(digest, sizeof digest);
    header_append_line(out, SPAN("Upgrade"), headers_find(&request->headers, SPAN("Upgrade")));
    header_append_line(out, SPAN("Connection"), SPAN("Upgrade"));
    header_append_line(out, SPAN("Sec-WebSocket-Accept"), span_of_string(accept));
}

static void append_framing(Http1Server *http, const Message *head) {
    GString *out = http->host->out;
    bool is_old = span_equal(http->request->version, SPAN("HTTP/1.0"));
    http->is_chunked = head->framing == FRAMING_CHUNKED && !is_old;
    http->is_last |= head->framing == FRAMING_CHUNKED && is_old;
    if (http->is_chunked)
        header_append_line(out, SPAN("Transfer-Encoding"), SPAN("chunked"));
    // As in a gRPC-Web call that fails at once. Without a length, the client would wait for a body.
    if (head->framing == FRAMING_NONE && head->status == 200 &&
        !span_equal(http->request->method, SPAN("HEAD")) &&
        !headers_find(&head->headers, SPAN("Content-Length")).ptr)
        header_append_line(out, SPAN("Content-Length"), SPAN("0"));
    if (head->framing == FRAMING_LENGTH) {
        span_append(out, SPAN("Content-Length: "));
        decimal_append(out, head->body_len);
        span_append(out, SPAN("\r\n"));
    }
    if (http->is_last || is_old)
        header_append_line(out, SPAN("Connection"),
                           http->is_last ? SPAN("close") : SPAN("keep-alive"));
}

static void send_head(void *stream, const Message *head) {
    Http1Server *http = stream;
    GString *out = http->host->out;
    span_append(out, SPAN("HTTP/1.1 "));
    decimal_append(out, (uint64_t)head->status);
    span_append(g_string_append_c(out, ' '), head->reason);
    span_append(out, SPAN("\r\n"));
    http->is_tunnel = head->status == 101;
    for (size_t i = 0; i < head->headers.count; i++) {
        Header header = head->headers.items[i];
        if (header_is_passed_on(head, header))
            header_append_line(out, header.name, header.value);
    }
    if (http->is_tunnel)
        append_upgrade(out, http->request);
    else
        append_framing(http, head);
    span_append(out, SPAN("\r\n"));
}

static void send_data(void *stream, Span bytes) {
    const Http1Server *http = stream;
    GString *out = http->host->out;
    if (bytes.len && http->is_chunked)
        g_string_append_printf(out, "%zx\r\n", bytes.len);
    span_append(out, bytes);
    if (bytes.len && http->is_chunked)
        span_append(out, SPAN("\r\n"));
}

static void finish(void *stream, const Headers *trailers) {
    Http1Server *http = stream;
    GString *out = http->host->out;
    http->is_answered = true;
    http->host->closes |= http->is_last || http->is_tunnel;
    if (!http->is_chunked)
        return;
    span_append(out, SPAN("0\r\n"));
    for (size_t i = 0; i < trailers->count; i++) {
        if (header_is_sound(trailers->items[i]))
            header_append_line(out, trailers->items[i].name, trailers->items[i].value);
    }
    span_append(out, SPAN("\r\n"));
}

static void abort_answer(void *stream) {
    Http1Server *http = stream;
    http->is_answered = http->host->closes = true;
}

static void flush(void *stream) {
    const ProtocolHost *host = ((Http1Server *)stream)->host;
    host->flush(host->context);
}

static const LinkMethods LINK = {send_head, send_data, finish, abort_answer, flush};

static void *open_http1(ProtocolHost *host) {
    Http1Server *http = g_new(Http1Server, 1);
    *http = (Http1Server){host, .parser = http_connection_new(true)};
    return http;
}

static void refuse(Http1Server *http, int status, Span text) {
    http->request = &(Message){.method = SPAN("GET")};
    http->is_last = true;
    link_send_text((ClientLink){&LINK, http}, http->request, status, 0, text);
    http->request = NULL;
}

static void receive(void *protocol, Span bytes) {
    Http1Server *http = protocol;
    if (http->is_tunnel)
        exchange_receive(http->exchange, bytes);
    else if ((http->unanswered += bytes.len) <= LARGEST_REQUEST)
        http_connection_data(http->parser, HTTP_CLIENT, bytes, (HttpEvent){++http->events, 0});
    else if (http->exchange)
        abort_answer(http);
    else
        refuse(http, 413, SPAN("ofcap: the request is too large\n"));
}

static bool is_broken(const Transaction *transaction) {
    return transaction->anomaly_count &&
           (transaction_has_anomaly(transaction, SPAN(ANOMALY_BAD_FRAMING)) ||
            transaction_has_anomaly(transaction, SPAN(ANOMALY_BAD_CHUNK)) ||
            transaction_has_anomaly(transaction, SPAN(ANOMALY_LIMIT)));
}

// The parser pairs requests with responses, and lets go of a request only once it has one.
static Transaction *take_request(Http1Server *http) {
    const Transaction *oldest = http_connection_peek(http->parser);
    const Message *request = oldest ? oldest->request : NULL;
    if (oldest ? is_broken(oldest) : http_connection_client_strayed(http->parser)) {
        refuse(http, 400, SPAN("ofcap: that is not a request of HTTP/1\n"));
        return NULL;
    }
    if (request && !request->complete && request->framing != FRAMING_NONE && !http->has_continued &&
        headers_list_has(&request->headers, SPAN("Expect"), SPAN("100-continue"))) {
        span_append(http->host->out, SPAN("HTTP/1.1 100 Continue\r\n\r\n"));
        http->has_continued = true;
    }
    if (!request || !request->complete)
        return NULL;
    http->has_continued = false;
    http->unanswered -= MIN(http->unanswered, request->wire.len);
    http_connection_data(http->parser, HTTP_SERVER, SPAN("HTTP/1.1 304 \r\n\r\n"),
                         (HttpEvent){++http->events, 0});
    return http_connection_take(http->parser, HTTP_WHOLE);
}

static void begin(Http1Server *http, Transaction *live) {
    const Headers *headers = &live->request->headers;
    http->request = live->request;
    http->is_answered = false;
    http->is_last = span_equal(live->request->version, SPAN("HTTP/1.1"))
                        ? headers_list_has(headers, SPAN("Connection"), SPAN("close"))
                        : !headers_list_has(headers, SPAN("Connection"), SPAN("keep-alive"));
    http->exchange =
        exchange_begin(http->host->server, &http->host->peer, (ClientLink){&LINK, http}, live);
}

static void run(void *protocol, bool client_ended) {
    Http1Server *http = protocol;
    ProtocolHost *host = http->host;
    for (Transaction *live;; begin(http, live)) {
        if (http->is_answered)
            g_clear_pointer(&http->exchange, exchange_free);
        if (host->closes || (!http->exchange && host->out->len >= ENOUGH_OUTPUT))
            return;
        if (http->exchange || !(live = take_request(http)))
            break;
    }
    // A client may close its side and still wait for its answer.
    host->closes |= client_ended && !(http->exchange && exchange_outlasts_client(http->exchange));
}

static void free_http1(void *protocol) {
    Http1Server *http = protocol;
    g_clear_pointer(&http->exchange, exchange_free);
    http_connection_free(http->parser);
    g_free(http);
}

const ProtocolMethods HTTP1_SERVER = {open_http1, receive, run, free_http1};
