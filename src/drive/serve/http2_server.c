#include "decode/http2/nv.h"
#include "drive/serve/exchange.h"
#include "drive/serve/own_headers.h"
#include "drive/serve/protocol.h"

enum {
    MOST_STREAMS = 256,
    WINDOW = 1 << 20,
    LARGEST_HEAD = 1 << 20
};

typedef struct {
    ProtocolHost *host;
    nghttp2_session *nghttp2;
    GQueue streams;
    bool has_failed;
} Http2Server;

typedef struct {
    Http2Server *http;
    int32_t id;
    GList link;
    Transaction *live; // until the exchange takes it
    size_t head_size;
    ServedExchange *exchange;
    GString *out;
    size_t out_start;
    bool is_finished;
    Transaction *ending; // holds the trailers, if there are any
} ServerStream;

static void add_field(GArray *fields, Span name, Span value) {
    nghttp2_nv field = http2_nv(name, value);
    g_array_append_val(fields, field);
}

static ssize_t read_body(nghttp2_session *nghttp2, int32_t id, uint8_t *place, size_t room,
                         uint32_t *flags, nghttp2_data_source *source, void *http G_GNUC_UNUSED) {
    ServerStream *stream = source->ptr;
    size_t count = MIN(room, stream->out->len - stream->out_start);
    memcpy(place, stream->out->str + stream->out_start, count);
    if ((stream->out_start += count) < stream->out->len)
        return (ssize_t)count;
    g_string_truncate(stream->out, stream->out_start = 0);
    if (!stream->is_finished)
        return count ? (ssize_t)count : NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    const Headers *trailers = stream->ending ? &stream->ending->response->trailers : NULL;
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(nghttp2_nv));
    for (size_t i = 0; trailers && i < trailers->count; i++)
        add_field(fields, trailers->items[i].name, trailers->items[i].value);
    if (fields->len &&
        nghttp2_submit_trailer(nghttp2, id, (nghttp2_nv *)fields->data, fields->len) == 0)
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    return (ssize_t)count;
}

// nghttp2 copies the fields, and puts their names in lower case. RFC 8441 accepts a WebSocket with
// a 200.
static void send_head(void *context, const Message *head) {
    ServerStream *stream = context;
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(nghttp2_nv));
    bool is_tunnel = head->status == 101;
    add_field(fields, SPAN(":status"), arena_printf(&arena, "%d", is_tunnel ? 200 : head->status));
    for (size_t i = 0; i < head->headers.count; i++) {
        if (header_is_passed_on(head, head->headers.items[i]))
            add_field(fields, head->headers.items[i].name, head->headers.items[i].value);
    }
    if (head->framing == FRAMING_LENGTH)
        add_field(fields, SPAN("content-length"),
                  arena_printf(&arena, "%zu", (size_t)head->body_len));
    nghttp2_submit_response(stream->http->nghttp2, stream->id, (nghttp2_nv *)fields->data,
                            fields->len,
                            head->framing == FRAMING_NONE && !is_tunnel
                                ? NULL
                                : &(nghttp2_data_provider){{.ptr = stream}, read_body});
}

static void send_data(void *context, Span bytes) {
    ServerStream *stream = context;
    span_append(stream->out, bytes);
    nghttp2_session_resume_data(stream->http->nghttp2, stream->id);
}

static void finish(void *context, const Headers *trailers) {
    ServerStream *stream = context;
    stream->is_finished = true;
    if (trailers->count) {
        stream->ending = transaction_new();
        stream->ending->response = transaction_new_message(stream->ending);
        stream->ending->response->trailers = transaction_copy_headers(stream->ending, trailers);
    }
    nghttp2_session_resume_data(stream->http->nghttp2, stream->id);
}

static void abort_answer(void *context) {
    const ServerStream *stream = context;
    nghttp2_submit_rst_stream(stream->http->nghttp2, NGHTTP2_FLAG_NONE, stream->id,
                              NGHTTP2_INTERNAL_ERROR);
}

static void flush(void *context) {
    const ProtocolHost *host = ((ServerStream *)context)->http->host;
    host->flush(host->context);
}

static const LinkMethods LINK = {send_head, send_data, finish, abort_answer, flush};

static int on_begin_headers(nghttp2_session *nghttp2, const nghttp2_frame *frame, void *context) {
    Http2Server *http = context;
    if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    ServerStream *stream = g_new(ServerStream, 1);
    *stream = (ServerStream){
        http, frame->hd.stream_id, {.data = stream}, transaction_new(), .out = g_string_new(NULL)};
    stream->live->stream = (uint32_t)stream->id;
    Message *request = stream->live->request = transaction_new_message(stream->live);
    request->version = HTTP2_VERSION;
    request->path = request->body = SPAN("");
    g_queue_push_tail_link(&http->streams, &stream->link);
    return nghttp2_session_set_stream_user_data(nghttp2, stream->id, stream);
}

