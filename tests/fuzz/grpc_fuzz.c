// gRPC's framing. The input is a byte that picks the kind of call, and the answer's body. The
// messages must not depend on how the body grew, and must read the same once they are framed again.
#include "fuzz.h"

#include "decode/grpc/frames.h"
#include "decode/values/coding.h"

enum {
    LIMIT = 1 << 16
};

static Transaction *new_call(uint8_t kind, Span body) {
    static const char *const types[] = {"application/grpc", "application/grpc-web",
                                        "application/grpc-web-text"};
    static const char *const codings[] = {"gzip", "deflate", "zstd", "snappy"};
    Transaction *transaction = transaction_new();
    Message *response = transaction->response = transaction_new_message(transaction);
    transaction_add_header(transaction, &response->headers,
                           (Header){SPAN("content-type"), span_of_string(types[kind % 3])});
    transaction_add_header(transaction, &response->headers,
                           (Header){SPAN("grpc-encoding"), span_of_string(codings[kind / 3 % 4])});
    response->body = body;
    return transaction;
}

static void check_same(const Transaction *a, const Transaction *b) {
    g_assert(a->message_count == b->message_count &&
             message_status(a->response) == message_status(b->response));
    for (size_t i = 0; i < a->message_count; i++)
        g_assert(!a->messages[i].body.ptr == !b->messages[i].body.ptr &&
                 span_equal(a->messages[i].body, b->messages[i].body));
}

static Transaction *read_by_bytes(uint8_t kind, Span body) {
    Transaction *transaction = new_call(kind, body);
    size_t at = 0;
    for (size_t len = 0; len <= body.len; len++)
        at = grpc_read_messages(transaction, (StreamMessage){.from = SENDER_SERVER},
                                span_slice(body, 0, len), at);
    grpc_end_messages(transaction, SENDER_SERVER, at);
    transaction_decompress(transaction, LIMIT);
    return transaction;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    Span body = {(const char *)data + 1, size - 1};
    g_autoptr(Transaction) whole = new_call(data[0], body);
    transaction_decompress(whole, LIMIT);
    if (!grpc_is_in_base64(whole->response)) {
        g_autoptr(Transaction) grown = read_by_bytes(data[0], body);
        check_same(whole, grown);
    }
    g_autoptr(Transaction) joined = transaction_borrow(whole);
    grpc_join_bodies(joined);
    if (!joined->response->body.ptr || whole->response->body.len)
        return 0;
    g_autoptr(Transaction) again = new_call(data[0], joined->response->body);
    transaction_decompress(again, LIMIT);
    check_same(whole, again);
    return 0;
}
