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

void stream_give_up(Stream *stream, StreamState state) {
    stream->unplaced += opening_reset(&stream->opening) + resync_reset(&stream->resync);
    stream->state = state;
}
