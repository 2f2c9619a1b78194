#include "sanitise/source/pass.h"

#include "core/message/anomaly.h"

enum {
    TRANSACTION_WEIGHT = 3000 // what one costs beyond its bytes
};

static void free_place(gpointer data) {
    Slot *place = data;
    transaction_free(place->transaction);
    g_free(place);
}

static void free_link(gpointer data) {
    PassConnection *link = data;
    g_queue_clear_full(&link->ahead, free_place);
    http_connection_free(link->http);
    arena_clear(&link->arena);
    g_free(link);
}

void pass_init(Pass *pass, CaptureReader *reader, ReconstructOrder order) {
    *pass = (Pass){.reader = reader,
                   .order = order,
                   .links = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_link)};
}

void pass_clear(Pass *pass) {
    if (!pass->links)
        return;
    // In any other order, a place joins the turns only when it is settled.
    GHashTableIter links;
    g_hash_table_iter_init(&links, pass->links);
    for (gpointer link;
         pass->order != RECONSTRUCT_BY_START && g_hash_table_iter_next(&links, NULL, &link);) {
        for (GList *node; (node = g_queue_pop_head_link(&((PassConnection *)link)->unsettled));)
            free_place(node->data);
    }
    for (GList *node; (node = g_queue_pop_head_link(&pass->turns));)
        free_place(node->data);
    g_hash_table_unref(pass->links);
    *pass = (Pass){0};
}

PassConnection *pass_find_link(const Pass *pass, uint64_t id) {
    return g_hash_table_lookup(pass->links, &id);
}

// Without its OPEN event a connection lacks only its addresses.
static PassConnection *open_link(Pass *pass, const CaptureEvent *event) {
    PassConnection *link = g_new0(PassConnection, 1);
    link->id = event->connection;
    link->endpoints = (CaptureEndpoints){.scheme = SPAN("http"), .exact = true};
    if (event->type == CAPTURE_OPEN) {
        link->endpoints.listen = arena_copy(&link->arena, event->endpoints.listen);
        link->endpoints.upstream = arena_copy(&link->arena, event->endpoints.upstream);
        link->endpoints.scheme = arena_copy(&link->arena, event->endpoints.scheme);
        link->endpoints.exact = event->endpoints.exact;
    }
    link->http = http_connection_new(link->endpoints.exact);
    g_hash_table_insert(pass->links, &link->id, link);
    return link;
}

static void describe(const Pass *pass, const PassConnection *link, Transaction *transaction) {
    Arena *arena = &transaction->arena;
    transaction->capture = arena_copy(arena, span_of_string(capture_reader_name(pass->reader)));
    transaction->conn = link->id;
    transaction->listen = arena_copy(arena, link->endpoints.listen);
    transaction->upstream = arena_copy(arena, link->endpoints.upstream);
    transaction->scheme = arena_copy(arena, link->endpoints.scheme);
    transaction->exact = link->endpoints.exact;
    if (__builtin_add_overflow(capture_reader_start_us(pass->reader), transaction->t_us,
                               &transaction->time_us))
        transaction->time_us = INT64_MAX;
}

static void queue_place(Pass *pass, Slot *place) {
    pass->weight += TRANSACTION_WEIGHT;
    place->weight = pass->weight;
    if (pass->order == RECONSTRUCT_BY_START)
        g_queue_push_tail_link(&pass->turns, &place->in_pass);
}

static void collect(Pass *pass, PassConnection *link) {
    for (; link->places < http_connection_places(link->http); link->places++) {
        Slot *place = g_new(Slot, 1);
        *place = (Slot){
            .in_pass.data = place, .in_link.data = place, .link = link, .event = link->last_event};
        g_queue_push_tail_link(&link->unsettled, &place->in_link);
        if (place->event > pass->last_event)
            g_queue_push_tail(&link->ahead, place);
        else
            queue_place(pass, place);
    }
    // A note may still follow the second FIN.
    if (http_connection_ended(link->http) && !link->closed)
        return;
    HttpReadiness readiness = pass->order == RECONSTRUCT_LIVE ? HTTP_WHOLE : HTTP_SETTLED;
    for (Transaction *transaction;
         http_connection_take_place(link->http, readiness, &transaction);) {
        Slot *place = g_queue_pop_head_link(&link->unsettled)->data;
        place->link = NULL;
        place->transaction = transaction;
        if (transaction) {
            describe(pass, link, transaction);
            pass->held += transaction->arena.size;
        }
        if (pass->order != RECONSTRUCT_BY_START)
            g_queue_push_tail_link(&pass->turns, &place->in_pass);
    }
}

