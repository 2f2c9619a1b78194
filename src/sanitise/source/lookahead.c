#include "sanitise/source/lookahead.h"

#include "core/base/error.h"

enum {
    LATE_WEIGHT = 32 * 1024 * 1024, // an event is late past this much weight
    MOST_COPIED = 48 * 1024 * 1024, // of late events; the others are read again when needed
    CHECKPOINT_SPACING = 512 * 1024
};

typedef struct {
    uint64_t number;
    CaptureEvent *copy; // with its bytes, for g_free; or NULL
} LateEvent;

typedef struct {
    uint64_t connection;
    GArray *events;
    guint next;
} LateEvents;

// One that was overtaken on its connection, and settled late.
typedef struct {
    uint64_t connection;
    uint64_t slot;
    Transaction *transaction;
} LateTransaction;

// A reader that stands just after the event `number`, and is only ever forked.
typedef struct {
    uint64_t number;
    CaptureReader *reader;
} Checkpoint;

struct Lookahead {
    Pass *pass;
    Pass forward;
    GHashTable *late; // by connection
    size_t copied;
    GTree *overtaken; // of LateTransaction
    GArray *checkpoints;
    CaptureReader *fetcher;
    uint64_t fetched; // the number of its latest event
};

static bool is_overdue(const Pass *pass, const Slot *slot) {
    return slot && slot->connection && pass->weight - slot->weight > LATE_WEIGHT;
}

bool lookahead_is_due(const Pass *pass) {
    return pass->held > LATE_WEIGHT / 2 && pass->slots.head &&
           is_overdue(pass, pass->slots.head->data);
}

static void free_late_events(gpointer data) {
    LateEvents *late = data;
    for (guint i = late->next; i < late->events->len; i++)
        g_free(g_array_index(late->events, LateEvent, i).copy);
    g_array_unref(late->events);
    g_free(late);
}

static int by_slot(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    const LateTransaction *first = a;
    const LateTransaction *second = b;
    if (first->connection != second->connection)
        return first->connection < second->connection ? -1 : 1;
    return (first->slot > second->slot) - (first->slot < second->slot);
}

static void free_late_transaction(void *late) {
    transaction_free(((LateTransaction *)late)->transaction);
    g_free(late);
}

static void add_checkpoint(Lookahead *lookahead) {
    Checkpoint checkpoint = {lookahead->forward.last_event,
                             capture_reader_fork(lookahead->forward.reader)};
    g_array_append_val(lookahead->checkpoints, checkpoint);
}

Lookahead *lookahead_new(Pass *pass) {
    Lookahead *lookahead = g_new0(Lookahead, 1);
    lookahead->pass = pass;
    CaptureReader *reader = capture_reader_fork(pass->reader);
    capture_reader_rewind(reader);
    pass_init(&lookahead->forward, reader, RECONSTRUCT_BY_FINISH);
    lookahead->late = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_late_events);
    lookahead->overtaken = g_tree_new_full(by_slot, NULL, free_late_transaction, NULL);
    lookahead->checkpoints = g_array_new(FALSE, FALSE, sizeof(Checkpoint));
    add_checkpoint(lookahead);
    return lookahead;
}

void lookahead_free(Lookahead *lookahead) {
    capture_reader_free(lookahead->forward.reader);
    pass_clear(&lookahead->forward);
    g_hash_table_unref(lookahead->late);
    g_tree_unref(lookahead->overtaken);
    for (guint i = 0; i < lookahead->checkpoints->len; i++)
        capture_reader_free(g_array_index(lookahead->checkpoints, Checkpoint, i).reader);
    g_array_unref(lookahead->checkpoints);
    g_clear_pointer(&lookahead->fetcher, capture_reader_free);
    g_free(lookahead);
}

static size_t copy_size(const CaptureEvent *event) {
    return sizeof *event + event->data.len + event->kind.len;
}

static Span copy_span(char *to, Span span) {
    return span.ptr ? (Span){memcpy(to, span.ptr, span.len), span.len} : span;
}

static CaptureEvent *copy_event(const CaptureEvent *event) {
    CaptureEvent *copy = g_malloc(copy_size(event));
    *copy = *event;
    copy->data = copy_span((char *)(copy + 1), event->data);
    copy->kind = copy_span((char *)(copy + 1) + event->data.len, event->kind);
    copy->endpoints = (CaptureEndpoints){0};
    return copy;
}

static const Slot *oldest_not_overtaken(const PassConnection *connection) {
    const GList *node = connection->unsettled.head;
    while (node && ((const Slot *)node->data)->is_overtaken)
        node = node->next;
    return node ? node->data : NULL;
}

