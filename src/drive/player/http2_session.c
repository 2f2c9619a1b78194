#include "drive/player/http2_session.h"

#include "core/base/base64.h"
#include "decode/http2/nv.h"

enum {
    WINDOW = 16 << 20,
    MOST_PUSHES = 100,
    LONGEST_HEADER_BLOCK = 4 << 20
};

struct Http2Session {
    nghttp2_session *nghttp2;
    Wire *wire;
    GQueue promises;
    bool is_open;
    bool has_failed;
};

// nghttp2 copies the fields, and puts their names in lower case.
static nghttp2_nv *fields_of(const Headers *headers) {
    nghttp2_nv *fields = g_new(nghttp2_nv, headers->count);
    for (size_t i = 0; i < headers->count; i++)
        fields[i] = http2_nv(headers->items[i].name, headers->items[i].value);
    return fields;
}

static ssize_t read_body(nghttp2_session *nghttp2, int32_t id, uint8_t *place, size_t room,
                         uint32_t *flags, nghttp2_data_source *source G_GNUC_UNUSED,
                         void *session G_GNUC_UNUSED) {
    Http2Request *outgoing = nghttp2_session_get_stream_user_data(nghttp2, id);
    if (!outgoing)
        return NGHTTP2_ERR_DEFERRED;
    const Message *request = outgoing->request;
    size_t count = MIN(room, MIN(outgoing->allowed, request->body.len) - outgoing->sent);
    if (count)
        memcpy(place, request->body.ptr + outgoing->sent, count);
    outgoing->sent += count;
    if (outgoing->sent < request->body.len || outgoing->allowed != SIZE_MAX || !request->complete)
        return count ? (ssize_t)count : NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    g_autofree nghttp2_nv *trailers = fields_of(&request->trailers);
    if (trailers && nghttp2_submit_trailer(nghttp2, id, trailers, request->trailers.count) == 0)
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    return (ssize_t)count;
}

static int on_frame(nghttp2_session *nghttp2 G_GNUC_UNUSED, const nghttp2_frame *frame,
                    void *context) {
    Http2Session *session = context;
    session->is_open |= frame->hd.type == NGHTTP2_SETTINGS;
    if (frame->hd.type == NGHTTP2_PUSH_PROMISE)
        g_queue_push_tail(&session->promises,
                          GINT_TO_POINTER(frame->push_promise.promised_stream_id));
    return 0;
}

// A stream past a GOAWAY's last one is closed as refused too.
static int on_closed(nghttp2_session *nghttp2, int32_t id, uint32_t code,
                     void *context G_GNUC_UNUSED) {
    Http2Request *outgoing = nghttp2_session_get_stream_user_data(nghttp2, id);
    if (outgoing)
        outgoing->was_refused = code == NGHTTP2_REFUSED_STREAM;
    return 0;
}

// HTTP2-Settings is the payload of a SETTINGS frame, in base64url.
static void continue_upgrade(Http2Session *session, const Message *request) {
    g_autoptr(GString) offered =
        base64_decode(headers_find(&request->headers, SPAN("HTTP2-Settings")));
    const uint8_t *payload = (const uint8_t *)offered->str;
    bool is_head = span_equal(request->method, SPAN("HEAD"));
    if (nghttp2_session_upgrade2(session->nghttp2, payload, offered->len, is_head, NULL) != 0)
        session->has_failed = nghttp2_session_upgrade2(session->nghttp2, payload, 0, is_head, NULL);
}

Http2Session *http2_session_new(Wire *wire, const Message *upgraded) {
    Http2Session *session = g_new(Http2Session, 1);
    *session = (Http2Session){.wire = wire};
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) != 0 || nghttp2_option_new(&options) != 0)
        g_error("out of memory");
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_closed);
    // An answer that breaks HTTP's rules is to be heard and compared like any other.
    nghttp2_option_set_no_http_messaging(options, true);
    nghttp2_option_set_max_send_header_block_length(options, LONGEST_HEADER_BLOCK);
    if (nghttp2_session_client_new2(&session->nghttp2, callbacks, session, options) != 0)
        g_error("out of memory");
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(options);
    if (upgraded)
        continue_upgrade(session, upgraded);
    nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MOST_PUSHES},
                                         {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW}};
    nghttp2_submit_settings(session->nghttp2, NGHTTP2_FLAG_NONE, settings, G_N_ELEMENTS(settings));
    nghttp2_session_set_local_window_size(session->nghttp2, NGHTTP2_FLAG_NONE, 0, WINDOW);
    return session;
}

void http2_session_free(Http2Session *session) {
    nghttp2_session_del(session->nghttp2);
    g_queue_clear(&session->promises);
    g_free(session);
}

bool http2_session_run(Http2Session *session) {
    Wire *wire = session->wire;
    if (wire->frames->len && !session->has_failed)
        session->has_failed =
            nghttp2_session_mem_recv(session->nghttp2, (const uint8_t *)wire->frames->str,
                                     wire->frames->len) < 0;
    g_string_truncate(wire->frames, 0);
    if (session->has_failed || wire->ended)
        return false;
    const uint8_t *bytes;
    for (ssize_t count; (count = nghttp2_session_mem_send(session->nghttp2, &bytes)) > 0;)
        wire_queue(wire, (Span){(const char *)bytes, (size_t)count});
    wire_flush(wire);
    return nghttp2_session_want_read(session->nghttp2);
}

bool http2_session_is_open(const Http2Session *session) {
    return session->is_open;
}

bool http2_session_has_room(const Http2Session *session, size_t open) {
    return nghttp2_session_check_request_allowed(session->nghttp2) &&
           (!open || open < nghttp2_session_get_remote_settings(
                                session->nghttp2, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS));
}

void http2_session_submit(Http2Session *session, Http2Request *outgoing) {
    const Message *request = outgoing->request;
    g_autofree nghttp2_nv *fields = fields_of(&request->headers);
    bool is_all_head = request->complete && !request->body.len && !request->trailers.count &&
                       outgoing->allowed == SIZE_MAX;
    int32_t id = nghttp2_submit_request(
        session->nghttp2, NULL, fields, request->headers.count,
        is_all_head ? NULL : &(nghttp2_data_provider){.read_callback = read_body}, outgoing);
    outgoing->id = (uint32_t)MAX(id, 0);
    outgoing->was_refused = id < 0;
}

void http2_session_allow(Http2Session *session, Http2Request *outgoing, size_t allowed) {
    outgoing->allowed = allowed;
    nghttp2_session_resume_data(session->nghttp2, (int32_t)outgoing->id);
}

void http2_session_cancel(Http2Session *session, uint32_t id) {
    // That fails for a stream that is closed already.
    if (nghttp2_session_set_stream_user_data(session->nghttp2, (int32_t)id, NULL) == 0)
        nghttp2_submit_rst_stream(session->nghttp2, NGHTTP2_FLAG_NONE, (int32_t)id, NGHTTP2_CANCEL);
}

void http2_session_go_away(Http2Session *session) {
    nghttp2_session_terminate_session(session->nghttp2, NGHTTP2_NO_ERROR);
}

uint32_t http2_session_take_promise(Http2Session *session) {
    return GPOINTER_TO_UINT(g_queue_pop_head(&session->promises));
}
