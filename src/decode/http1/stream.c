#include "decode/http1/stream.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "decode/http1/exchanges.h"

#include <inttypes.h>

void stream_note_unplaced(HttpConnection *connection, Stream *stream) {
    uint64_t count = stream->unplaced;
    if (!count)
        return;
    stream->unplaced = 0;
    Transaction *notes = exchange_notes(connection, stream->previous);
    const char *sender = stream == &connection->client ? "client" : "server";
    if (stream->after_gap)
        transaction_note(notes, ANOMALY_GAP,
                         "%" PRIu64 " byte%s from the %s after a gap could not be placed", count,
                         plural(count), sender);
    else
        transaction_note(notes, ANOMALY_STRAY_BYTES,
                         "%" PRIu64 " byte%s from the %s outside any message", count, plural(count),
                         sender);
}

void stream_start_resync(Stream *stream, ResyncTarget target) {
    // No line with text has ended in these bytes, so they hold nothing to find yet.
    Span held = opening_held(&stream->opening);
    ResyncResult nothing;
    resync_feed(&stream->resync, target, &held, stream->opening.first, &nothing);
    opening_reset(&stream->opening);
    stream->state = STREAM_RESYNCING;
}

void stream_feed_opaque(HttpConnection *connection, HttpSide from, Span bytes, HttpEvent event) {
    Stream *stream = from == HTTP_CLIENT ? &connection->client : &connection->server;
    // After bytes that were passed over, no frame's start is known.
    bool is_read = connection->websocket && stream->state == STREAM_OPAQUE && !stream->unplaced;
    stream->unplaced += is_read ? websocket_data(connection->websocket, sender_of(from), bytes,
                                                 event.number, event.t_us)
                                : bytes.len;
}

void stream_give_up(Stream *stream, StreamState state) {
    stream->unplaced += opening_reset(&stream->opening) + resync_reset(&stream->resync);
    stream->state = state;
}
