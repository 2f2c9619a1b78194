#include "formats/pcap/pcapng_export.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "decode/http2/opening.h"
#include "formats/pcap/pcapng_writer.h"
#include "wire/capture/reader.h"

#include <inttypes.h>

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443,
    FIRST_DYNAMIC_PORT = 49152,
    DYNAMIC_PORTS = 16384,
    DECODE_AS_MAX = 512,
    // A gap must show in the sequence numbers, and stay within what a reader takes for one window.
    UNKNOWN_GAP = 1000,
    LARGEST_GAP = 1 << 29
};

typedef struct {
    uint64_t number;
    Peer peers[2]; // by direction, as are the rest
    uint32_t seqs[2];
    uint64_t offsets[2];
} ExportedConnection;

typedef struct {
    GString *out;
    GHashTable *wires; // by connection number
    int64_t time_us;   // of the event in hand
    uint64_t gaps;
    GString *decode_as; // tshark's flags for the ports that carried HTTP/2
} PcapngExport;

static void send_segment(PcapngExport *export, ExportedConnection *wire, CaptureDirection sender,
                         uint8_t flags, Span payload, Span comment) {
    CaptureDirection receiver = capture_opposite(sender);
    Segment segment = {.from = wire->peers[sender],
                       .to = wire->peers[receiver],
                       .seq = wire->seqs[sender],
                       .ack = flags & TCP_FLAG_ACK ? wire->seqs[receiver] : 0,
                       .flags = flags,
                       .payload = payload,
                       .time_us = export->time_us};
    pcapng_append_segment(export->out, &segment, comment);
    wire->seqs[sender] += (uint32_t)payload.len + !!(flags & (TCP_FLAG_SYN | TCP_FLAG_FIN));
}

static void send_flags(PcapngExport *export, ExportedConnection *wire, CaptureDirection sender,
                       uint8_t flags) {
    send_segment(export, wire, sender, flags | TCP_FLAG_ACK, SPAN_ABSENT, SPAN_ABSENT);
}

static void map_into_ipv6(Peer *peer) {
    if (peer->ip_version == 6)
        return;
    Peer mapped = {.address = {[10] = 0xff, [11] = 0xff}, .port = peer->port, .ip_version = 6};
    memcpy(mapped.address + 12, peer->address, 4);
    *peer = mapped;
}

// Where the capture has no numeric address, one from RFC 5737's range for documentation stands in.
static void choose_peers(ExportedConnection *wire, const CaptureEndpoints *endpoints) {
    Peer *client = &wire->peers[CAPTURE_FROM_CLIENT];
    Peer *server = &wire->peers[CAPTURE_FROM_SERVER];
    *client =
        (Peer){{192, 0, 2, 1}, (uint16_t)(FIRST_DYNAMIC_PORT + wire->number % DYNAMIC_PORTS), 4};
    *server = (Peer){{192, 0, 2, 2}, HTTP_PORT, 4};
    peer_parse(endpoints->client, client);
    if (!peer_parse(endpoints->listen, server) && !peer_parse(endpoints->upstream, server)) {
        Span address = endpoints->listen.len ? endpoints->listen : endpoints->upstream;
        uint64_t port;
        size_t colon = span_until(address, 0, ":");
        if (colon < address.len && span_to_uint64(span_from(address, colon + 1), &port))
            server->port = (uint16_t)port;
    }
    // The bytes are the plain ones, and on port 443 Wireshark would take them for TLS.
    if (span_equal(endpoints->scheme, SPAN("https")) && server->port == HTTPS_PORT)
        server->port = HTTP_PORT;
    if (client->ip_version != server->ip_version) {
        map_into_ipv6(client);
        map_into_ipv6(server);
    }
}

// `event` need not be an OPEN, which may have been lost.
static ExportedConnection *open_wire(PcapngExport *export, const CaptureEvent *event) {
    ExportedConnection *wire = g_new0(ExportedConnection, 1);
    wire->number = event->connection;
    g_hash_table_insert(export->wires, &wire->number, wire);
    CaptureEndpoints endpoints =
        event->type == CAPTURE_OPEN ? event->endpoints : (CaptureEndpoints){0};
    choose_peers(wire, &endpoints);
    // Far apart, so that connections between the same ports are told apart.
    wire->seqs[CAPTURE_FROM_CLIENT] = (uint32_t)(wire->number * 0x9e3779b1U);
    wire->seqs[CAPTURE_FROM_SERVER] = (uint32_t)(wire->number * 0x85ebca6bU);

    g_autoptr(GString) comment = g_string_new(NULL);
    g_string_printf(comment, "ofcap connection %" PRIu64, wire->number);
    if (endpoints.upstream.len)
        terminal_escape(g_string_append(comment, ", upstream "), endpoints.upstream);
    if (span_equal(endpoints.scheme, SPAN("https")))
        g_string_append(comment, ", decrypted from TLS");
    send_segment(export, wire, CAPTURE_FROM_CLIENT, TCP_FLAG_SYN, SPAN_ABSENT,
                 span_of_buffer(comment));
    send_flags(export, wire, CAPTURE_FROM_SERVER, TCP_FLAG_SYN);
    send_flags(export, wire, CAPTURE_FROM_CLIENT, 0);
    return wire;
}

