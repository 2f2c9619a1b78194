#include "sanitise/source/reconstruct.h"

#include "sanitise/source/lookahead.h"
#include "sanitise/source/warnings.h"

struct Reconstruction {
    CaptureReader *reader;
    Pass pass;
    Lookahead *lookahead; // NULL until it is needed
    CaptureWarnings warnings;
};

Reconstruction *reconstruct_open(const char *path, ReconstructOrder order, GError **error) {
    CaptureReader *reader = capture_reader_open(path, error);
    if (!reader)
        return NULL;
    Reconstruction *reconstruction = g_new0(Reconstruction, 1);
    reconstruction->reader = reader;
    pass_init(&reconstruction->pass, reader, order);
    return reconstruction;
}

static void forget_progress(Reconstruction *reconstruction) {
    g_clear_pointer(&reconstruction->lookahead, lookahead_free);
    pass_clear(&reconstruction->pass);
    warnings_clear(&reconstruction->warnings);
}

void reconstruct_rewind(Reconstruction *reconstruction, ReconstructOrder order) {
    forget_progress(reconstruction);
    capture_reader_rewind(reconstruction->reader);
    pass_init(&reconstruction->pass, reconstruction->reader, order);
}

// False at the end of what has been written so far, or with `error` set.
static bool read_event(Reconstruction *reconstruction, CaptureEvent *event, GError **error) {
    CaptureReader *reader = reconstruction->reader;
    if (capture_reader_next(reader, event, error))
        return true;
    return !*error && order_is_live(reconstruction->pass.order) &&
           capture_reader_health(reader).growing && capture_reader_refresh(reader, error) &&
           capture_reader_next(reader, event, error);
}

// False if there is nothing to do for now, or with `error` set.
static bool step(Reconstruction *reconstruction, GError **error) {
    Pass *pass = &reconstruction->pass;
    if (pass->order == RECONSTRUCT_BY_START && lookahead_is_due(pass)) {
        if (!reconstruction->lookahead)
            reconstruction->lookahead = lookahead_new(pass);
        return lookahead_settle(reconstruction->lookahead, error);
    }
    CaptureEvent event;
    if (read_event(reconstruction, &event, error)) {
        warnings_see_event(&reconstruction->warnings, &event);
        pass_advance(pass, &event);
        return true;
    }
    if (*error ||
        (order_is_live(pass->order) && capture_reader_health(reconstruction->reader).growing))
        return false;
    pass_end(pass);
    g_clear_pointer(&reconstruction->lookahead, lookahead_free);
    return true;
}

Transaction *reconstruct_next(Reconstruction *reconstruction, GError **error) {
    GError *failure = NULL;
    Transaction *transaction = pass_take(&reconstruction->pass);
    while (!transaction && !reconstruction->pass.ended && step(reconstruction, &failure))
        transaction = pass_take(&reconstruction->pass);
    if (transaction && reconstruction->pass.order != RECONSTRUCT_BY_FINISH)
        warnings_see_transaction(&reconstruction->warnings, transaction);
    if (failure)
        g_propagate_error(error, failure);
    return transaction;
}

bool reconstruct_ended(const Reconstruction *reconstruction) {
    return reconstruction->pass.ended && !reconstruction->pass.slots.head;
}

int64_t reconstruct_open_stream_us(const Reconstruction *reconstruction, int64_t since_us) {
    int64_t earliest_us = INT64_MAX;
    GHashTableIter all;
    g_hash_table_iter_init(&all, reconstruction->pass.connections);
    for (PassConnection *connection; g_hash_table_iter_next(&all, NULL, (void **)&connection);) {
        const Transaction *open = http_connection_peek(decoder_http1(connection->decoder));
        if (open && open->t_us >= since_us && transaction_is_open_ended(open))
            earliest_us = MIN(earliest_us, open->t_us);
    }
    return earliest_us;
}

bool reconstruct_is_whole(const Reconstruction *reconstruction) {
    CaptureHealth health = capture_reader_health(reconstruction->reader);
    return health.ended && !health.missing_part && !health.missing_events && !health.damaged_places;
}

uint64_t reconstruct_position(const Reconstruction *reconstruction) {
    return capture_reader_position(reconstruction->reader);
}

uint64_t reconstruct_size(const Reconstruction *reconstruction) {
    return capture_reader_size(reconstruction->reader);
}

bool reconstruct_report(const Reconstruction *reconstruction) {
    bool damaged = capture_reader_report(reconstruction->reader);
    bool has_gaps =
        warnings_report(&reconstruction->warnings, capture_reader_path(reconstruction->reader));
    return damaged || has_gaps;
}

void reconstruct_free(Reconstruction *reconstruction) {
    if (!reconstruction)
        return;
    forget_progress(reconstruction);
    capture_reader_free(reconstruction->reader);
    g_free(reconstruction);
}
