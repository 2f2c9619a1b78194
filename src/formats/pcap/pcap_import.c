#include "formats/pcap/pcap_import.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "formats/pcap/fragments.h"
#include "formats/pcap/packet_file.h"
#include "formats/pcap/reassembly.h"

#include <inttypes.h>
#include <sys/stat.h>

typedef struct {
    Importer *importer;
    int64_t start_us;      // FRAME_UNTIMED until a packet has a time
    uint64_t packet_count; // that can be read
    off_t damage_offset;
    char *damage;
    uint64_t other_links;
    uint64_t filtered;
    uint64_t snapped;
    uint64_t untimed;
    uint64_t kinds[PACKET_KIND_COUNT];
} PcapImport;

static PacketFile *open_packets(const Importer *importer, GError **error) {
    return packet_file_open(importer->fd, importer->label, importer->options->filter, error);
}

// Finds the earliest time, which in a merged file is not the first; any damage; and any reason to
// refuse the file.
static bool scan_packets(PcapImport *import, GError **error) {
    g_autoptr(PacketFile) file = open_packets(import->importer, error);
    if (!file)
        return false;
    Frame frame = {0};
    struct stat status = {0};
    (void)fstat(import->importer->fd, &status);
    // The few bytes between frames are left out of the count.
    for (uint64_t read = 0; packet_file_next(file, &frame); read += frame.bytes.len) {
        terminal_progress("reading the packets", read, (uint64_t)status.st_size);
        import->packet_count++;
        if (frame.time_us != FRAME_UNTIMED &&
            (import->start_us == FRAME_UNTIMED || frame.time_us < import->start_us))
            import->start_us = frame.time_us;
        if (!packet_link_is_known(frame.link))
            import->other_links++;
        else
            (void)packet_file_chooses(file, &frame, error);
        if (*error)
            return false;
    }
    if (import->packet_count && import->other_links == import->packet_count)
        return fail_with(error,
                         "%s has link type %d (%s); import accepts Ethernet, loopback, raw IP and "
                         "Linux cooked captures",
                         import->importer->label, frame.link, packet_file_link_name(frame.link));
    import->start_us = MAX(import->start_us, 0);
    import->damage = g_strdup(packet_file_damage(file, &import->damage_offset));
    return true;
}

static void write_event(const CaptureEvent *event, void *context) {
    CaptureWriter *writer = context;
    uint64_t connection = event->connection;
    switch (event->type) {
    case CAPTURE_OPEN:
        capture_write_open(writer, event->time_us, &event->endpoints);
        break;
    case CAPTURE_DATA:
        capture_write_data(writer, connection, event->direction, event->time_us, event->data);
        break;
    case CAPTURE_GAP:
        capture_write_gap(writer, connection, event->direction, event->time_us, event->missing);
        break;
    case CAPTURE_FIN:
        capture_write_fin(writer, connection, event->direction, event->time_us);
        break;
    case CAPTURE_RESET:
        capture_write_reset(writer, connection, event->direction, event->time_us);
        break;
    case CAPTURE_CONNECT_FAILED:
        capture_write_connect_failed(writer, connection, event->time_us, "connection refused");
        break;
    default:
        capture_write_close(writer, connection, event->time_us);
    }
}

// False unless it holds a segment to keep. Fragments are joined before the filter sees them, since
// only the first has the ports.
static bool take_frame(PcapImport *import, PacketFile *file, Fragments *fragments, Frame frame,
                       Segment *segment) {
    PacketKind kind = packet_decode(frame.link, frame.bytes, frame.wire_length, segment);
    Joined joined = JOINED_WHOLE;
    if (kind == PACKET_FRAGMENT) {
        joined = fragments_add(fragments, &frame);
        if (joined == JOINED_NOTHING)
            return false;
        kind = packet_decode(frame.link, frame.bytes, frame.wire_length, segment);
    }
    if (!packet_file_chooses(file, &frame, NULL)) {
        import->filtered++;
        return false;
    }
    // A first fragment need not hold all of TCP's header.
    import->kinds[kind] += joined == JOINED_WHOLE || kind != PACKET_MALFORMED;
    // The stream ends after the last fragment, not after this one.
    if (joined == JOINED_START)
        segment->flags &= (uint8_t)~TCP_FLAG_FIN;
    return kind == PACKET_TCP;
}

