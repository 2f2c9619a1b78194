#include "decode/grpc/frames.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "core/message/status.h"

enum {
    PREFIX_LENGTH = 5,
    FLAG_COMPRESSED = 0x01,
    FLAG_TRAILERS = 0x80,
    TRAILER_LIMIT = 10000
};

static Message *side_of(const Transaction *transaction, Sender from) {
    return from == SENDER_CLIENT ? transaction->request : transaction->response;
}

static bool starts_frame(const Transaction *transaction, Sender from, Span bytes) {
    unsigned char flags = (unsigned char)span_at(bytes, 0);
    return flags <= FLAG_COMPRESSED || (flags == FLAG_TRAILERS && from == SENDER_SERVER &&
                                        message_is_grpc_web(transaction->response));
}

static void read_trailers(Transaction *transaction, Span text) {
    Headers *trailers = &transaction->response->trailers;
    for (Span value, name; trailers->count < TRAILER_LIMIT && span_split(&text, '\n', &value);) {
        span_split(&value, ':', &name);
        if (value.ptr)
            transaction_add_header(transaction, trailers,
                                   (Header){span_trim(name), span_trim(value)});
    }
}

size_t grpc_read_messages(Transaction *transaction, StreamMessage model, Span content, size_t at) {
    while (content.len - at >= PREFIX_LENGTH && transaction->message_count < GRPC_MESSAGE_LIMIT &&
           starts_frame(transaction, model.from, span_from(content, at))) {
        uint32_t length = 0;
        memcpy(&length, content.ptr + at + 1, sizeof length);
        length = GUINT32_FROM_BE(length);
        if (length > content.len - at - PREFIX_LENGTH)
            break;
        model.type = MESSAGE_GRPC;
        model.is_compressed = content.ptr[at] == FLAG_COMPRESSED;
        model.body =
            arena_copy(&transaction->arena, (Span){content.ptr + at + PREFIX_LENGTH, length});
        if ((unsigned char)content.ptr[at] == FLAG_TRAILERS)
            read_trailers(transaction, model.body);
        else
            transaction_add_message(transaction, model);
        at += PREFIX_LENGTH + length;
    }
    return at;
}

// Part of a message cannot be walked, so its secrets could not be told.
void grpc_end_messages(Transaction *transaction, Sender from, size_t at) {
    Message *message = side_of(transaction, from);
    Span rest = span_from(message->body, at);
    bool is_frame = starts_frame(transaction, from, rest);
    if (!at && !is_frame)
        return;
    message->body = SPAN("");
    message->encoded_body = SPAN_ABSENT;
    bool is_full = transaction->message_count >= GRPC_MESSAGE_LIMIT;
    if (rest.len)
        transaction_note(transaction, is_full ? ANOMALY_LIMIT : ANOMALY_BAD_FRAME,
                         "%zu byte%s from the %s, not kept: %s", rest.len, plural(rest.len),
                         SENDER_NAMES[from],
                         is_full    ? "the call has more messages than the limit"
                         : is_frame ? "a gRPC message is cut short"
                                    : "a gRPC message has unknown flags");
}

bool grpc_is_in_base64(const Message *message) {
    return span_starts_with_nocase(message_media_type(message), SPAN("application/grpc-web-text"));
}

// Each piece that was sent has its own padding.
static Span from_base64(Arena *arena, Span text) {
    char *bytes = arena_alloc(arena, text.len + 3);
    size_t len = 0;
    for (size_t at = 0, end; at < text.len; at = end) {
        end = span_skip(text, span_until(text, at, "="), "=");
        len += g_base64_decode_step(text.ptr + at, end - at, (guchar *)bytes + len, &(int){0},
                                    &(guint){0});
    }
    return (Span){bytes, len};
}

// With flags, or their base64. This spares other bodies a search of their headers.
static bool may_start_frame(Span body) {
    unsigned char first = (unsigned char)span_at(body, 0);
    return body.len &&
           (first <= FLAG_COMPRESSED || first == FLAG_TRAILERS || first == 'A' || first == 'g');
}

