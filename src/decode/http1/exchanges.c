#include "decode/http1/exchanges.h"

Exchange *exchange_reserve(HttpConnection *connection, HttpEvent event) {
    Transaction *transaction = transaction_new_preallocated();
    transaction->t_us = event.t_us;
    Exchange *exchange = arena_new(&transaction->arena, Exchange, 1);
    exchange->transaction = transaction;
    exchange->slot = ++connection->slots;
    *(connection->newest ? &connection->newest->next : &connection->oldest) = exchange;
    connection->newest = exchange;
    return exchange;
}

static void add_copy(Transaction *transaction, Anomaly anomaly) {
    transaction_add_anomaly(transaction,
                            (Anomaly){arena_copy(&transaction->arena, anomaly.kind),
                                      arena_copy(&transaction->arena, anomaly.detail)});
}

void exchange_fill(HttpConnection *connection, Exchange *exchange) {
    exchange->filled = connection->has_line = true;
    g_autoptr(Transaction) unattached = g_steal_pointer(&connection->unattached);
    for (size_t i = 0; unattached && i < unattached->anomaly_count; i++)
        add_copy(exchange->transaction, unattached->anomalies[i]);
}

void exchange_stop_waiting(HttpConnection *connection, Exchange *exchange) {
    exchange->expects_response = false;
    while (connection->waiting && !connection->waiting->expects_response)
        connection->waiting = connection->waiting->next;
}

Transaction *exchange_notes(HttpConnection *connection, Exchange *exchange) {
    if (exchange && exchange->filled)
        return exchange->transaction;
    if (!connection->unattached)
        connection->unattached = transaction_new();
    return connection->unattached;
}

void exchange_add_note(HttpConnection *connection, Exchange *exchange, Anomaly anomaly) {
    add_copy(exchange_notes(connection, exchange), anomaly);
}
