#include "sanitise/source/pass.h"

#include "core/message/anomaly.h"
#include "core/message/event_stream.h"

enum {
    TRANSACTION_WEIGHT = 3000 // what one costs beyond its bytes
};

static void free_slot(gpointer data) {
    Slot *slot = data;
    transaction_free(slot->transaction);
    g_free(slot->idle);
    g_free(slot);
}

static void free_connection(gpointer data) {
    PassConnection *connection = data;
    g_queue_clear_full(&connection->ahead, free_slot);
    decoder_free(connection->decoder);

    g_free(connection);
}

void pass_init(Pass *pass, CaptureReader *reader, ReconstructOrder order) {
    *pass = (Pass){.reader = reader,
                   .order = order,
                   .addresses = span_table_new(g_free, NULL),
                   .connections =
                       g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_connection)};
}

void pass_clear(Pass *pass) {
    if (!pass->connections)
        return;
    // In any other order, a slot is queued only when it is settled.
    GHashTableIter connections;
    g_hash_table_iter_init(&connections, pass->connections);
    for (gpointer connection; pass->order != RECONSTRUCT_BY_START &&
                              g_hash_table_iter_next(&connections, NULL, &connection);) {
        for (GList *node;
             (node = g_queue_pop_head_link(&((PassConnection *)connection)->unsettled));)
            free_slot(node->data);
    }
    for (GList *node; (node = g_queue_pop_head_link(&pass->slots));)
        free_slot(node->data);
    g_hash_table_unref(pass->connections);
    g_hash_table_unref(pass->addresses);
    idle_clear(&pass->idle);
    *pass = (Pass){0};
}

PassConnection *pass_find_connection(const Pass *pass, uint64_t id) {
    return g_hash_table_lookup(pass->connections, &id);
}

// Thousands of connections have the same few addresses.
static Span shared_copy(Pass *pass, Span text) {
    if (!text.ptr)
        return text;
    Span *copy = g_hash_table_lookup(pass->addresses, &text);
    if (!copy)
        g_hash_table_add(pass->addresses, copy = span_dup(text));
    return *copy;
}

// Without its OPEN event a connection lacks only its addresses.
static PassConnection *open_connection(Pass *pass, const CaptureEvent *event) {
    PassConnection *connection = g_new0(PassConnection, 1);
    connection->id = event->connection;
    connection->endpoints = (CaptureEndpoints){.scheme = SPAN("http"), .exact = true};
    if (event->type == CAPTURE_OPEN) {
        connection->endpoints.listen = shared_copy(pass, event->endpoints.listen);
        connection->endpoints.upstream = shared_copy(pass, event->endpoints.upstream);
        connection->endpoints.scheme = shared_copy(pass, event->endpoints.scheme);
        connection->endpoints.upstream_scheme = shared_copy(pass, event->endpoints.upstream_scheme);
        connection->endpoints.exact = event->endpoints.exact;
    }
    connection->decoder = decoder_new(connection->endpoints.exact);
    g_hash_table_insert(pass->connections, &connection->id, connection);
    return connection;
}

static void describe(const Pass *pass, const PassConnection *connection, Transaction *transaction) {
    Arena *arena = &transaction->arena;
    transaction->capture = arena_copy(arena, span_of_string(capture_reader_name(pass->reader)));
    transaction->conn = connection->id;
    transaction->listen = arena_copy(arena, connection->endpoints.listen);
    transaction->upstream = arena_copy(arena, connection->endpoints.upstream);
    transaction->scheme = arena_copy(arena, connection->endpoints.scheme);
    transaction->upstream_scheme = arena_copy(arena, connection->endpoints.upstream_scheme);
    transaction->exact = connection->endpoints.exact;
    if (transaction->closed_by && !transaction->closed_at.event &&
        transaction_is_open_ended(transaction))
        transaction->closed_at = connection->closed_at;
    // Any other message shows by itself whether it is whole: RFC 9112, section 9.8.
    if (connection->was_cut_by_server && transaction->response &&
        transaction->response->framing == FRAMING_CLOSE)
        transaction_note(transaction, ANOMALY_TLS_CUT,
                         "the body runs to the close, and the server closed without close_notify, "
                         "so its end may be missing");
    if (__builtin_add_overflow(capture_reader_start_us(pass->reader), transaction->t_us,
                               &transaction->time_us))
        transaction->time_us = INT64_MAX;
}

