#include "drive/serve/link.h"

#include "core/message/status.h"
#include "decode/grpc/frames.h"

enum {
    TRAILERS_FLAG = 0x80
};

Headers call_failure(Arena *arena, int grpc_status, Span text) {
    g_autofree char *line = g_strndup(text.ptr, span_trim(text).len);
    g_autofree char *escaped = g_uri_escape_string(line, " !\"$&'()*+,/:;=?@[]{}", FALSE);
    Header *items = arena_new(arena, Header, 2);
    items[0] =
        (Header){SPAN("grpc-status"), arena_printf(arena, "%d", grpc_status - GRPC_STATUS_OK)};
    items[1] = (Header){SPAN("grpc-message"), arena_copy(arena, span_of_string(escaped))};
    return (Headers){items, 2};
}

void link_send_text(ClientLink link, const Message *request, int status, int grpc_status,
                    Span text) {
    g_auto(Arena) arena = {0};
    Header items[3] = {{SPAN("Content-Type"), SPAN("text/plain; charset=utf-8")},
                       {SPAN("X-Content-Type-Options"), SPAN("nosniff")}};
    Message head = {
        .status = status, .headers = {items, 2}, .framing = FRAMING_LENGTH, .body_len = text.len};
    if (message_is_grpc(request)) {
        Headers failure = call_failure(&arena, grpc_status, text);
        items[0].value = headers_find(&request->headers, SPAN("Content-Type"));
        memcpy(&items[1], failure.items, 2 * sizeof(Header));
        head = (Message){.status = 200, .headers = {items, 3}, .framing = FRAMING_NONE};
    }
    link_send_head(link, &head);
    if (head.framing != FRAMING_NONE && !span_equal(request->method, SPAN("HEAD")))
        link_send_data(link, text);
    link_finish(link, NULL);
}

void link_finish_call(ClientLink link, const Message *head, const Headers *trailers) {
    if (!message_is_grpc_web(head) || !trailers->count) {
        link_finish(link, trailers);
        return;
    }
    g_auto(Arena) arena = {0};
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < trailers->count; i++) {
        span_append(lines, trailers->items[i].name);
        span_append(g_string_append_c(lines, ':'), trailers->items[i].value);
        g_string_append(lines, "\r\n");
    }
    g_autoptr(GString) frame = g_string_new(NULL);
    grpc_append_frame(frame, span_of_buffer(lines), false);
    frame->str[0] = (char)TRAILERS_FLAG;
    link_send_data(link, grpc_body_of_frames(&arena, head, span_of_buffer(frame)));
    link_finish(link, NULL);
}