static HttpSide sender(CaptureDirection direction) {
    return direction == CAPTURE_FROM_CLIENT ? HTTP_CLIENT : HTTP_SERVER;
}

// Where events were lost, the next one's offset shows how many bytes they held.
static void catch_up(PassConnection *link, CaptureDirection direction, uint64_t offset,
                     HttpEvent when) {
    if (offset <= link->offsets[direction])
        return;
    http_connection_gap(link->http, sender(direction), offset - link->offsets[direction], when);
    link->offsets[direction] = offset;
}

static void apply_gap(PassConnection *link, const CaptureEvent *event, HttpEvent when) {
    uint64_t lost = event->missing == CAPTURE_MISSING_UNKNOWN ? 0 : event->missing;
    if (event->missing)
        http_connection_gap(link->http, sender(event->direction), lost, when);
    link->offsets[event->direction] += lost;
}

void pass_apply(Pass *pass, PassConnection *link, const CaptureEvent *event) {
    HttpEvent when = {event->number, event->time_us};
    HttpSide from = sender(event->direction);
    link->last_event = event->number;
    if (event->type == CAPTURE_DATA || event->type == CAPTURE_FIN || event->type == CAPTURE_RESET ||
        event->type == CAPTURE_GAP)
        catch_up(link, event->direction, event->offset, when);
    switch (event->type) {
    case CAPTURE_DATA:
        http_connection_data(link->http, from, event->data, when);
        link->offsets[event->direction] += event->data.len;
        break;
    case CAPTURE_FIN:
        http_connection_fin(link->http, from);
        break;
    case CAPTURE_RESET:
        http_connection_reset(link->http, from);
        break;
    case CAPTURE_GAP:
        apply_gap(link, event, when);
        break;
    case CAPTURE_NOTE:
        http_connection_note(link->http, (Anomaly){event->kind, event->data});
        break;
    case CAPTURE_CLOSE:
        catch_up(link, CAPTURE_FROM_CLIENT, event->totals[CAPTURE_FROM_CLIENT], when);
        catch_up(link, CAPTURE_FROM_SERVER, event->totals[CAPTURE_FROM_SERVER], when);
        http_connection_end(link->http);
        link->closed = true;
        break;
    default:
        return;
    }
    collect(pass, link);
}

void pass_advance(Pass *pass, const CaptureEvent *event) {
    if (event->type == CAPTURE_LOSS)
        pass->last_loss = event->number + 1;
    if (event->type == CAPTURE_LOSS || event->type == CAPTURE_END)
        return;
    pass->last_event = event->number;
    pass->weight += event->data.len;
    PassConnection *link = pass_find_link(pass, event->connection);
    if (!link)
        link = open_link(pass, event);
    while (link->ahead.head && ((Slot *)link->ahead.head->data)->event <= event->number)
        queue_place(pass, g_queue_pop_head(&link->ahead));
    if (event->number > link->last_event)
        pass_apply(pass, link, event);
    if (event->type == CAPTURE_CLOSE)
        g_hash_table_remove(pass->links, &event->connection);
}

void pass_end_link(Pass *pass, PassConnection *link, uint64_t last_loss) {
    if (last_loss > link->last_event && !http_connection_ended(link->http))
        http_connection_note(
            link->http,
            (Anomaly){SPAN(ANOMALY_GAP), SPAN("the capture lost data after this connection's last "
                                              "event, and may lack the rest of it")});
    http_connection_end(link->http);
    link->closed = true;
    collect(pass, link);
}

static gint compare_ids(gconstpointer a, gconstpointer b) {
    uint64_t first = ((const PassConnection *)a)->id;
    uint64_t second = ((const PassConnection *)b)->id;
    return (first > second) - (first < second);
}

void pass_end(Pass *pass) {
    g_autoptr(GList) links = g_list_sort(g_hash_table_get_values(pass->links), compare_ids);
    for (GList *node = links; node; node = node->next)
        pass_end_link(pass, node->data, pass->last_loss);
    g_hash_table_remove_all(pass->links);
    pass->ended = true;
}

Transaction *pass_take(Pass *pass) {
    Transaction *transaction = NULL;
    while (!transaction && pass->turns.head && !((Slot *)pass->turns.head->data)->link) {
        g_autofree Slot *place = g_queue_pop_head_link(&pass->turns)->data;
        transaction = place->transaction;
    }
    if (transaction)
        pass->held -= transaction->arena.size;
    return transaction;
}
