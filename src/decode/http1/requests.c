#include "decode/http1/requests.h"

#include "decode/http1/exchanges.h"
#include "decode/http1/stream.h"

static ResyncTarget target(const HttpConnection *connection) {
    return (ResyncTarget){.from = HTTP_CLIENT, .after_gap = connection->client.after_gap};
}

static void reserve(HttpConnection *connection, HttpEvent event) {
    // An interim response that nobody asked for has no claim on this request's answer.
    if (connection->waiting && !connection->waiting->transaction->request)
        exchange_stop_waiting(connection, connection->waiting);
    Exchange *exchange = exchange_reserve(connection, event);
    exchange->request_open = exchange->expects_response = true;
    if (!connection->waiting)
        connection->waiting = exchange;
    connection->client.current = exchange;
}

static void close_request(HttpConnection *connection) {
    Exchange *exchange = g_steal_pointer(&connection->client.current);
    if (!exchange)
        return;
    exchange->request_open = false;
    if (!exchange->transaction->request)
        exchange_stop_waiting(connection, exchange);
}

static void begin_request(HttpConnection *connection, MessageStart start) {
    Stream *stream = &connection->client;
    Exchange *exchange = stream->current;
    g_assert(exchange);
    stream->unplaced += start.blank.len;
    stream_note_unplaced(connection, stream);
    exchange_fill(connection, exchange);
    if (stream->previous &&
        stream->previous->transaction->request->last_event == start.first.number)
        connection->pipelines = true;
    start.from = HTTP_CLIENT;
    start.exact = connection->exact;
    exchange->transaction->request = framer_begin(&stream->framer, exchange->transaction, &start);
    connection->latest_request = exchange->slot;
    stream->previous = exchange;
    stream->after_gap = false;
    stream->state = STREAM_IN_MESSAGE;
}

static void begin_opened_request(HttpConnection *connection, const StartLine *parsed) {
    Opening *opening = &connection->client.opening;
    begin_request(connection, (MessageStart){.blank = opening_blank(opening),
                                             .line = opening_line(opening),
                                             .parsed = *parsed,
                                             .first = opening->line_first.event,
                                             .now = opening->last});
    opening_reset(opening);
}

static bool is_http2_preface(const StartLine *parsed) {
    return span_equal(parsed->method, SPAN("PRI")) && span_equal(parsed->version, SPAN("HTTP/2.0"));
}

static void feed_opening(HttpConnection *connection, Span *bytes, ReadPart part) {
    Stream *stream = &connection->client;
    StartLine parsed;
    OpeningState state = opening_feed(&stream->opening, HTTP_CLIENT, bytes, part, &parsed);
    if (!stream->current && opening_line(&stream->opening).len)
        reserve(connection, part.event);
    if (state == OPENING_REFUSED) {
        close_request(connection);
        stream_start_resync(stream, target(connection));
    } else if (state == OPENING_ACCEPTED && is_http2_preface(&parsed)) {
        close_request(connection);
        connection->is_http2 = true;
        stream_give_up(stream, STREAM_OPAQUE);
    } else if (state == OPENING_ACCEPTED) {
        begin_opened_request(connection, &parsed);
    }
}

static void feed_message(HttpConnection *connection, Span *bytes, HttpEvent event) {
    Stream *stream = &connection->client;
    if (!framer_feed(&stream->framer, bytes, event))
        return;
    close_request(connection);
    if (connection->is_tunnel)
        stream->state = STREAM_OPAQUE;
    else
        stream->state = stream->framer.state == FRAMER_DONE ? STREAM_AT_BOUNDARY : STREAM_RESYNCING;
}

static void feed_resync(HttpConnection *connection, Span *bytes, ReadPart part) {
    Stream *stream = &connection->client;
    ResyncResult found;
    if (!resync_feed(&stream->resync, target(connection), bytes, part, &found))
        return;
    MessageStart start = {.line = found.bytes, .first = found.first.event, .now = part.event};
    if (request_line_parse(found.bytes, &start.parsed)) {
        stream->unplaced += found.skipped;
        reserve(connection, part.event);
        begin_request(connection, start);
    } else {
        stream->unplaced += found.skipped + found.bytes.len;
    }
    resync_reset(&stream->resync);
}

// A client that asked before sending its body, and was refused, may go on without sending it.
static bool body_was_refused(const Stream *stream) {
    const Transaction *transaction = stream->current ? stream->current->transaction : NULL;
    return transaction && transaction->response && framer_is_before_body(&stream->framer) &&
           !transaction->interim_count &&
           headers_list_has(&transaction->request->headers, SPAN("Expect"), SPAN("100-continue"));
}

// Whether what looked like the start of a method, such as "hello", is a word of stray text.
static bool holds_stray_word(const Stream *stream) {
    Span line = opening_line(&stream->opening);
    for (size_t at = 0; at < line.len && line.ptr[at] != ' '; at++) {
        if (g_ascii_islower(line.ptr[at]) || g_ascii_isdigit(line.ptr[at]))
            return true;
    }
    return false;
}

void requests_feed(HttpConnection *connection, Span bytes, HttpEvent event) {
    Stream *stream = &connection->client;
    if (stream->state == STREAM_IN_MESSAGE &&
        (connection->body_refused || body_was_refused(stream)) && begins_with_known_method(bytes)) {
        requests_cut(connection, CUT_BY_NEXT_MESSAGE);
        stream->state = STREAM_AT_BOUNDARY;
    }
    connection->body_refused = false;
    if (stream->state == STREAM_AT_BOUNDARY && begins_with_known_method(bytes) &&
        holds_stray_word(stream)) {
        close_request(connection);
        stream_start_resync(stream, target(connection));
    }
    for (const char *first = bytes.ptr; bytes.len;) {
        ReadPart part = {event, bytes.ptr == first};
        if (stream->state == STREAM_AT_BOUNDARY) {
            feed_opening(connection, &bytes, part);
        } else if (stream->state == STREAM_IN_MESSAGE) {
            feed_message(connection, &bytes, event);
        } else if (stream->state == STREAM_RESYNCING) {
            feed_resync(connection, &bytes, part);
        } else {
            stream_feed_opaque(connection, HTTP_CLIENT, bytes, event);
            return;
        }
    }
}

void requests_cut(HttpConnection *connection, Cut cause) {
    Stream *stream = &connection->client;
    StartLine parsed;
    if (stream->state == STREAM_AT_BOUNDARY && stream->current &&
        request_line_parse(opening_line(&stream->opening), &parsed))
        begin_opened_request(connection, &parsed);
    if (stream->state == STREAM_IN_MESSAGE) {
        connection->body_refused = body_was_refused(stream);
        framer_cut(&stream->framer, cause);
    } else if (stream->state == STREAM_AT_BOUNDARY && stream->current) {
        stream_start_resync(stream, target(connection));
    }
    close_request(connection);
}

void requests_enter_tunnel(HttpConnection *connection) {
    Stream *stream = &connection->client;
    if (stream->state == STREAM_IN_MESSAGE || stream->state == STREAM_CLOSED)
        return;
    close_request(connection);
    stream_give_up(stream, STREAM_OPAQUE);
}
