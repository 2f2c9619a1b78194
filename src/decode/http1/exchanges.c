#include "decode/http1/state.h"

#include "core/message/anomaly.h"

Exchange *exchange_reserve(HttpConnection *connection, HttpEvent event) {
    Transaction *transaction = transaction_new();
    transaction->t_us = event.t_us;
    Exchange *exchange = arena_new(&transaction->arena, Exchange, 1);
    exchange->transaction = transaction;
    exchange->place = ++connection->places;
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

void http_connection_note(HttpConnection *connection, Anomaly anomaly) {
    add_copy(exchange_notes(connection, connection->newest), anomaly);
}

// A surplus can follow a response until the next one begins, and only a later request shows that
// the connection was kept alive.
static bool is_settled(const HttpConnection *connection, const Exchange *exchange) {
    return !exchange->request_open && connection->latest_response > exchange->place &&
           (connection->latest_request > exchange->place || !exchange->transaction->request);
}

static bool is_ready(const HttpConnection *connection, const Exchange *exchange,
                     HttpReadiness readiness) {
    if (connection->ended)
        return true;
    if (exchange->expects_response || exchange->response_open)
        return false;
    if (!exchange->filled) // it is kept for the one line of a connection without HTTP
        return connection->has_line && !exchange->request_open;
    if (readiness == HTTP_SETTLED)
        return is_settled(connection, exchange);
    return !exchange->request_open || readiness == HTTP_ANSWERED;
}

static void unlink_oldest(HttpConnection *connection) {
    Exchange *exchange = connection->oldest;
    if (exchange->request_open)
        requests_cut(connection, CUT_BY_ANSWER);
    if (connection->client.previous == exchange)
        connection->client.previous = NULL;
    if (connection->server.previous == exchange)
        connection->server.previous = NULL;
    if (!connection->server.previous && !connection->server.current)
        connection->doubt = DOUBT_NONE;
    connection->oldest = exchange->next;
    if (!connection->oldest)
        connection->newest = NULL;
}

bool http_connection_take_place(HttpConnection *connection, HttpReadiness readiness,
                                Transaction **transaction) {
    Exchange *exchange = connection->oldest;
    if (!exchange || !is_ready(connection, exchange, readiness))
        return false;
    unlink_oldest(connection);
    *transaction = exchange->transaction;
    if (!exchange->filled) {
        g_clear_pointer(transaction, transaction_free);
        return true;
    }
    if (!(*transaction)->request && ((*transaction)->response || (*transaction)->interim_count))
        transaction_note(*transaction, ANOMALY_NO_REQUEST, "no request is known for this response");
    (*transaction)->seq = ++connection->lines_taken;
    (*transaction)->keep_alive = connection->latest_request > exchange->place;
    return true;
}

Transaction *http_connection_take(HttpConnection *connection, HttpReadiness readiness) {
    Transaction *transaction = NULL;
    while (!transaction && http_connection_take_place(connection, readiness, &transaction)) {
    }
    return transaction;
}

const Transaction *http_connection_peek(const HttpConnection *connection) {
    const Exchange *exchange = connection->oldest;
    while (exchange && !exchange->filled)
        exchange = exchange->next;
    return exchange ? exchange->transaction : NULL;
}

uint64_t http_connection_places(const HttpConnection *connection) {
    return connection->places;
}
