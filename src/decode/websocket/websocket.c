#include "decode/websocket/websocket.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "decode/websocket/frame.h"
#include "decode/websocket/inflater.h"

#include <inttypes.h>

enum {
    LARGEST_MESSAGE = 64 << 20,
    MOST_CONTENT = 512 << 20, // of one connection, which is held whole
    MOST_MESSAGES = 1000000
};

// One side's bytes.
typedef struct {
    Sender from;
    char head_bytes[LONGEST_FRAME_HEAD];
    size_t head_len;
    FrameHead frame;
    bool in_payload;
    uint64_t offset; // in that payload
    GString *control;
    // The message whose fragments are being joined.
    FrameHead first;
    bool in_message;
    GString *content;
    const char *fault; // for which it is withheld
    uint64_t held;     // its bytes on the wire, and those of the frame at hand
    Inflater *inflater;
    bool keeps_context;
    bool has_withheld;
    bool has_stopped;
} FrameReader;

struct WebSocket {
    Transaction *transaction;
    FrameReader sides[2];
    bool may_compress;
    size_t content;
};

static void read_extension(WebSocket *socket, Span extension) {
    Span word;
    if (!span_split(&extension, ';', &word) ||
        !span_equal_nocase(span_trim(word), SPAN("permessage-deflate")))
        return;
    socket->may_compress = true;
    while (span_split(&extension, ';', &word)) {
        if (span_equal_nocase(span_trim(word), SPAN("client_no_context_takeover")))
            socket->sides[SENDER_CLIENT].keeps_context = false;
        if (span_equal_nocase(span_trim(word), SPAN("server_no_context_takeover")))
            socket->sides[SENDER_SERVER].keeps_context = false;
    }
}

WebSocket *websocket_new(Transaction *handshake) {
    WebSocket *socket = g_new0(WebSocket, 1);
    socket->transaction = handshake;
    for (Sender from = SENDER_CLIENT; from <= SENDER_SERVER; from++)
        socket->sides[from] = (FrameReader){from, .control = g_string_new(NULL),
                                            .content = g_string_new(NULL), .keeps_context = true};
    const Headers *headers = &handshake->response->headers;
    for (size_t i = 0; i < headers->count; i++) {
        if (!span_equal_nocase(headers->items[i].name, SPAN("Sec-WebSocket-Extensions")))
            continue;
        for (Span rest = headers->items[i].value, one; span_split(&rest, ',', &one);)
            read_extension(socket, one);
    }
    return socket;
}

void websocket_free(WebSocket *socket) {
    for (size_t i = 0; socket && i < G_N_ELEMENTS(socket->sides); i++) {
        g_string_free(socket->sides[i].control, TRUE);
        g_string_free(socket->sides[i].content, TRUE);
        inflater_free(socket->sides[i].inflater);
    }
    g_free(socket);
}

static const char *begin_frame(const WebSocket *socket, FrameReader *side) {
    const FrameHead *frame = &side->frame;
    const char *fault = frame_head_parse((Span){side->head_bytes, side->head_len}, &side->frame);
    side->in_payload = true;
    side->offset = side->head_len = 0;
    if (fault || message_type_is_control(frame->type))
        return fault;
    if (frame->continues != side->in_message)
        return frame->continues ? "continues no message" : "begins a message within another";
    if (frame->is_compressed && (frame->continues || !socket->may_compress))
        return "is marked as compressed where it cannot be";
    if (!frame->continues)
        side->first = *frame;
    side->in_message = true;
    if (frame->length > LARGEST_MESSAGE - side->content->len)
        side->fault = side->fault ?: "is larger than the limit";
    return NULL;
}

static void add_message(WebSocket *socket, FrameReader *side, StreamMessage message) {
    Transaction *transaction = socket->transaction;
    message.from = side->from;
    message.body = arena_copy(&transaction->arena, message.body);
    transaction_add_message(transaction, message);
    socket->content += message.body.len;
    if (socket->content < MOST_CONTENT && transaction->message_count < MOST_MESSAGES)
        return;
    transaction_note(transaction, ANOMALY_LIMIT,
                     "a WebSocket is read up to %d messages or %d MiB, and this one goes on",
                     MOST_MESSAGES, MOST_CONTENT >> 20);
    socket->sides[SENDER_CLIENT].has_stopped = socket->sides[SENDER_SERVER].has_stopped = true;
}

