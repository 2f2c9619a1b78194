#include "core/message/transaction.h"

#include "core/base/block_cache.h"
#include "core/message/anomaly.h"

enum {
    USUAL_TRANSACTION = 4000
};

#define APPEND(transaction, items, count, item)                                                    \
    do {                                                                                           \
        (items) = arena_grow(&(transaction)->arena, items, count, sizeof(item));                   \
        (items)[(count)++] = (item);                                                               \
    } while (0)

Transaction *transaction_new(void) {
    Transaction *transaction = block_take(sizeof *transaction);
    *transaction = (Transaction){.elapsed_us = NO_ELAPSED};
    return transaction;
}

Transaction *transaction_new_preallocated(void) {
    Transaction *transaction = transaction_new();
    arena_reserve(&transaction->arena, USUAL_TRANSACTION);
    return transaction;
}

void transaction_free(Transaction *transaction) {
    if (!transaction)
        return;
    arena_clear(&transaction->arena);
    block_return(transaction, sizeof *transaction);
}

static Headers borrow_headers(Transaction *copy, const Headers *original) {
    Headers headers = {0};
    for (size_t i = 0; i < original->count; i++)
        transaction_add_header(copy, &headers, original->items[i]);
    return headers;
}

static Message *borrow_message(Transaction *copy, const Message *original) {
    if (!original)
        return NULL;
    Message *message = transaction_new_message(copy);
    *message = *original;
    message->headers = borrow_headers(copy, &original->headers);
    message->trailers = borrow_headers(copy, &original->trailers);
    return message;
}

Transaction *transaction_borrow(const Transaction *original) {
    Transaction *copy = transaction_new();
    *copy = *original;
    copy->arena = (Arena){0};
    copy->interim_count = copy->message_count = copy->event_count = copy->redaction_count =
        copy->anomaly_count = 0;
    copy->request = borrow_message(copy, original->request);
    copy->response = borrow_message(copy, original->response);
    for (size_t i = 0; i < original->interim_count; i++)
        transaction_add_interim(copy, borrow_message(copy, &original->interim[i]));
    for (size_t i = 0; i < original->message_count; i++)
        transaction_add_message(copy, original->messages[i]);
    for (size_t i = 0; i < original->event_count; i++)
        transaction_add_event(copy, original->events[i]);
    for (size_t i = 0; i < original->redaction_count; i++)
        transaction_add_redaction(copy, original->redactions[i]);
    for (size_t i = 0; i < original->anomaly_count; i++)
        transaction_add_anomaly(copy, original->anomalies[i]);
    return copy;
}

Message *transaction_new_message(Transaction *transaction) {
    Message *message = arena_new(&transaction->arena, Message, 1);
    message->status = NO_STATUS;
    message->body = SPAN("");
    return message;
}

void transaction_add_header(Transaction *transaction, Headers *headers, Header header) {
    APPEND(transaction, headers->items, headers->count, header);
}

Headers transaction_copy_headers(Transaction *transaction, const Headers *original) {
    Headers headers = {0};
    for (size_t i = 0; i < original->count; i++)
        transaction_add_header(transaction, &headers,
                               (Header){arena_copy(&transaction->arena, original->items[i].name),
                                        arena_copy(&transaction->arena, original->items[i].value)});
    return headers;
}

void transaction_add_interim(Transaction *transaction, const Message *message) {
    APPEND(transaction, transaction->interim, transaction->interim_count, *message);
}

void transaction_add_message(Transaction *transaction, StreamMessage message) {
    APPEND(transaction, transaction->messages, transaction->message_count, message);
}

void transaction_add_event(Transaction *transaction, Moment end) {
    APPEND(transaction, transaction->events, transaction->event_count, end);
}

void transaction_add_redaction(Transaction *transaction, Redaction redaction) {
    APPEND(transaction, transaction->redactions, transaction->redaction_count, redaction);
}