static void feed(PcapImport *import, PacketFile *file, Reassembly *reassembly) {
    g_autoptr(Fragments) fragments = fragments_new();
    Frame frame;
    int64_t time_us = import->start_us;
    for (uint64_t done = 0; done < import->packet_count; done++) {
        if (capture_writer_failed(import->importer->writer) || !packet_file_next(file, &frame))
            break;
        terminal_progress("importing", done, import->packet_count);
        import->untimed += frame.time_us == FRAME_UNTIMED;
        frame.time_us = time_us = frame.time_us == FRAME_UNTIMED ? time_us : frame.time_us;
        Segment segment;
        if (!packet_link_is_known(frame.link) ||
            !take_frame(import, file, fragments, frame, &segment))
            continue;
        import->snapped += segment.payload.len < segment.length;
        segment.time_us = time_us - import->start_us;
        reassembly_add(reassembly, &segment);
    }
    import->kinds[PACKET_FRAGMENT] += fragments_unused(fragments);
}

static void report_skipped(uint64_t count, const char *why) {
    if (count)
        terminal_say("Skipped %" PRIu64 " packet%s: %s", count, plural(count), why);
}

static void report_reading(const PcapImport *import, const ReassemblyTotals *totals) {
    terminal_say("Read %" PRIu64 " packet%s, with %" PRIu64 " TCP connection%s",
                 import->packet_count, plural(import->packet_count), totals->connections,
                 plural(totals->connections));
    report_skipped(import->other_links, "on an interface whose link type is not read");
    report_skipped(import->filtered, "not matched by --filter");
    report_skipped(import->kinds[PACKET_NOT_IP], "not IP (ARP, for example)");
    report_skipped(import->kinds[PACKET_NOT_TCP], "not TCP (UDP or ICMP, for example)");
    report_skipped(import->kinds[PACKET_FRAGMENT],
                   "IP fragments whose other parts are missing or disagree");
    report_skipped(import->kinds[PACKET_CUT], "headers cut off by the snap length");
    report_skipped(import->kinds[PACKET_MALFORMED], "malformed headers");
    report_skipped(totals->repeats, "no new bytes (retransmissions and keep-alive probes)");
    if (!totals->connections)
        terminal_warn("%s gave no TCP connection, so the capture is empty",
                      import->importer->label);
    if (totals->joined_late)
        terminal_warn("%" PRIu64 " connection%s began before the first captured packet; earlier "
                      "messages are not there",
                      totals->joined_late, plural(totals->joined_late));
    if (import->untimed)
        terminal_warn("the file gives no time for %" PRIu64
                      " packet%s, so durations there are too short",
                      import->untimed, plural(import->untimed));
    if (totals->conflicts)
        terminal_warn("%" PRIu64 " retransmission%s differed from the original, which was kept",
                      totals->conflicts, plural(totals->conflicts));
}

static bool report_loss(const PcapImport *import, const ReassemblyTotals *totals) {
    if (import->snapped)
        terminal_warn("the snap length cut %" PRIu64 " packet%s short; capture with tcpdump -s 0",
                      import->snapped, plural(import->snapped));
    if (totals->gaps)
        terminal_warn("the packets lack %" PRIu64 " byte%s of the traffic, marked as %" PRIu64
                      " gap%s; the first is on connection %" PRIu64,
                      totals->missing_bytes, plural(totals->missing_bytes), totals->gaps,
                      plural(totals->gaps), totals->first_gap_connection);
    if (import->damage)
        terminal_warn("%s is cut or damaged at byte %jd, packet %" PRIu64
                      ", and was read up to there: %s",
                      import->importer->label, (intmax_t)import->damage_offset,
                      import->packet_count + 1, import->damage);
    return totals->gaps || import->damage || import->kinds[PACKET_CUT];
}

static bool convert(PcapImport *import, GError **error) {
    Importer *importer = import->importer;
    g_autoptr(PacketFile) file = open_packets(importer, error);
    if (!file || !importer_begin(importer, import->start_us, error))
        return false;
    g_autoptr(Reassembly) reassembly =
        reassembly_new(REASSEMBLY_WINDOW, write_event, importer->writer);
    feed(import, file, reassembly);
    ReassemblyTotals totals = reassembly_finish(reassembly);
    if (!capture_writer_failed(importer->writer)) {
        report_reading(import, &totals);
        importer->lost = report_loss(import, &totals);
    }
    return true;
}

bool import_pcap(Importer *importer, GError **error) {
    PcapImport import = {.importer = importer, .start_us = FRAME_UNTIMED};
    bool done = scan_packets(&import, error) && convert(&import, error);
    g_free(import.damage);
    return done;
}
