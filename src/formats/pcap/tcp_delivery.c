#include "formats/pcap/tcp_delivery.h"

static CaptureDirection direction_of(const TcpConnection *connection, int side) {
    return side == connection->client ? CAPTURE_FROM_CLIENT : CAPTURE_FROM_SERVER;
}

static void emit(const TcpConnection *connection, int side, CaptureEvent event) {
    event.connection = connection->number;
    event.direction = direction_of(connection, side);
    if (event.type != CAPTURE_DATA)
        event.time_us = connection->latest_us;
    connection->output->sink(&event, connection->output->context);
}

static void open_connection(TcpConnection *connection) {
    ReassemblyTotals *totals = &connection->output->totals;
    connection->number = ++totals->connections;
    totals->joined_late += connection->evidence != CLIENT_BY_HANDSHAKE;
    g_autoptr(GString) client = g_string_new(NULL);
    g_autoptr(GString) server = g_string_new(NULL);
    peer_append(client, &connection->peers[connection->client]);
    peer_append(server, &connection->peers[!connection->client]);
    emit(connection, connection->client,
         (CaptureEvent){.type = CAPTURE_OPEN,
                        .endpoints = {.client = span_of_buffer(client),
                                      .listen = span_of_buffer(server),
                                      .upstream = span_of_buffer(server),
                                      .scheme = SPAN("http"),
                                      .exact = true}});
}

static void skip_to(TcpConnection *connection, int side, int64_t position) {
    TcpStream *stream = &connection->sides[side].stream;
    if (position <= stream->next)
        return;
    uint64_t missing = (uint64_t)(position - stream->next);
    ReassemblyTotals *totals = &connection->output->totals;
    if (!totals->gaps++)
        totals->first_gap_connection = connection->number;
    totals->missing_bytes += missing;
    emit(connection, side, (CaptureEvent){.type = CAPTURE_GAP, .missing = missing});
    stream->next = position;
}

static void discard(TcpConnection *connection, int side, TcpPiece *piece) {
    connection->output->held -= TCP_PIECE_OVERHEAD + piece->len;
    tcp_stream_drop(&connection->sides[side].stream, piece);
}

// A keep-alive probe repeats the position before the next byte, with any byte in it. Where the true
// byte was not captured, only its loneliness gives it away.
static bool may_be_probe(const TcpPiece *piece) {
    return piece->len == 1 && (!piece->pushed || !piece->bytes[0]);
}

// Settles where a stream starts. Without its SYN, that is a gap unless a message starts there.
static void begin(TcpConnection *connection, int side) {
    TcpStream *stream = &connection->sides[side].stream;
    if (stream->next)
        return;
    stream->next = stream->lowest;
    if (stream->from_syn)
        return;
    TcpPiece *first = tcp_stream_first(stream);
    if (first && first->start == stream->next && may_be_probe(first)) {
        stream->next++;
        connection->output->totals.repeats++;
        discard(connection, side, first);
        first = tcp_stream_first(stream);
    }
    if (first &&
        !tcp_bytes_begin_message((Span){first->bytes, first->len}, direction_of(connection, side)))
        emit(connection, side,
             (CaptureEvent){.type = CAPTURE_GAP, .missing = CAPTURE_MISSING_UNKNOWN});
}

static void pass_piece(TcpConnection *connection, int side, TcpPiece *piece) {
    TcpSide *sender = &connection->sides[side];
    skip_to(connection, side, piece->start);
    // An answer that was captured before its question is not given a negative duration.
    sender->latest_us = MAX(piece->time_us, connection->sides[!side].latest_us);
    emit(connection, side,
         (CaptureEvent){.type = CAPTURE_DATA,
                        .time_us = sender->latest_us,
                        .data = {piece->bytes, piece->len}});
    sender->stream.next = tcp_piece_end(piece);
    discard(connection, side, piece);
}

