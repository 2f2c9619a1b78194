// One walk over the fields measures, writes and reads them, so the three cannot disagree. All of it
// is inlined, which leaves each direction only its own moves.
#include "core/message/stored.h"

typedef enum {
    TRANSFER_MEASURES,
    TRANSFER_WRITES,
    TRANSFER_READS
} TransferDirection;

typedef struct {
    TransferDirection direction;
    size_t size; // that has been measured
    char *at;
    const char *end;
    Arena *arena; // for reading
} Transfer;

// A span or a list begins with one byte: its length, or one of these.
enum {
    LENGTH_FOLLOWS = 254,
    LENGTH_OF_ABSENT = 255
};

ALWAYS_INLINE char *take_bytes(Transfer *transfer, size_t len) {
    g_assert(len <= (size_t)(transfer->end - transfer->at));
    transfer->at += len;
    return transfer->at - len;
}

ALWAYS_INLINE void transfer_bytes(Transfer *transfer, void *bytes, size_t len) {
    if (transfer->direction == TRANSFER_MEASURES)
        transfer->size += len;
    else if (transfer->direction == TRANSFER_WRITES)
        transfer->at = mempcpy(transfer->at, bytes, len);
    else
        memcpy(bytes, take_bytes(transfer, len), len);
}

#define TRANSFER(field) transfer_bytes(transfer, &(field), sizeof(field))

// Gives the first byte. In measuring, it counts the most that a length can take.
ALWAYS_INLINE uint8_t transfer_length(Transfer *transfer, size_t *len) {
    uint8_t first = 0;
    if (transfer->direction == TRANSFER_MEASURES) {
        transfer->size += sizeof first + sizeof *len;
    } else if (transfer->direction == TRANSFER_WRITES) {
        first = (uint8_t)MIN(*len, LENGTH_FOLLOWS);
        TRANSFER(first);
    } else {
        TRANSFER(first);
        *len = first;
    }
    if (G_UNLIKELY(first == LENGTH_FOLLOWS))
        TRANSFER(*len);
    return first;
}

#define TRANSFER_LIST(items, count)                                                                \
    do {                                                                                           \
        transfer_length(transfer, &(count));                                                       \
        if (transfer->direction == TRANSFER_READS && (count))                                      \
            (items) = arena_alloc(transfer->arena, sizeof *(items) * (count));                     \
    } while (0)

// A span that is read is absent until then.
ALWAYS_INLINE void transfer_span(Transfer *transfer, Span *span) {
    if (transfer->direction == TRANSFER_READS) {
        size_t len = 0;
        if (transfer_length(transfer, &len) != LENGTH_OF_ABSENT)
            *span = (Span){take_bytes(transfer, len), len};
    } else if (transfer->direction == TRANSFER_WRITES && !span->ptr) {
        *transfer->at++ = (char)LENGTH_OF_ABSENT;
    } else {
        Span own = *span;
        transfer_length(transfer, &own.len);
        transfer_bytes(transfer, (char *)own.ptr, own.len);
    }
}

ALWAYS_INLINE void transfer_headers(Transfer *transfer, Headers *headers) {
    TRANSFER_LIST(headers->items, headers->count);
    for (size_t i = 0; i < headers->count; i++) {
        transfer_span(transfer, &headers->items[i].name);
        transfer_span(transfer, &headers->items[i].value);
    }
}

ALWAYS_INLINE void transfer_message(Transfer *transfer, Message *message) {
    transfer_span(transfer, &message->method);
    transfer_span(transfer, &message->path);
    transfer_span(transfer, &message->query);
    transfer_span(transfer, &message->reason);
    transfer_span(transfer, &message->version);
    transfer_span(transfer, &message->call);
    transfer_span(transfer, &message->body);
    transfer_span(transfer, &message->encoded_body);
    transfer_span(transfer, &message->wire);
    transfer_headers(transfer, &message->headers);
    transfer_headers(transfer, &message->trailers);
    TRANSFER(message->status);
    TRANSFER(message->framing);
    TRANSFER(message->body_len);
    TRANSFER(message->complete);
    TRANSFER(message->first_event);
    TRANSFER(message->last_event);
}

ALWAYS_INLINE void transfer_message_if_any(Transfer *transfer, Message **message) {
    bool is_present = *message != NULL;
    TRANSFER(is_present);
    if (transfer->direction == TRANSFER_READS && is_present)
        *message = arena_new(transfer->arena, Message, 1);
    if (*message)
        transfer_message(transfer, *message);
}

ALWAYS_INLINE void transfer_transaction(Transfer *transfer, Transaction *line) {
    transfer_span(transfer, &line->capture);
    transfer_span(transfer, &line->listen);
    transfer_span(transfer, &line->upstream);
    transfer_span(transfer, &line->scheme);
    transfer_span(transfer, &line->upstream_scheme);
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
    transfer_message_if_any(transfer, &line->request);
    transfer_message_if_any(transfer, &line->response);
    TRANSFER_LIST(line->interim, line->interim_count);
    for (size_t i = 0; i < line->interim_count; i++)
        transfer_message(transfer, &line->interim[i]);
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
    for (size_t i = 0; i < line->anomaly_count; i++) {
        transfer_span(transfer, &line->anomalies[i].kind);
        transfer_span(transfer, &line->anomalies[i].detail);
    }
    TRANSFER_LIST(line->redactions, line->redaction_count);
    for (size_t i = 0; i < line->redaction_count; i++) {
        Redaction *record = &line->redactions[i];
        transfer_span(transfer, &record->where);
        transfer_span(transfer, &record->at);
        transfer_span(transfer, &record->spelling);
        transfer_span(transfer, &record->rule);
        transfer_span(transfer, &record->placeholder);
        transfer_span(transfer, &record->format);
        TRANSFER(record->item);
        TRANSFER(record->offset);
        TRANSFER(record->length);
    }
}

void transaction_store(Store *store, size_t number, const Transaction *transaction) {
    Transfer measuring = {.direction = TRANSFER_MEASURES};
    transfer_transaction(&measuring, (Transaction *)transaction);
    char *room = store_begin(store, measuring.size);
    Transfer writing = {TRANSFER_WRITES, .at = room};
    transfer_transaction(&writing, (Transaction *)transaction);
    store_end(store, number, (size_t)(writing.at - room));
}

Transaction *transaction_load(const Store *store, size_t number) {
    g_autoptr(Transaction) transaction = transaction_new();
    Span bytes = store_get(store, number, &transaction->arena);
    if (!bytes.ptr)
        return NULL;
    Transfer reading = {TRANSFER_READS, .at = (char *)bytes.ptr, span_end(bytes),
                        &transaction->arena};
    transfer_transaction(&reading, transaction);
    return g_steal_pointer(&transaction);
}
