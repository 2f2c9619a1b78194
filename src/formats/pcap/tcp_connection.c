#include "formats/pcap/tcp_connection.h"

#include "decode/http2/opening.h"

enum {
    LARGEST_WINDOW = 1 << 30, // RFC 7323
    UNSCALED_WINDOW = 1 << 16
};

void tcp_connection_init(TcpConnection *connection, TcpOutput *output, const Peer peers[2]) {
    *connection = (TcpConnection){
        .output = output, .peers = {peers[0], peers[1]}, .client = peers[1].port > peers[0].port};
}

void tcp_connection_clear(TcpConnection *connection) {
    tcp_stream_clear(&connection->sides[0].stream);
    tcp_stream_clear(&connection->sides[1].stream);
}

bool tcp_bytes_begin_message(Span bytes, CaptureDirection sender) {
    if (sender == CAPTURE_FROM_SERVER)
        return span_starts_with(bytes, SPAN("HTTP/1.")) || http2_settings_begin(bytes);
    size_t method_end = span_skip(bytes, 0, G_CSET_A_2_Z "-");
    if (method_end < strlen("GET") || span_at(bytes, method_end) != ' ')
        return false;
    // A long target may run on into the next segment.
    size_t target_end = span_until(bytes, method_end + 1, " \r\n");
    return target_end == bytes.len ? span_at(bytes, method_end + 1) == '/'
                                   : span_starts_with(span_from(bytes, target_end), SPAN(" HTTP/"));
}

static bool has_ended(const TcpConnection *connection) {
    return connection->reset ||
           (connection->sides[0].stream.fin && connection->sides[1].stream.fin);
}

bool tcp_connection_is_over(const TcpConnection *connection) {
    const TcpStream *client = &connection->sides[connection->client].stream;
    const TcpStream *server = &connection->sides[!connection->client].stream;
    return has_ended(connection) || (!server->highest && client->highest == client->lowest);
}

static bool syn_belongs(const TcpConnection *connection, int side, const Segment *segment) {
    const TcpStream *stream = &connection->sides[side].stream;
    bool closing = connection->reset || stream->fin || connection->sides[!side].stream.fin;
    if (closing && !(segment->flags & TCP_FLAG_ACK))
        return false;
    if (!stream->highest)
        return true;
    int64_t lead = stream->lowest - tcp_stream_position(stream, segment->seq + 1);
    return lead == 0 || (!stream->from_syn && lead > 0 && lead < UNSCALED_WINDOW);
}

int64_t tcp_connection_distance(const TcpConnection *connection, int side, const Segment *segment) {
    if (segment->flags & TCP_FLAG_SYN)
        return syn_belongs(connection, side, segment) ? 0 : TCP_UNRELATED;
    const TcpStream *stream = &connection->sides[side].stream;
    int64_t distance = tcp_stream_distance(stream, segment->seq);
    // A reset need not carry a sequence number.
    if (segment->flags & TCP_FLAG_RST)
        return distance;
    bool past_end =
        stream->fin && segment->length && tcp_stream_position(stream, segment->seq) >= stream->fin;
    int64_t reach = has_ended(connection) ? UNSCALED_WINDOW : LARGEST_WINDOW;
    return past_end || distance > reach ? TCP_UNRELATED : distance;
}

static void name_client(TcpConnection *connection, int side, ClientEvidence evidence) {
    if (connection->number || evidence <= connection->evidence)
        return;
    connection->client = side;
    connection->evidence = evidence;
}

static void start_stream(TcpStream *stream, uint32_t seq) {
    int64_t start = tcp_stream_position(stream, seq);
    if (stream->from_syn || stream->next || tcp_stream_distance(stream, seq) > UNSCALED_WINDOW)
        return;
    tcp_stream_cover(stream, start, start);
    stream->from_syn = true;
}

static void take_syn(TcpConnection *connection, int side, const Segment *segment) {
    bool answer = segment->flags & TCP_FLAG_ACK;
    name_client(connection, answer ? !side : side, CLIENT_BY_HANDSHAKE);
    start_stream(&connection->sides[side].stream, segment->seq + 1);
    if (answer && segment->ack)
        start_stream(&connection->sides[!side].stream, segment->ack);
}

// Notes that all before `seq` was sent. Returns its position, or 0 if it cannot be placed.
static int64_t note_sent(TcpSide *side, uint32_t seq) {
    if (tcp_stream_distance(&side->stream, seq) > LARGEST_WINDOW)
        return 0;
    int64_t position = tcp_stream_position(&side->stream, seq);
    if (side->stream.highest)
        side->known_sent = MAX(side->known_sent, position);
    return position;
}

static void take_payload(TcpConnection *connection, int side, const Segment *segment,
                         const TcpPiece *model) {
    if (connection->evidence == CLIENT_BY_PORT) {
        if (tcp_bytes_begin_message(segment->payload, CAPTURE_FROM_SERVER))
            name_client(connection, !side, CLIENT_BY_CONTENT);
        else if (tcp_bytes_begin_message(segment->payload, CAPTURE_FROM_CLIENT))
            name_client(connection, side, CLIENT_BY_CONTENT);
    }
    bool conflict = false;
    size_t taken =
        tcp_stream_insert(&connection->sides[side].stream, model, segment->payload, &conflict);
    TcpOutput *output = connection->output;
    output->held += taken;
    output->totals.repeats += !taken;
    // A keep-alive probe's one byte may be anything.
    output->totals.conflicts += conflict && segment->length > 1;
}

static void take_reset(TcpConnection *connection, int side, const Segment *segment) {
    if (has_ended(connection))
        return;
    if (tcp_stream_distance(&connection->sides[side].stream, segment->seq) < UNSCALED_WINDOW &&
        segment->seq)
        note_sent(&connection->sides[side], segment->seq);
    connection->reset = true;
    connection->reset_by = side;
}

bool tcp_connection_take(TcpConnection *connection, int side, const Segment *segment,
                         TcpStep *step) {
    *step = (TcpStep){.side = side, .time_us = segment->time_us};
    if (segment->flags & TCP_FLAG_RST) {
        take_reset(connection, side, segment);
        return true;
    }
    bool syn = segment->flags & TCP_FLAG_SYN;
    bool fin = segment->flags & TCP_FLAG_FIN;
    if (syn)
        take_syn(connection, side, segment);
    // Tools that make up packets leave the field at 0.
    bool acknowledges = segment->flags & TCP_FLAG_ACK && segment->ack;
    TcpStream *stream = &connection->sides[side].stream;
    TcpPiece model = {.start = tcp_stream_position(stream, segment->seq + syn),
                      .time_us = segment->time_us,
                      .acknowledges =
                          acknowledges ? note_sent(&connection->sides[!side], segment->ack) : 0,
                      .pushed = segment->flags & TCP_FLAG_PSH};
    if (!segment->length && !fin) {
        note_sent(&connection->sides[side], segment->seq);
        return syn;
    }
    step->until = model.start + (int64_t)segment->length;
    tcp_stream_cover(stream, model.start, step->until);
    if (fin && !stream->fin && step->until == stream->highest)
        stream->fin = step->until;
    if (segment->payload.len)
        take_payload(connection, side, segment, &model);
    step->ends = fin && step->until == stream->fin;
    return true;
}
