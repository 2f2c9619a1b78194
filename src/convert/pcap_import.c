// pcap and pcapng, read with libpcap.
#include "convert/importer.h"

#include "base/error.h"
#include "base/terminal.h"
#include "convert/reassembly.h"

#include <inttypes.h>
#include <pcap/pcap.h>
#include <stdio_ext.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcap_t, pcap_close)

// The end of the year 9999: a damaged time must not overflow.
#define LATEST_SECOND INT64_C(253402300799)

typedef struct {
    Importer *importer;
    struct bpf_program filter;
    int64_t start_us;
    uint64_t packet_count; // that can be read
    off_t damage_offset;
    char *damage; // libpcap's words, or NULL
    uint64_t filtered;
    uint64_t snapped;
    uint64_t kinds[PACKET_KIND_COUNT];
} PcapImport;

bool pcap_has_magic(Span start) {
    // Microseconds, nanoseconds, an old Linux variant, and pcapng.
    static const uint32_t magics[] = {0xa1b2c3d4, 0xa1b23c4d, 0xa1b2cd34, 0x0a0d0d0a};
    uint32_t magic = 0;
    memcpy(&magic, start.ptr, MIN(start.len, sizeof magic));
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++) {
        if (magic == magics[i] || magic == GUINT32_SWAP_LE_BE(magics[i]))
            return true;
    }
    return false;
}

static pcap_t *open_from_start(const Importer *importer, GError **error) {
    FILE *file = fdopen(dup(importer->fd), "rb");
    if (!file) {
        error_set_errno(error, "cannot read %s", importer->label);
        return NULL;
    }
    rewind(file);
    __fsetlocking(file, FSETLOCKING_BYCALLER);
    char reason[PCAP_ERRBUF_SIZE];
    pcap_t *pcap = pcap_fopen_offline(file, reason);
    if (!pcap) {
        (void)fclose(file);
        (void)fail_with(error, "%s has no readable pcap or pcapng header: %s", importer->label,
                        reason);
    }
    return pcap;
}

static int64_t time_of(const struct pcap_pkthdr *header) {
    // libpcap reads a pcap file's seconds as signed, which ends in 2038.
    int64_t seconds = header->ts.tv_sec < 0 ? (uint32_t)header->ts.tv_sec : header->ts.tv_sec;
    return MIN(seconds, LATEST_SECOND - 1) * G_USEC_PER_SEC +
           CLAMP(header->ts.tv_usec, 0, G_USEC_PER_SEC);
}

static bool prepare(PcapImport *import, pcap_t *pcap, GError **error) {
    int link = pcap_datalink(pcap);
    if (!packet_link_is_known(link))
        return fail_with(error,
                         "%s has link type %d (%s); import accepts Ethernet, loopback, raw IP and "
                         "Linux cooked captures",
                         import->importer->label, link,
                         pcap_datalink_val_to_description_or_dlt(link));
    const char *filter = import->importer->options->filter;
    if (filter && pcap_compile(pcap, &import->filter, filter, 1, PCAP_NETMASK_UNKNOWN) != 0)
        return fail_with(error, "--filter '%s' is not a BPF expression for this file: %s", filter,
                         pcap_geterr(pcap));
    return true;
}

// Finds the earliest time, which in a merged file is not the first, and any damage.
static bool survey(PcapImport *import, GError **error) {
    g_autoptr(pcap_t) pcap = open_from_start(import->importer, error);
    if (!pcap || !prepare(import, pcap, error))
        return false;
    for (;;) {
        import->damage_offset = ftello(pcap_file(pcap));
        struct pcap_pkthdr *header;
        const u_char *frame;
        int result = pcap_next_ex(pcap, &header, &frame);
        if (result == PCAP_ERROR)
            import->damage = g_strdup(pcap_geterr(pcap));
        if (result != 1)
            return true;
        if (!import->packet_count++ || time_of(header) < import->start_us)
            import->start_us = time_of(header);
    }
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

static void feed(PcapImport *import, pcap_t *pcap, Reassembly *reassembly) {
    struct pcap_pkthdr *header;
    const u_char *frame;
    for (uint64_t done = 0; done < import->packet_count; done++) {
        if (capture_writer_failed(import->importer->writer) ||
            pcap_next_ex(pcap, &header, &frame) != 1)
            return;
        terminal_progress("importing", done, import->packet_count);
        if (import->filter.bf_insns && !pcap_offline_filter(&import->filter, header, frame)) {
            import->filtered++;
            continue;
        }
        Segment segment;
        PacketKind kind =
            packet_decode(pcap_datalink(pcap), (Span){(const char *)frame, header->caplen},
                          header->len, &segment);
        import->kinds[kind]++;
        if (kind != PACKET_TCP)
            continue;
        import->snapped += segment.payload.len < segment.length;
        segment.time_us = time_of(header) - import->start_us;
        reassembly_add(reassembly, &segment);
    }
}

static void report_skipped(uint64_t count, const char *why) {
    if (count)
        terminal_say("Skipped %" PRIu64 " packet%s: %s", count, plural(count), why);
}

static void report_reading(const PcapImport *import, const ReassemblyTotals *totals) {
    terminal_say("Read %" PRIu64 " packet%s, with %" PRIu64 " TCP connection%s",
                 import->packet_count, plural(import->packet_count), totals->connections,
                 plural(totals->connections));
    report_skipped(import->filtered, "not matched by --filter");
    report_skipped(import->kinds[PACKET_NOT_IP], "not IP (ARP, for example)");
    report_skipped(import->kinds[PACKET_NOT_TCP], "not TCP (UDP or ICMP, for example)");
    report_skipped(import->kinds[PACKET_FRAGMENT], "IP fragments, which are not put together");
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
    g_autoptr(pcap_t) pcap = open_from_start(importer, error);
    if (!pcap || !importer_begin(importer, import->start_us, error))
        return false;
    g_autoptr(Reassembly) reassembly =
        reassembly_new(REASSEMBLY_WINDOW, write_event, importer->writer);
    feed(import, pcap, reassembly);
    ReassemblyTotals totals = reassembly_finish(reassembly);
    if (!capture_writer_failed(importer->writer)) {
        report_reading(import, &totals);
        importer->lost = report_loss(import, &totals);
    }
    return true;
}

bool import_pcap(Importer *importer, GError **error) {
    PcapImport import = {.importer = importer};
    bool done = survey(&import, error) && convert(&import, error);
    pcap_freecode(&import.filter);
    g_free(import.damage);
    return done;
}
