// The second half of connection.h: when a transaction is ready, and taking it.
#include "core/message/anomaly.h"
#include "decode/http1/connection.h"
#include "decode/http1/requests.h"

// A surplus can follow a response until the next one begins, and only a later request shows that
// the connection was kept alive.
static bool is_settled(const HttpConnection *connection, const Exchange *exchange) {
    return !exchange->request_open && connection->latest_response > exchange->slot &&
           (connection->latest_request > exchange->slot || !exchange->transaction->request);
}

static bool is_ready(const HttpConnection *connection, const Exchange *exchange,
                     HttpReadiness readiness) {
    if (connection->ended)
        return true;
    if (exchange->expects_response || exchange->response_open)
        return false;
    if (!exchange->filled) // it is kept for the one line of a connection without HTTP
        return connection->has_line && !exchange->request_open;
    if (readiness == HTTP_TALKED_OUT && connection->handshake == exchange && connection->websocket)
        return false;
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
    if (connection->handshake == exchange) {
        connection->handshake = NULL;
        g_clear_pointer(&connection->websocket, websocket_free);
    }
    connection->oldest = exchange->next;
    if (!connection->oldest)
        connection->newest = NULL;
}

bool http_connection_take_slot(HttpConnection *connection, HttpReadiness readiness,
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
    (*transaction)->keep_alive = connection->latest_request > exchange->slot;
    return true;
}

Transaction *http_connection_take(HttpConnection *connection, HttpReadiness readiness) {
    Transaction *transaction = NULL;
    while (!transaction && http_connection_take_slot(connection, readiness, &transaction)) {
    }
    return transaction;
}

const Transaction *http_connection_peek(const HttpConnection *connection) {
    const Exchange *exchange = connection->oldest;
    while (exchange && !exchange->filled)
        exchange = exchange->next;
    return exchange ? exchange->transaction : NULL;
}

Transaction *http_connection_idle(const HttpConnection *connection) {
    const Exchange *exchange = connection->oldest;
    return exchange && exchange->filled && is_ready(connection, exchange, HTTP_WHOLE)
               ? exchange->transaction
               : NULL;
}

uint64_t http_connection_slots(const HttpConnection *connection) {
    return connection->slots;
}

bool http_connection_switched_to(const HttpConnection *connection, Span protocol, size_t *unread) {
    const Exchange *exchange = connection->newest;
    if (!connection->is_tunnel || !exchange || exchange != connection->server.previous)
        return false;
    const Transaction *transaction = exchange->transaction;
    *unread = connection->server.unplaced;
    return transaction->request && transaction->request->complete && transaction->response &&
           transaction->response->status == 101 &&
           headers_list_has(&transaction->response->headers, SPAN("Upgrade"), protocol);
}