// Marks what was sent before `position` and not captured. A FIN takes up one position too.
static void skip_uncaptured(TcpConnection *connection, int side, int64_t position) {
    const TcpStream *stream = &connection->sides[side].stream;
    if (stream->fin)
        skip_to(connection, side, MIN(position, stream->fin));
    else if (position != stream->next + 1 || position <= stream->highest)
        skip_to(connection, side, position);
}

// Passes on what `side` had sent when the other side sent `reply`.
static void pass_acknowledged(TcpConnection *connection, int side, const TcpPiece *reply) {
    TcpStream *stream = &connection->sides[side].stream;
    if (!stream->highest || !reply->acknowledges)
        return;
    // It may have been noted before the stream had a position to be near to.
    int64_t until = tcp_stream_position(stream, (uint32_t)reply->acknowledges);
    if (until <= stream->lowest)
        return;
    begin(connection, side);
    for (TcpPiece *piece; (piece = tcp_stream_first(stream)) && piece->start < until;) {
        if (piece->acknowledges > reply->start)
            return;
        pass_piece(connection, side, piece);
    }
    skip_uncaptured(connection, side, until);
}

static void pass_until(TcpConnection *connection, int side, int64_t until) {
    TcpStream *stream = &connection->sides[side].stream;
    begin(connection, side);
    for (TcpPiece *piece; (piece = tcp_stream_first(stream)) && piece->start < until;) {
        skip_to(connection, side, piece->start);
        pass_acknowledged(connection, !side, piece);
        pass_piece(connection, side, piece);
    }
    skip_to(connection, side, until);
}

// On a pipelined connection that began before the capture, the server may still be answering
// requests that were not captured. What it sent before it had the first captured one goes first.
static void pass_earlier_answers(TcpConnection *connection) {
    const TcpStream *client = &connection->sides[connection->client].stream;
    const TcpStream *server = &connection->sides[!connection->client].stream;
    if (client->from_syn || client->next)
        return;
    int64_t until = tcp_stream_first_acknowledging(server, client);
    if (until > server->lowest)
        pass_until(connection, !connection->client, until);
}

void tcp_connection_pass_on(TcpConnection *connection, TcpStep step) {
    connection->latest_us = MAX(connection->latest_us, step.time_us);
    if (!connection->number)
        open_connection(connection);
    TcpSide *sender = &connection->sides[step.side];
    if (!step.until || sender->fin_passed)
        return;
    if (step.side == connection->client)
        pass_earlier_answers(connection);
    pass_until(connection, step.side, step.until);
    sender->fin_passed = step.ends;
    if (step.ends)
        emit(connection, step.side, (CaptureEvent){.type = CAPTURE_FIN});
}

static bool was_refused(const TcpConnection *connection) {
    const TcpStream *client = &connection->sides[connection->client].stream;
    return connection->reset_by != connection->client && client->from_syn &&
           client->highest == client->lowest &&
           !connection->sides[!connection->client].stream.highest;
}

void tcp_connection_close(TcpConnection *connection) {
    for (int turn = 0; turn < 2; turn++) {
        int side = connection->client ^ turn;
        TcpSide *sender = &connection->sides[side];
        for (TcpPiece *past_fin; (past_fin = tcp_stream_first(&sender->stream));)
            discard(connection, side, past_fin);
        if (sender->stream.highest && !sender->fin_passed) {
            begin(connection, side);
            skip_uncaptured(connection, side, sender->known_sent);
        }
    }
    // A reset comes last, since bytes that were on their way are still captured after it.
    if (connection->reset && was_refused(connection))
        emit(connection, connection->reset_by,
             (CaptureEvent){.type = CAPTURE_CONNECT_FAILED, .data = SPAN("connection refused")});
    else if (connection->reset)
        emit(connection, connection->reset_by, (CaptureEvent){.type = CAPTURE_RESET});
    emit(connection, connection->client, (CaptureEvent){.type = CAPTURE_CLOSE});
}