static void queue_slot(Pass *pass, Slot *slot) {
    pass->weight += TRANSACTION_WEIGHT;
    slot->weight = pass->weight;
    if (pass->order == RECONSTRUCT_BY_START)
        g_queue_push_tail_link(&pass->slots, &slot->in_pass);
}

void pass_settle(Pass *pass, Slot *slot, Transaction *transaction) {
    g_queue_unlink(&slot->connection->unsettled, &slot->in_connection);
    slot->connection = NULL;
    slot->transaction = transaction;
    if (slot->idle)
        idle_settle(&pass->idle, slot->idle);
    pass->held += transaction ? transaction->arena.size : 0;
    if (pass->order != RECONSTRUCT_BY_START)
        g_queue_push_tail_link(&pass->slots, &slot->in_pass);
}

// NULL if it has been settled from another pass.
static Slot *reach_slot(const PassConnection *connection, uint64_t number) {
    for (GList *node = connection->unsettled.head; node; node = node->next) {
        Slot *slot = node->data;
        if (slot->number >= number)
            return slot->number == number ? slot : NULL;
        slot->is_overtaken = true;
    }
    return NULL;
}

static void collect(Pass *pass, PassConnection *connection) {
    for (; connection->slots < decoder_slots(connection->decoder); connection->slots++) {
        Slot *slot = g_new(Slot, 1);
        *slot = (Slot){.in_pass.data = slot,
                       .in_connection.data = slot,
                       .connection = connection,
                       .number = connection->slots + 1,
                       .event = connection->last_event};
        g_queue_push_tail_link(&connection->unsettled, &slot->in_connection);
        if (slot->event > pass->last_event)
            g_queue_push_tail(&connection->ahead, slot);
        else
            queue_slot(pass, slot);
    }
    // A note may still follow the second FIN.
    if (decoder_ended(connection->decoder) && !connection->closed)
        return;
    HttpReadiness readiness = pass->order == RECONSTRUCT_LIVE ? HTTP_WHOLE
                              : order_is_live(pass->order)    ? HTTP_TALKED_OUT
                                                              : HTTP_SETTLED;
    Transaction *transaction;
    for (uint64_t number;
         (number = decoder_take_slot(connection->decoder, readiness, &transaction));) {
        Slot *slot = reach_slot(connection, number);
        if (slot && transaction)
            describe(pass, connection, transaction);
        if (slot)
            pass_settle(pass, slot, transaction);
        else
            transaction_free(transaction);
    }
}

// With one slot left, it is certain whose transaction the decoder holds. Nothing can overtake it
// any more, so no other pass will settle it.
static void note_if_idle(Pass *pass, const PassConnection *connection) {
    Slot *slot = connection->unsettled.length == 1 ? connection->unsettled.head->data : NULL;
    Transaction *transaction = slot && slot->number == connection->slots && !slot->idle
                                   ? decoder_idle(connection->decoder)
                                   : NULL;
    if (transaction)
        slot->idle = idle_add(&pass->idle, transaction);
}

static HttpSide sender(CaptureDirection direction) {
    return direction == CAPTURE_FROM_CLIENT ? HTTP_CLIENT : HTTP_SERVER;
}

// Where events were lost, the next one's offset shows how many bytes they held.
static void catch_up(PassConnection *connection, CaptureDirection direction, uint64_t offset,
                     HttpEvent when) {
    if (offset <= connection->offsets[direction])
        return;
    decoder_gap(connection->decoder, sender(direction), offset - connection->offsets[direction],
                when);
    connection->offsets[direction] = offset;
}

static void apply_gap(PassConnection *connection, const CaptureEvent *event, HttpEvent when) {
    uint64_t lost = event->missing == CAPTURE_MISSING_UNKNOWN ? 0 : event->missing;
    if (event->missing)
        decoder_gap(connection->decoder, sender(event->direction), lost, when);
    connection->offsets[event->direction] += lost;
}

