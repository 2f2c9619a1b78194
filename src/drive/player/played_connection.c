#include "drive/player/played_connection.h"

#include <errno.h>

static void take_back(void *context, GQueue *requests, Wire *wire);

static Handover handover_of(PlayedConnection *connection) {
    return (Handover){take_back, connection};
}

// Streams must not be pipelined, since one may wait for a later one.
static Channel *channel_for(PlayedConnection *connection, const PendingRequest *pending) {
    for (GSList *node = connection->channels; node; node = node->next) {
        if (!pending->recorded->stream || channel_is_idle(node->data))
            return node->data;
    }
    Channel *channel = channel_new(connection->all, handover_of(connection));
    connection->channels = g_slist_append(connection->channels, channel);
    return channel;
}

static Multiplexer *multiplexer_for(PlayedConnection *connection) {
    for (GSList *node = connection->multiplexers; node; node = node->next) {
        if (multiplexer_has_room(node->data))
            return node->data;
    }
    Multiplexer *multiplexer = multiplexer_new(connection->all, handover_of(connection));
    connection->multiplexers = g_slist_prepend(connection->multiplexers, multiplexer);
    return multiplexer;
}

static bool goes_as_http2(const PlayedConnection *connection, const Transaction *recorded) {
    const Channels *all = connection->all;
    // A WebSocket needs a connection of its own.
    if (all->http1 != SUPPORT_NO &&
        headers_list_has(&recorded->request->headers, SPAN("Upgrade"), SPAN("websocket")))
        return false;
    return all->http2 != SUPPORT_NO && (all->http1 == SUPPORT_NO || connection->is_upgraded ||
                                        transaction_is_http2(recorded, recorded->request));
}

void played_connection_add(PlayedConnection *connection, PendingRequest *pending) {
    connection->has_streams |= pending->recorded->stream != 0;
    if (goes_as_http2(connection, pending->recorded))
        multiplexer_add(multiplexer_for(connection), pending);
    else
        channel_add(channel_for(connection, pending), pending);
}

static void take_back(void *context, GQueue *requests, Wire *wire) {
    PlayedConnection *connection = context;
    if (wire && decoder_http2(wire->decoder)) {
        connection->is_upgraded = true;
        connection->multiplexers = g_slist_prepend(
            connection->multiplexers, multiplexer_adopt(connection->all, handover_of(connection),
                                                        wire, g_queue_pop_head(requests)));
    } else if (wire) {
        Channel *channel = channel_new(connection->all, handover_of(connection));
        channel_adopt(channel, wire);
        connection->channels = g_slist_prepend(connection->channels, channel);
    }
    for (PendingRequest *pending; (pending = g_queue_pop_head(requests));) {
        if (pending->handovers > MOST_HANDOVERS + 1)
            channels_end(connection->all, pending, NULL, ENDING_UNREACHABLE, ECONNRESET);
        else
            played_connection_add(connection, pending);
    }
    played_connection_flush(connection);
    if (connection->released)
        played_connection_release(connection);
}

void played_connection_flush(PlayedConnection *connection) {
    for (GSList *node = connection->channels; node; node = node->next)
        channel_flush(node->data);
    for (GSList *node = connection->multiplexers; node; node = node->next)
        multiplexer_flush(node->data);
}

bool played_connection_is_clear(const PlayedConnection *connection) {
    bool is_clear = true;
    for (GSList *node = connection->channels; node; node = node->next)
        is_clear &= channel_is_clear(node->data);
    for (GSList *node = connection->multiplexers; node; node = node->next)
        is_clear &= multiplexer_is_clear(node->data);
    return is_clear;
}

void played_connection_release(PlayedConnection *connection) {
    connection->released = true;
    g_clear_slist(&connection->channels, (GDestroyNotify)channel_release);
    g_clear_slist(&connection->multiplexers, (GDestroyNotify)multiplexer_release);
}