// Only HTTP/2's decoder knows when each message came.
void grpc_split_bodies(Transaction *transaction) {
    for (Sender from = SENDER_CLIENT; from <= SENDER_SERVER; from++) {
        Message *message = side_of(transaction, from);
        if (!message || !may_start_frame(message->body) || !message_is_grpc(message))
            continue;
        if (grpc_is_in_base64(message) &&
            span_skip_alnum(message->body, 0, "+/=\r\n") == message->body.len) {
            message->body = from_base64(&transaction->arena, message->body);
            message->encoded_body = SPAN_ABSENT;
        }
        StreamMessage model = {from, .t_us = transaction->t_us, .event = message->last_event};
        model.t_us += from == SENDER_SERVER ? MAX(transaction->elapsed_us, 0) : 0;
        grpc_end_messages(transaction, from,
                          grpc_read_messages(transaction, model, message->body, 0));
    }
}

static void append_frame(GString *out, unsigned flags, Span body) {
    uint32_t length = GUINT32_TO_BE((uint32_t)body.len);
    span_append(g_string_append_c(out, (char)flags), (Span){(const char *)&length, sizeof length});
    span_append(out, body);
}

void grpc_append_frame(GString *out, Span body, bool is_compressed) {
    append_frame(out, is_compressed ? FLAG_COMPRESSED : 0, body);
}

static void append_trailers(GString *out, const Headers *trailers) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < trailers->count; i++)
        header_append_line(text, trailers->items[i].name, trailers->items[i].value);
    append_frame(out, FLAG_TRAILERS, span_of_buffer(text));
}

Span grpc_body_of_frames(Arena *arena, const Message *head, Span frames) {
    g_autofree char *text =
        grpc_is_in_base64(head) ? g_base64_encode((const guchar *)frames.ptr, frames.len) : NULL;
    return arena_copy(arena, text ? span_of_string(text) : frames);
}

static Span join_messages(Transaction *transaction, Sender from) {
    Message *head = side_of(transaction, from);
    g_autoptr(GString) frames = g_string_new(NULL);
    for (size_t i = 0; i < transaction->message_count; i++) {
        const StreamMessage *message = &transaction->messages[i];
        if (message->from == from && !message->body.ptr)
            return SPAN_ABSENT;
        if (message->from == from)
            grpc_append_frame(frames, message->body, false);
    }
    if (from == SENDER_SERVER && head->trailers.count && message_is_grpc_web(head)) {
        append_trailers(frames, &head->trailers);
        head->trailers.count = 0;
    }
    return grpc_body_of_frames(&transaction->arena, head, span_of_buffer(frames));
}

void grpc_join_bodies(Transaction *transaction) {
    for (Sender from = SENDER_CLIENT; from <= SENDER_SERVER; from++) {
        Message *head = side_of(transaction, from);
        if (head && head->body.ptr && !head->body.len && message_is_grpc(head))
            head->body = join_messages(transaction, from);
    }
}

bool grpc_request_is_withheld(const Transaction *transaction) {
    for (size_t i = 0; i < transaction->message_count; i++) {
        const StreamMessage *message = &transaction->messages[i];
        if (message->type == MESSAGE_GRPC && message->from == SENDER_CLIENT && !message->body.ptr)
            return true;
    }
    return false;
}

bool grpc_request_is_streamed(const Transaction *transaction) {
    const Message *request = transaction->request;
    if (!transaction->stream || !transaction->response || !transaction->message_count ||
        !message_is_grpc(request) || message_is_grpc_web(request) ||
        grpc_request_is_withheld(transaction))
        return false;
    size_t sent = 0;
    for (size_t i = 0; i < transaction->message_count; i++) {
        const StreamMessage *message = &transaction->messages[i];
        if (message->from == SENDER_CLIENT ? ++sent > 1 : message->event < request->last_event)
            return true;
    }
    return !request->complete;
}