void pass_apply(Pass *pass, PassConnection *connection, const CaptureEvent *event) {
    HttpEvent when = {event->number, event->time_us};
    HttpSide from = sender(event->direction);
    connection->last_event = event->number;
    if (event->type == CAPTURE_DATA || event->type == CAPTURE_FIN || event->type == CAPTURE_RESET ||
        event->type == CAPTURE_GAP)
        catch_up(connection, event->direction, event->offset, when);
    if (!connection->closed_at.event &&
        (event->type == CAPTURE_FIN || event->type == CAPTURE_RESET))
        connection->closed_at = (Moment){event->time_us, event->number};
    switch (event->type) {
    case CAPTURE_DATA:
        decoder_data(connection->decoder, from, event->data, when);
        connection->offsets[event->direction] += event->data.len;
        break;
    case CAPTURE_FIN:
        connection->was_cut_by_server |= event->is_tls_cut && from == HTTP_SERVER;
        decoder_fin(connection->decoder, from);
        break;
    case CAPTURE_RESET:
        decoder_reset(connection->decoder, from);
        break;
    case CAPTURE_GAP:
        apply_gap(connection, event, when);
        break;
    case CAPTURE_NOTE:
        decoder_note(connection->decoder, (Anomaly){event->kind, event->data});
        break;
    case CAPTURE_CLOSE:
        catch_up(connection, CAPTURE_FROM_CLIENT, event->totals[CAPTURE_FROM_CLIENT], when);
        catch_up(connection, CAPTURE_FROM_SERVER, event->totals[CAPTURE_FROM_SERVER], when);
        decoder_end(connection->decoder);
        connection->closed = true;
        break;
    default:
        return;
    }
    collect(pass, connection);
    note_if_idle(pass, connection);
}

void pass_advance(Pass *pass, const CaptureEvent *event) {
    if (event->type == CAPTURE_LOSS)
        pass->last_loss = event->number + 1;
    if (event->type == CAPTURE_LOSS || event->type == CAPTURE_END)
        return;
    pass->last_event = event->number;
    pass->weight += event->data.len;
    PassConnection *connection = pass_find_connection(pass, event->connection);
    if (!connection)
        connection = open_connection(pass, event);
    while (connection->ahead.head && ((Slot *)connection->ahead.head->data)->event <= event->number)
        queue_slot(pass, g_queue_pop_head(&connection->ahead));
    if (event->number > connection->last_event)
        pass_apply(pass, connection, event);
    if (event->type == CAPTURE_CLOSE)
        g_hash_table_remove(pass->connections, &event->connection);
}

void pass_end_connection(Pass *pass, PassConnection *connection, uint64_t last_loss) {
    if (last_loss > connection->last_event && !decoder_ended(connection->decoder))
        decoder_note(
            connection->decoder,
            (Anomaly){SPAN(ANOMALY_GAP), SPAN("the capture lost data after this connection's last "
                                              "event, and may lack the rest of it")});
    decoder_end(connection->decoder);
    connection->closed = true;
    collect(pass, connection);
}

static gint compare_ids(gconstpointer a, gconstpointer b) {
    uint64_t first = ((const PassConnection *)a)->id;
    uint64_t second = ((const PassConnection *)b)->id;
    return (first > second) - (first < second);
}

void pass_end(Pass *pass) {
    g_autoptr(GList) connections =
        g_list_sort(g_hash_table_get_values(pass->connections), compare_ids);
    for (GList *node = connections; node; node = node->next)
        pass_end_connection(pass, node->data, pass->last_loss);
    g_hash_table_remove_all(pass->connections);
    pass->ended = true;
}

Slot *pass_take_slot(Pass *pass) {
    Slot *slot = g_queue_peek_head(&pass->slots);
    if (!slot || slot->connection)
        return NULL;
    g_queue_unlink(&pass->slots, &slot->in_pass);
    pass->held -= slot->transaction ? slot->transaction->arena.size : 0;
    if (slot->idle)
        idle_restore(&pass->idle, g_steal_pointer(&slot->idle));
    return slot;
}

Transaction *pass_take(Pass *pass) {
    Transaction *transaction = NULL;
    for (Slot *slot; !transaction && (slot = pass_take_slot(pass)); g_free(slot))
        transaction = slot->transaction;
    return transaction;
}
