// WebSocket framing. The input is steps with "@@" between them, each a letter and its bytes: data
// (c, s) or a gap (g, G), from the client or from the server. The messages must not depend on how
// the bytes were split into reads, and each must read the same once it is framed again.
#include "fuzz.h"

#include "decode/websocket/frame.h"
#include "decode/websocket/websocket.h"
#include "model/flow/message_kind.h"

static Transaction *new_handshake(void) {
    Transaction *transaction = transaction_new();
    transaction->response = transaction_new_message(transaction);
    transaction_add_header(transaction, &transaction->response->headers,
                           (Header){SPAN("Sec-WebSocket-Extensions"),
                                    SPAN("permessage-deflate; client_no_context_takeover")});
    return transaction;
}

static void push_data(WebSocket *socket, Sender from, Span bytes, size_t read_size) {
    while (bytes.len) {
        size_t size = MIN(bytes.len, read_size);
        g_autofree char *copy = exact_copy(span_slice(bytes, 0, size));
        websocket_data(socket, from, (Span){copy, size}, 1, 0);
        bytes = span_from(bytes, size);
    }
}

static Transaction *converse(Span steps, size_t read_size) {
    Transaction *transaction = new_handshake();
    g_autoptr(WebSocket) socket = websocket_new(transaction);
    for (Span step; take_piece(&steps, SPAN("@@"), &step);) {
        Sender from = byte_in(span_at(step, 0), "sG") ? SENDER_SERVER : SENDER_CLIENT;
        if (byte_in(span_at(step, 0), "cs"))
            push_data(socket, from, span_from(step, 1), read_size);
        else if (byte_in(span_at(step, 0), "gG"))
            websocket_gap(socket, from, step.len - 1);
    }
    websocket_end(socket);
    return transaction;
}

static void check_same(const StreamMessage *a, const StreamMessage *b) {
    g_assert(a->from == b->from && a->type == b->type && !a->body.ptr == !b->body.ptr &&
             span_equal(a->body, b->body));
}

static void check_framed_again(const StreamMessage *message) {
    g_autoptr(Transaction) again = new_handshake();
    g_autoptr(WebSocket) socket = websocket_new(again);
    g_autoptr(GString) bytes = g_string_new(NULL);
    frame_append(bytes, message, 0x01020304);
    push_data(socket, message->from, span_of_buffer(bytes), SIZE_MAX);
    g_assert(again->message_count == 1);
    check_same(message, again->messages);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Span steps = {(const char *)data, size};
    g_autoptr(Transaction) whole = converse(steps, SIZE_MAX);
    g_autoptr(Transaction) split = converse(steps, 1 + size % 3);
    check_corpus_line(whole);
    g_assert(whole->message_count == split->message_count);
    for (size_t i = 0; i < whole->message_count; i++) {
        check_same(&whole->messages[i], &split->messages[i]);
        g_assert(message_kind_of(&whole->arena, &whole->messages[i]).len);
        if (whole->messages[i].body.ptr)
            check_framed_again(&whole->messages[i]);
    }
    return 0;
}