static void list_if_late(Lookahead *lookahead, const CaptureEvent *event) {
    PassConnection *connection = pass_find_connection(&lookahead->forward, event->connection);
    if (event->type == CAPTURE_LOSS || event->type == CAPTURE_END || !connection ||
        event->number <= lookahead->pass->last_event ||
        !is_overdue(&lookahead->forward, oldest_not_overtaken(connection)))
        return;
    LateEvents *late = g_hash_table_lookup(lookahead->late, &event->connection);
    if (!late) {
        late = g_new(LateEvents, 1);
        *late = (LateEvents){event->connection, g_array_new(FALSE, FALSE, sizeof(LateEvent)), 0};
        g_hash_table_insert(lookahead->late, &late->connection, late);
    }
    LateEvent listed = {event->number, NULL};
    if (lookahead->copied + copy_size(event) <= MOST_COPIED) {
        listed.copy = copy_event(event);
        lookahead->copied += copy_size(event);
    }
    g_array_append_val(late->events, listed);
}

static void keep_if_overtaken(Lookahead *lookahead, const Slot *slot) {
    const Pass *forward = &lookahead->forward;
    if (!slot->transaction || !slot->is_overtaken ||
        forward->weight - slot->weight <= LATE_WEIGHT ||
        (forward->last_event <= lookahead->pass->last_event && !forward->ended)) {
        transaction_free(slot->transaction);
        return;
    }
    LateTransaction *late = g_new(LateTransaction, 1);
    *late = (LateTransaction){slot->transaction->conn, slot->number, slot->transaction};
    g_tree_insert(lookahead->overtaken, late, late);
}

static bool advance_forward_pass(Lookahead *lookahead, GError **error) {
    Pass *forward = &lookahead->forward;
    CaptureEvent event;
    GError *failure = NULL;
    if (capture_reader_next(forward->reader, &event, &failure)) {
        list_if_late(lookahead, &event);
        pass_advance(forward, &event);
    } else if (failure) {
        g_propagate_error(error, failure);
        return false;
    } else {
        pass_end(forward);
    }
    for (Slot *slot; (slot = pass_take_slot(forward)); g_free(slot))
        keep_if_overtaken(lookahead, slot);
    const Checkpoint *last =
        &g_array_index(lookahead->checkpoints, Checkpoint, lookahead->checkpoints->len - 1);
    if (capture_reader_position(forward->reader) >
        capture_reader_position(last->reader) + CHECKPOINT_SPACING)
        add_checkpoint(lookahead);
    return true;
}

static const Checkpoint *checkpoint_before(const GArray *checkpoints, uint64_t number) {
    guint low = 0;
    for (guint high = checkpoints->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(checkpoints, Checkpoint, middle).number < number)
            low = middle;
        else
            high = middle;
    }
    return &g_array_index(checkpoints, Checkpoint, low);
}

static bool fetch(Lookahead *lookahead, uint64_t number, CaptureEvent *event, GError **error) {
    const Checkpoint *checkpoint = checkpoint_before(lookahead->checkpoints, number);
    if (!lookahead->fetcher || lookahead->fetched >= number ||
        lookahead->fetched < checkpoint->number) {
        g_clear_pointer(&lookahead->fetcher, capture_reader_free);
        lookahead->fetcher = capture_reader_fork(checkpoint->reader);
    }
    lookahead->fetched = number;
    while (capture_reader_next(lookahead->fetcher, event, error)) {
        if (event->number == number && event->type != CAPTURE_LOSS)
            return true;
    }
    if (error && *error)
        return false;
    return fail_with(error, "%s changed while it was being read",
                     capture_reader_path(lookahead->fetcher));
}

static bool apply_next(Lookahead *lookahead, PassConnection *connection, LateEvents *late,
                       GError **error) {
    LateEvent listed = g_array_index(late->events, LateEvent, late->next++);
    if (late->next == late->events->len)
        g_hash_table_remove(lookahead->late, &connection->id);
    g_autofree CaptureEvent *copy = listed.copy;
    if (copy)
        lookahead->copied -= copy_size(copy);
    if (listed.number <= connection->last_event)
        return true;
    CaptureEvent fetched;
    if (!copy && !fetch(lookahead, listed.number, &fetched, error))
        return false;
    pass_apply(lookahead->pass, connection, copy ? copy : &fetched);
    return true;
}

bool lookahead_settle(Lookahead *lookahead, GError **error) {
    Slot *slot = lookahead->pass->slots.head->data;
    while (slot->connection) {
        LateTransaction *whole = g_tree_lookup(
            lookahead->overtaken, &(LateTransaction){slot->connection->id, slot->number, NULL});
        if (whole) {
            pass_settle(lookahead->pass, slot, g_steal_pointer(&whole->transaction));
            g_tree_remove(lookahead->overtaken, whole);
            break;
        }
        if (slot->is_overtaken && !lookahead->forward.ended) {
            if (!advance_forward_pass(lookahead, error))
                return false;
            continue;
        }
        LateEvents *late = g_hash_table_lookup(lookahead->late, &slot->connection->id);
        if (!late && lookahead->forward.ended)
            pass_end_connection(lookahead->pass, slot->connection, lookahead->forward.last_loss);
        else if (!(late ? apply_next(lookahead, slot->connection, late, error)
                        : advance_forward_pass(lookahead, error)))
            return false;
    }
    return true;
}