static void end_message(WebSocket *socket, FrameReader *side, StreamMessage message) {
    g_autoptr(GString) inflated = side->first.is_compressed ? g_string_new(NULL) : NULL;
    if (inflated && !side->inflater)
        side->inflater = inflater_new(side->keeps_context);
    if (inflated && side->fault)
        inflater_skip(side->inflater);
    else if (inflated)
        side->fault =
            inflater_read(side->inflater, span_of_buffer(side->content), LARGEST_MESSAGE, inflated);
    if (side->fault && !side->has_withheld)
        transaction_note(socket->transaction, ANOMALY_BODY_WITHHELD,
                         "messages.%zu, the first from the %s that cannot be read, %s",
                         socket->transaction->message_count, SENDER_NAMES[side->from], side->fault);
    side->has_withheld |= side->fault != NULL;
    message.type = side->first.type;
    message.body = side->fault ? SPAN_ABSENT : span_of_buffer(inflated ?: side->content);
    add_message(socket, side, message);
    g_string_truncate(side->content, 0);
    side->in_message = false;
    side->fault = NULL;
}

// `message` has its time.
static void end_frame(WebSocket *socket, FrameReader *side, StreamMessage message) {
    side->in_payload = false;
    if (message_type_is_control(side->frame.type)) {
        message.type = side->frame.type;
        message.body = span_of_buffer(side->control);
        add_message(socket, side, message);
        g_string_truncate(side->control, 0);
    } else if (side->frame.is_final) {
        end_message(socket, side, message);
    }
    side->held = side->in_message ? side->held : 0;
}

// Returns how many bytes it took, as does the next.
static size_t read_head(WebSocket *socket, FrameReader *side, Span bytes) {
    size_t taken = 0;
    while (side->head_len < frame_head_length((Span){side->head_bytes, side->head_len})) {
        if (taken == bytes.len)
            return taken;
        side->head_bytes[side->head_len++] = bytes.ptr[taken++];
    }
    const char *fault = begin_frame(socket, side);
    if (fault)
        transaction_note(socket->transaction, ANOMALY_BAD_FRAME, "a frame from the %s %s",
                         SENDER_NAMES[side->from], fault);
    side->has_stopped = fault != NULL;
    return taken;
}

static size_t read_payload(FrameReader *side, Span bytes) {
    size_t len = (size_t)MIN(bytes.len, side->frame.length - side->offset);
    GString *to = message_type_is_control(side->frame.type) ? side->control : side->content;
    if (to == side->control || !side->fault) {
        span_append(to, span_slice(bytes, 0, len));
        frame_mask(to->str + to->len - len, len, side->frame.key, side->offset);
    }
    side->offset += len;
    return len;
}

uint64_t websocket_data(WebSocket *socket, Sender from, Span bytes, uint64_t event, int64_t t_us) {
    FrameReader *side = &socket->sides[from];
    while (bytes.len && !side->has_stopped) {
        size_t taken =
            side->in_payload ? read_payload(side, bytes) : read_head(socket, side, bytes);
        bytes = span_from(bytes, taken);
        side->held += taken;
        if (!side->has_stopped && side->in_payload && side->offset == side->frame.length)
            end_frame(socket, side, (StreamMessage){.t_us = t_us, .event = event});
    }
    if (!side->has_stopped)
        return 0;
    uint64_t unread = side->held + bytes.len;
    side->held = 0;
    return unread;
}

void websocket_gap(WebSocket *socket, Sender from, uint64_t lost) {
    FrameReader *side = &socket->sides[from];
    side->has_stopped |= !lost || !side->in_payload || lost > side->frame.length - side->offset ||
                         message_type_is_control(side->frame.type);
    // The frame ends when the next bytes come, even if it needs none of them.
    side->offset += lost;
    side->fault = "lacks bytes";
}

void websocket_end(WebSocket *socket) {
    for (Sender from = SENDER_CLIENT; from <= SENDER_SERVER; from++) {
        uint64_t held = socket->sides[from].held;
        if (held)
            transaction_note(socket->transaction, ANOMALY_CUT,
                             "a message from the %s is cut short after %" PRIu64
                             " byte%s, which are not kept",
                             SENDER_NAMES[from], held, plural(held));
        socket->sides[from].held = 0;
        socket->sides[from].has_stopped = true;
    }
}