void transaction_add_anomaly(Transaction *transaction, Anomaly anomaly) {
    APPEND(transaction, transaction->anomalies, transaction->anomaly_count, anomaly);
}

void transaction_note(Transaction *transaction, const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    Span detail = arena_copy(&transaction->arena, span_of_string(text));
    transaction_add_anomaly(transaction, (Anomaly){span_of_string(kind), detail});
}

bool transaction_is_websocket(const Transaction *transaction) {
    const Message *response = transaction->response;
    // RFC 8441.
    if (transaction->stream && transaction->request && response && response->status / 100 == 2)
        return span_equal(transaction->request->method, SPAN("CONNECT")) &&
               headers_list_has(&transaction->request->headers, SPAN(":protocol"),
                                SPAN("websocket"));
    return response && response->status == 101 &&
           headers_list_has(&response->headers, SPAN("Upgrade"), SPAN("websocket"));
}

bool transaction_undo_upgrade(Transaction *transaction) {
    for (size_t i = 0; transaction->stream && i < transaction->interim_count; i++) {
        if (transaction->interim[i].status != 101)
            continue;
        transaction->response = &transaction->interim[i];
        transaction->interim_count = i;
        transaction->stream = 0;
        return true;
    }
    return false;
}

bool transaction_is_open_ended(const Transaction *transaction) {
    const Message *response = transaction->response;
    // A call that has its status was over before any close.
    return response && (transaction_is_websocket(transaction) ||
                        (message_is_grpc(response) && !response->complete) ||
                        span_equal_nocase(message_media_type(response), SPAN("text/event-stream")));
}

bool transaction_has_anomaly(const Transaction *transaction, Span kind) {
    for (size_t i = 0; i < transaction->anomaly_count; i++) {
        if (span_equal(transaction->anomalies[i].kind, kind))
            return true;
    }
    return false;
}

// `unless` may be absent.
static bool has_anomaly_saying(const Transaction *transaction, Span kind, Span words, Span unless) {
    for (size_t i = 0; i < transaction->anomaly_count; i++) {
        const Anomaly *anomaly = &transaction->anomalies[i];
        if (span_equal(anomaly->kind, kind) &&
            span_find(anomaly->detail, words) != SPAN_NOT_FOUND &&
            !(unless.ptr && span_find(anomaly->detail, unless) != SPAN_NOT_FOUND))
            return true;
    }
    return false;
}

bool transaction_has_stray_answer_bytes(const Transaction *transaction) {
    return has_anomaly_saying(transaction, SPAN(ANOMALY_STRAY_BYTES), SPAN("from the server"),
                              SPAN_ABSENT);
}

bool transaction_has_answer_head_past_limit(const Transaction *transaction) {
    return has_anomaly_saying(transaction, SPAN(ANOMALY_LIMIT), SPAN("in a head"), SPAN("request"));
}

bool transaction_has_answer_too_large_to_decompress(const Transaction *transaction) {
    return has_anomaly_saying(transaction, SPAN(ANOMALY_BODY_WITHHELD),
                              SPAN("response body decompresses to more"), SPAN_ABSENT);
}

bool transaction_has_unread_bytes(const Transaction *transaction) {
    return transaction_has_anomaly(transaction, SPAN(ANOMALY_GAP)) ||
           transaction_has_anomaly(transaction, SPAN(ANOMALY_LIMIT)) ||
           transaction_has_anomaly(transaction, SPAN(ANOMALY_BAD_FRAME)) ||
           transaction_has_anomaly(transaction, SPAN(ANOMALY_MISSING_BODY)) ||
           transaction_has_anomaly(transaction, SPAN(ANOMALY_BODY_WITHHELD));
}

bool transaction_may_be_left(const Transaction *transaction) {
    const Message *response = transaction->response;
    if (!response || !response->complete)
        return transaction->closed_by != CLOSED_BY_SERVER;
    return response->framing == FRAMING_CLOSE && transaction->closed_by == CLOSED_BY_CLIENT;
}