static void add_request_field(Transaction *live, Header field) {
    Message *request = live->request;
    if (span_equal(field.name, SPAN(":method"))) {
        request->method = field.value;
    } else if (span_equal(field.name, SPAN(":path"))) {
        request->query = field.value;
        span_split(&request->query, '?', &request->path);
    } else if (!span_equal(field.name, SPAN(":scheme"))) {
        field.name = span_equal(field.name, SPAN(":authority")) ? SPAN("host") : field.name;
        transaction_add_header(live, &request->headers, field);
    }
}

static int on_header(nghttp2_session *nghttp2, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_len, const uint8_t *value, size_t value_len,
                     uint8_t flags G_GNUC_UNUSED, void *http G_GNUC_UNUSED) {
    ServerStream *stream = nghttp2_session_get_stream_user_data(nghttp2, frame->hd.stream_id);
    if (!stream || !stream->live)
        return 0;
    if ((stream->head_size += name_len + value_len + sizeof(Header)) > LARGEST_HEAD)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    Arena *arena = &stream->live->arena;
    add_request_field(stream->live,
                      (Header){arena_copy(arena, (Span){(const char *)name, name_len}),
                               arena_copy(arena, (Span){(const char *)value, value_len})});
    return 0;
}

static int on_frame(nghttp2_session *nghttp2, const nghttp2_frame *frame, void *context) {
    ProtocolHost *host = ((Http2Server *)context)->host;
    ServerStream *stream = nghttp2_session_get_stream_user_data(nghttp2, frame->hd.stream_id);
    if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    if (stream->live)
        stream->exchange = exchange_begin(host->server, &host->peer, (ClientLink){&LINK, stream},
                                          g_steal_pointer(&stream->live));
    if (frame->hd.flags & NGHTTP2_FLAG_END_STREAM)
        exchange_end_request(stream->exchange);
    return 0;
}

static int on_data(nghttp2_session *nghttp2, uint8_t flags G_GNUC_UNUSED, int32_t id,
                   const uint8_t *bytes, size_t len, void *http G_GNUC_UNUSED) {
    const ServerStream *stream = nghttp2_session_get_stream_user_data(nghttp2, id);
    if (stream && stream->exchange)
        exchange_receive(stream->exchange, (Span){(const char *)bytes, len});
    return 0;
}

static void stream_free(ServerStream *stream) {
    g_queue_unlink(&stream->http->streams, &stream->link);
    g_clear_pointer(&stream->exchange, exchange_free);
    g_clear_pointer(&stream->live, transaction_free);
    g_clear_pointer(&stream->ending, transaction_free);
    g_string_free(stream->out, TRUE);
    g_free(stream);
}

static int on_closed(nghttp2_session *nghttp2, int32_t id, uint32_t code G_GNUC_UNUSED,
                     void *http G_GNUC_UNUSED) {
    ServerStream *stream = nghttp2_session_get_stream_user_data(nghttp2, id);
    if (stream)
        stream_free(stream);
    return 0;
}

static void *open_http2(ProtocolHost *host) {
    Http2Server *http = g_new(Http2Server, 1);
    *http = (Http2Server){.host = host};
    nghttp2_session_callbacks *callbacks = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) != 0)
        g_error("out of memory");
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_closed);
    if (nghttp2_session_server_new(&http->nghttp2, callbacks, http) != 0)
        g_error("out of memory");
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MOST_STREAMS},
                                         {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW},
                                         {NGHTTP2_SETTINGS_ENABLE_CONNECT_PROTOCOL, 1}};
    nghttp2_submit_settings(http->nghttp2, NGHTTP2_FLAG_NONE, settings, G_N_ELEMENTS(settings));
    nghttp2_session_set_local_window_size(http->nghttp2, NGHTTP2_FLAG_NONE, 0, WINDOW);
    return http;
}

static void receive(void *protocol, Span bytes) {
    Http2Server *http = protocol;
    http->has_failed |=
        nghttp2_session_mem_recv(http->nghttp2, (const uint8_t *)bytes.ptr, bytes.len) < 0;
}

static void run(void *protocol, bool client_ended) {
    Http2Server *http = protocol;
    ProtocolHost *host = http->host;
    const uint8_t *bytes;
    for (ssize_t count; !http->has_failed && host->out->len < ENOUGH_OUTPUT &&
                        (count = nghttp2_session_mem_send(http->nghttp2, &bytes)) > 0;)
        span_append(host->out, (Span){(const char *)bytes, (size_t)count});
    host->closes |=
        http->has_failed || client_ended ||
        (!nghttp2_session_want_read(http->nghttp2) && !nghttp2_session_want_write(http->nghttp2));
}

static void free_http2(void *protocol) {
    Http2Server *http = protocol;
    nghttp2_session_del(http->nghttp2);
    while (http->streams.head)
        stream_free(http->streams.head->data);
    g_free(http);
}

const ProtocolMethods HTTP2_SERVER = {open_http2, receive, run, free_http2};
