// One walk over the fields both writes and reads them, so the two cannot disagree.
#include "core/message/stored.h"

typedef struct {
    GString *out; // NULL when reading
    Span in;
    Arena *arena;
} Transfer;

// Inlined, each field is one move.
ALWAYS_INLINE void transfer_bytes(Transfer *transfer, void *bytes, size_t len) {
    if (transfer->out) {
        span_append(transfer->out, (Span){bytes, len});
        return;
    }
    g_assert(len <= transfer->in.len);
    memcpy(bytes, transfer->in.ptr, len);
    transfer->in = span_from(transfer->in, len);
}

#define TRANSFER(field) transfer_bytes(transfer, &(field), sizeof(field))
#define TRANSFER_LIST(items, count)                                                                \
    (TRANSFER(count), transfer->out                                                                \
                          ? (items)                                                                \
                          : ((items) = arena_alloc(transfer->arena, sizeof *(items) * (count))))

ALWAYS_INLINE void transfer_span(Transfer *transfer, Span *span) {
    size_t len = span->ptr ? span->len : SIZE_MAX;
    TRANSFER(len);
    if (transfer->out) {
        span_append(transfer->out, *span);
    } else if (len != SIZE_MAX) {
        g_assert(len <= transfer->in.len);
        *span = span_slice(transfer->in, 0, len);
        transfer->in = span_from(transfer->in, len);
    }
}

// On a copy, which the compiler can keep in registers.
static void transfer_spans(Transfer *transfer, Span **spans) {
    Transfer own = *transfer;
    for (; *spans; spans++)
        transfer_span(&own, *spans);
    transfer->in = own.in;
}

#define TRANSFER_SPANS(...) transfer_spans(transfer, (Span *[]){__VA_ARGS__, NULL})

static void transfer_headers(Transfer *transfer, Headers *headers) {
    TRANSFER_LIST(headers->items, headers->count);
    for (size_t i = 0; i < headers->count; i++)
        TRANSFER_SPANS(&headers->items[i].name, &headers->items[i].value);
}

static void transfer_message(Transfer *transfer, Message *message) {
    TRANSFER_SPANS(&message->method, &message->path, &message->query, &message->reason,
                   &message->version, &message->call, &message->body, &message->encoded_body,
                   &message->wire);
    transfer_headers(transfer, &message->headers);
    transfer_headers(transfer, &message->trailers);
    TRANSFER(message->status);
    TRANSFER(message->framing);
    TRANSFER(message->body_len);
    TRANSFER(message->complete);
    TRANSFER(message->first_event);
    TRANSFER(message->last_event);
}

static void transfer_messages(Transfer *transfer, Message **messages, size_t *count) {
    TRANSFER_LIST(*messages, *count);
    for (size_t i = 0; i < *count; i++)
        transfer_message(transfer, &(*messages)[i]);
    if (!transfer->out && !*count)
        *messages = NULL;
}

static void transfer_transaction(Transfer *transfer, Transaction *line) {
    TRANSFER_SPANS(&line->capture, &line->listen, &line->upstream, &line->scheme,
                   &line->upstream_scheme);
    TRANSFER(line->conn);
    TRANSFER(line->seq);
    TRANSFER(line->stream);
    TRANSFER(line->exact);
    TRANSFER(line->t_us);
    TRANSFER(line->time_us);
    TRANSFER(line->elapsed_us);
    TRANSFER(line->keep_alive);
    TRANSFER(line->closed_by);
    TRANSFER(line->closed_at);
    TRANSFER_LIST(line->events, line->event_count);
    for (size_t i = 0; i < line->event_count; i++)
        TRANSFER(line->events[i]);
    transfer_messages(transfer, &line->request, &(size_t){line->request != NULL});
    transfer_messages(transfer, &line->response, &(size_t){line->response != NULL});
    transfer_messages(transfer, &line->interim, &line->interim_count);
    TRANSFER_LIST(line->messages, line->message_count);
    for (size_t i = 0; i < line->message_count; i++) {
        StreamMessage *message = &line->messages[i];
        TRANSFER(message->from);
        TRANSFER(message->type);
        TRANSFER(message->t_us);
        TRANSFER(message->event);
        TRANSFER(message->counterpart);
        TRANSFER(message->recurrence);
        transfer_span(transfer, &message->body);
    }
    TRANSFER_LIST(line->anomalies, line->anomaly_count);
    for (size_t i = 0; i < line->anomaly_count; i++)
        TRANSFER_SPANS(&line->anomalies[i].kind, &line->anomalies[i].detail);
    TRANSFER_LIST(line->redactions, line->redaction_count);
    for (size_t i = 0; i < line->redaction_count; i++) {
        Redaction *record = &line->redactions[i];
        TRANSFER_SPANS(&record->where, &record->at, &record->spelling, &record->rule,
                       &record->placeholder, &record->format);
        TRANSFER(record->item);
        TRANSFER(record->offset);
        TRANSFER(record->length);
    }
}

void transaction_store(Store *store, size_t number, const Transaction *transaction) {
    transfer_transaction(&(Transfer){.out = store_begin(store)}, (Transaction *)transaction);
    store_end(store, number);
}

Transaction *transaction_load(const Store *store, size_t number) {
    g_autoptr(Transaction) transaction = transaction_new();
    Span bytes = store_get(store, number, &transaction->arena);
    if (!bytes.ptr)
        return NULL;
    transfer_transaction(&(Transfer){.in = bytes, .arena = &transaction->arena}, transaction);
    return g_steal_pointer(&transaction);
}
