#include "drive/hosts/probe_http2.h"

#include "decode/http2/nv.h"

struct Http2Probe {
    nghttp2_session *session;
    int status;
};

static int on_header(nghttp2_session *session G_GNUC_UNUSED,
                     const nghttp2_frame *frame G_GNUC_UNUSED, const uint8_t *name, size_t name_len,
                     const uint8_t *value, size_t value_len, uint8_t flags G_GNUC_UNUSED,
                     void *context) {
    uint64_t status = 0;
    if (span_equal((Span){(const char *)name, name_len}, SPAN(":status")) &&
        span_to_uint64((Span){(const char *)value, value_len}, &status) && status >= 200 &&
        status <= 999)
        ((Http2Probe *)context)->status = (int)status;
    return 0;
}

static int on_closed(nghttp2_session *session, int32_t id G_GNUC_UNUSED,
                     uint32_t code G_GNUC_UNUSED, void *context G_GNUC_UNUSED) {
    return nghttp2_session_terminate_session(session, NGHTTP2_NO_ERROR);
}

static nghttp2_nv field(const char *name, const char *value) {
    return http2_nv(span_of_string(name), span_of_string(value));
}

Http2Probe *http2_probe_new(const char *scheme, const char *authority, const char *path) {
    Http2Probe *probe = g_new0(Http2Probe, 1);
    nghttp2_session_callbacks *callbacks = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) != 0)
        g_error("out of memory");
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_closed);
    if (nghttp2_session_client_new(&probe->session, callbacks, probe) != 0)
        g_error("out of memory");
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_submit_settings(probe->session, NGHTTP2_FLAG_NONE,
                            &(nghttp2_settings_entry){NGHTTP2_SETTINGS_ENABLE_PUSH, 0}, 1);
    nghttp2_nv fields[] = {field(":method", "GET"),        field(":scheme", scheme),
                           field(":authority", authority), field(":path", path),
                           field("user-agent", "ofcap"),   field("accept", "*/*")};
    nghttp2_submit_request(probe->session, NULL, fields, G_N_ELEMENTS(fields), NULL, NULL);
    return probe;
}

void http2_probe_free(Http2Probe *probe) {
    nghttp2_session_del(probe->session);
    g_free(probe);
}

bool http2_probe_reply(Http2Probe *probe, GString *bytes) {
    bool is_read =
        nghttp2_session_mem_recv(probe->session, (const uint8_t *)bytes->str, bytes->len) >= 0;
    g_string_truncate(bytes, 0);
    const uint8_t *next;
    for (ssize_t count; is_read && (count = nghttp2_session_mem_send(probe->session, &next)) > 0;)
        g_string_append_len(bytes, (const char *)next, count);
    return is_read && nghttp2_session_want_read(probe->session);
}

int http2_probe_status(const Http2Probe *probe) {
    return probe->status;
}