static void skip_bytes(PcapngExport *export, ExportedConnection *wire, CaptureDirection sender,
                       uint64_t count) {
    export->gaps++;
    wire->seqs[sender] +=
        (uint32_t)(count == CAPTURE_MISSING_UNKNOWN ? UNKNOWN_GAP : MIN(count, LARGEST_GAP));
    send_segment(export, wire, sender, TCP_FLAG_ACK, SPAN_ABSENT,
                 SPAN("The capture lacks the bytes before this packet."));
}

static void skip_to(PcapngExport *export, ExportedConnection *wire, CaptureDirection sender,
                    uint64_t offset) {
    if (offset <= wire->offsets[sender])
        return;
    skip_bytes(export, wire, sender, offset - wire->offsets[sender]);
    wire->offsets[sender] = offset;
}

static void send_data(PcapngExport *export, ExportedConnection *wire, CaptureDirection sender,
                      Span data) {
    wire->offsets[sender] += data.len;
    while (data.len) {
        Span payload = span_slice(data, 0, MIN(data.len, PCAPNG_PAYLOAD_MAX));
        data = span_from(data, payload.len);
        send_segment(export, wire, sender, TCP_FLAG_ACK | TCP_FLAG_PSH, payload, SPAN_ABSENT);
    }
}

// Wireshark finds HTTP/1 on any port, but not HTTP/2.
static void note_http2_port(PcapngExport *export, const ExportedConnection *wire) {
    g_autofree char *flag =
        g_strdup_printf(" -d tcp.port==%u,http2", wire->peers[CAPTURE_FROM_SERVER].port);
    if (export->decode_as->len < DECODE_AS_MAX && !strstr(export->decode_as->str, flag))
        g_string_append(export->decode_as, flag);
}

static void send_event(PcapngExport *export, ExportedConnection *wire, const CaptureEvent *event) {
    CaptureDirection sender = event->direction;
    skip_to(export, wire, sender, event->offset);
    switch (event->type) {
    case CAPTURE_DATA:
        if (!event->offset && span_starts_with(event->data, HTTP2_PREFACE))
            note_http2_port(export, wire);
        send_data(export, wire, sender, event->data);
        break;
    case CAPTURE_GAP:
        if (event->missing == CAPTURE_MISSING_UNKNOWN)
            skip_bytes(export, wire, sender, event->missing);
        else
            skip_to(export, wire, sender, event->offset + event->missing);
        break;
    case CAPTURE_FIN:
        send_segment(export, wire, sender, TCP_FLAG_FIN | TCP_FLAG_ACK, SPAN_ABSENT,
                     event->is_tls_cut ? SPAN("TLS ended without close_notify.") : SPAN_ABSENT);
        send_flags(export, wire, capture_opposite(sender), 0);
        break;
    case CAPTURE_RESET:
    case CAPTURE_CONNECT_FAILED:
        send_flags(export, wire, sender, TCP_FLAG_RST);
        break;
    case CAPTURE_TLS_FAILED:
        send_segment(export, wire, sender, TCP_FLAG_RST | TCP_FLAG_ACK, SPAN_ABSENT, event->data);
        break;
    case CAPTURE_CLOSE:
        skip_to(export, wire, CAPTURE_FROM_CLIENT, event->totals[CAPTURE_FROM_CLIENT]);
        skip_to(export, wire, CAPTURE_FROM_SERVER, event->totals[CAPTURE_FROM_SERVER]);
        g_hash_table_remove(export->wires, &event->connection);
        break;
    default:
        break;
    }
}

bool export_pcapng(const char *capture_path, Output *output, bool *lost, GError **error) {
    g_autoptr(CaptureReader) reader = capture_reader_open(capture_path, error);
    if (!reader)
        return false;
    g_autoptr(GHashTable) wires = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_autoptr(GString) decode_as = g_string_new(NULL);
    PcapngExport export = {.out = output_buffer(output), .wires = wires, .decode_as = decode_as};
    pcapng_append_start(export.out);
    for (CaptureEvent event; capture_reader_next(reader, &event, error);) {
        if (!event.connection)
            continue;
        if (event.type == CAPTURE_OPEN && !event.endpoints.exact)
            return fail_with(error,
                             "%s was rebuilt from HAR and holds no wire bytes to make packets of; "
                             "use --format har",
                             capture_path);
        export.time_us = capture_reader_start_us(reader) + event.time_us;
        ExportedConnection *wire = g_hash_table_lookup(wires, &event.connection);
        send_event(&export, wire ? wire : open_wire(&export, &event), &event);
        terminal_progress("exporting", capture_reader_position(reader),
                          capture_reader_size(reader));
        if (!output_drain(output, error))
            return false;
    }
    if (*error)
        return false;
    if (decode_as->len)
        terminal_say("To see its HTTP/2, give wireshark or tshark:%s", decode_as->str);
    if (export.gaps)
        terminal_warn("%s has %" PRIu64 " gap%s, which Wireshark shows as segments not captured",
                      capture_path, export.gaps, plural(export.gaps));
    *lost = capture_reader_report(reader) || export.gaps;
    return true;
}
