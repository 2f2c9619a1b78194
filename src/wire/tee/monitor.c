#include "wire/tee/monitor.h"

#include "core/base/terminal.h"
#include "wire/tee/tls_notices.h"

#include <inttypes.h>

enum {
    TICK_MS = 100
};

// A nearly full disk takes a small block and refuses a large one, which is not yet a recovery.
static const gint64 RECOVERY_US = (gint64)2 * G_USEC_PER_SEC;

void monitor_announce(const GArray *routes, const char *path) {
    for (guint i = 0; i < routes->len; i++) {
        const Route *route = &g_array_index(routes, Route, i);
        terminal_say("Listening on %s%s, forwarding to %s", route->tls ? "https://" : "",
                     route->bound, route->upstream->shown);
    }
    tls_announce_trust(routes_local_ca(routes));
    terminal_say("Recording to %s", path);
}

// GLib puts a no-break space before the unit, which scripts and ASCII terminals trip over.
static char *size_text(uint64_t bytes) {
    g_autofree char *text = g_format_size(bytes);
    return g_str_to_ascii(text, "C");
}

static void report_disk(Monitor *monitor, const SpoolStatus *disk) {
    Notices *notices = monitor->tee->notices;
    if (disk->stalled && !monitor->told_of_stall)
        notices_warn(notices, "the disk has stalled; traffic goes on, and waits in memory for %s",
                     monitor->path);
    monitor->told_of_stall = disk->stalled;

    gint64 now = g_get_monotonic_time();
    if (disk->lost_blocks > monitor->lost_blocks) {
        if (!monitor->told_of_loss)
            notices_warn(notices, "data is being lost: %s. Traffic goes on; the capture has a gap",
                         disk->cause);
        monitor->told_of_loss = true;
        monitor->lost_blocks = disk->lost_blocks;
        monitor->last_loss_us = now;
    } else if (monitor->told_of_loss && !disk->losing &&
               now - monitor->last_loss_us > RECOVERY_US) {
        notices_say(notices, "The capture is being written again.");
        monitor->told_of_loss = false;
    }
}

static void show_live_line(Monitor *monitor, const SpoolStatus *disk) {
    const Relays *relays = &monitor->tee->relays;
    g_autofree char *size = size_text(relays->bytes[0] + relays->bytes[1]);
    g_autofree char *line = g_strdup_printf(
        "%" PRIu64 " connection%s (%u open), %s%s -> %s ", relays->count, plural(relays->count),
        relays->open.length, size, disk->lost_blocks ? ", SOME LOST" : "", monitor->path);
    if (g_strcmp0(line, monitor->shown) != 0 && notices_status(monitor->tee->notices, line)) {
        g_free(monitor->shown);
        monitor->shown = g_steal_pointer(&line);
    }
}

static void on_tick(uv_timer_t *timer) {
    Monitor *monitor = timer->data;
    SpoolStatus disk = spool_status(monitor->tee->relays.event_buffer->spool);
    report_disk(monitor, &disk);
    if (monitor->live)
        show_live_line(monitor, &disk);
}

void monitor_start(Monitor *monitor) {
    uv_timer_init(monitor->tee->relays.loop, &monitor->tick);
    monitor->tick.data = monitor;
    uv_timer_start(&monitor->tick, on_tick, TICK_MS, TICK_MS);
}

void monitor_stop(Monitor *monitor) {
    uv_close((uv_handle_t *)&monitor->tick, NULL);
    g_clear_pointer(&monitor->shown, g_free);
}

static bool may_lack_https(const GArray *routes) {
    for (guint i = 0; i < routes->len; i++) {
        const Route *route = &g_array_index(routes, Route, i);
        if (route->tls && !route->upstream->is_tls)
            return true;
    }
    return false;
}

void monitor_sum_up(const Monitor *monitor, const SpoolStatus *disk, const char *next_command) {
    const Relays *relays = &monitor->tee->relays;
    uint64_t failed = monitor->tee->failed_connects;
    g_autofree char *from_clients = size_text(relays->bytes[CAPTURE_FROM_CLIENT]);
    g_autofree char *from_servers = size_text(relays->bytes[CAPTURE_FROM_SERVER]);
    g_autofree char *lost = size_text(disk->lost_bytes);
    terminal_say("Recorded %" PRIu64 " connection%s in %s: %s from clients, %s from servers",
                 relays->count, plural(relays->count), monitor->path, from_clients, from_servers);
    if (failed)
        terminal_warn("%" PRIu64 " connection%s could not reach the upstream", failed,
                      plural(failed));
    for (CaptureDirection side = CAPTURE_FROM_CLIENT; side <= CAPTURE_FROM_SERVER; side++) {
        uint64_t count = monitor->tee->tls_failures[side];
        if (count)
            terminal_warn("TLS with the %s failed on %" PRIu64 " connection%s",
                          side == CAPTURE_FROM_CLIENT ? "client" : "upstream", count,
                          plural(count));
    }
    if (disk->lost_blocks)
        terminal_warn("data was lost, %s of traffic in all: %s", lost, disk->cause);
    if (disk->sync_failure[0])
        terminal_warn("the capture may not be whole: %s", disk->sync_failure);
    if (!relays->count)
        terminal_say("No client connected. Point it at the --listen address, not at the server.");
    else if (failed == relays->count)
        terminal_say("Nothing reached the server. Is it listening at the --upstream address?");
    else if (g_hash_table_size(monitor->tee->told_of_tls) && !relays->bytes[CAPTURE_FROM_SERVER])
        terminal_say("Nothing was answered. The first warning above says why.");
    else if (relays->bytes[CAPTURE_FROM_CLIENT] && !relays->bytes[CAPTURE_FROM_SERVER] &&
             may_lack_https(monitor->tee->routes))
        terminal_say("The server sent nothing. If it speaks TLS, begin --upstream with https://");
    else
        terminal_say("Next: %s", next_command);
}
