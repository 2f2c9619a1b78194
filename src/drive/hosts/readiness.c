#include "drive/hosts/readiness.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/hosts/probe.h"

#include <poll.h>

enum {
    CLOSED_PAUSE_MS = 4,
    OPEN_PAUSE_MS = 25, // each request is a line in the server's output
    // For one answer. It doubles, since a server may drop a request that came early, or be slow.
    FIRST_PROBE_TIMEOUT_MS = 2000,
    NOTICE_AFTER_MS = 10000
};

GPtrArray *loopback_addresses(uint16_t port, bool is_tls) {
    static const char *const hosts[] = {"127.0.0.1", "[::1]"};
    GPtrArray *addresses = g_ptr_array_new_with_free_func((GDestroyNotify)address_free);
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        g_autofree char *text =
            g_strdup_printf("%s%s:%u", is_tls ? "https://" : "", hosts[i], port);
        Address *address = address_parse("a host", text, ADDRESS_TO_CONNECT, NULL);
        (void)address_resolve(address, NULL); // else it has nothing to try
        g_ptr_array_add(addresses, address);
    }
    return addresses;
}

// `index` becomes that of the address which took the connection.
static int probe_each(const Probe *probe, const GPtrArray *addresses, guint *index) {
    for (*index = 0; *index < addresses->len; ++*index) {
        int result = probe_run(probe, addresses->pdata[*index]);
        if (result != PROBE_CLOSED)
            return result;
    }
    return PROBE_CLOSED;
}

bool any_is_listening(const GPtrArray *addresses) {
    Probe probe = {.deadline = deadline_in(FIRST_PROBE_TIMEOUT_MS)};
    return probe_each(&probe, addresses, &(guint){0}) != PROBE_CLOSED;
}

// For g_free.
static char *describe(const HostConfig *config, const Address *address, int result) {
    if (result == PROBE_CLOSED && config->start)
        return g_strdup_printf("nothing listens on port %u, which the command gets as $PORT",
                               address->port);
    if (result == PROBE_CLOSED)
        return g_strdup_printf("nothing listens at %s", address->text);
    if (result == PROBE_NO_HANDSHAKE)
        return g_strdup_printf("%s takes connections, but finishes no TLS handshake",
                               address->text);
    if (result == PROBE_NO_CERTIFICATE)
        return g_strdup_printf("%s refuses the TLS handshake, and may have no certificate for the "
                               "name that it is asked for; give its name with 'server_name = NAME'",
                               address->text);
    // A TLS port answers a plain request with nothing or with 400.
    const char *hint = address->is_tls || (result != PROBE_OPEN && result != 400) ? ""
                       : config->start ? "; if it speaks TLS, add 'tls = yes'"
                                       : "; if it speaks TLS, begin its address with https://";
    if (result == PROBE_OPEN)
        return g_strdup_printf("GET %s gets no HTTP answer%s", config->ready, hint);
    return g_strdup_printf("GET %s answers %d, not 2xx%s", config->ready, result, hint);
}

static void set_ended(const Supervisor *server, GError **error) {
    g_autofree char *failure = supervisor_failure(server);
    if (failure)
        (void)fail_with(error, "its command %s", failure);
    else
        (void)fail_with(error, "its command ended, but must run the server in the foreground");
}

Address *await_readiness(const HostConfig *config, const TlsOptions *tls, GPtrArray *addresses,
                         Supervisor *server, int seconds, GError **error) {
    g_autoptr(Address) advertised =
        config->advertises ? address_parse("", config->advertises, ADDRESS_TO_CONNECT, NULL) : NULL;
    Probe probe = {config->ready, advertised ? advertised->text : config->advertises,
                   .server = server, .tls = tls, .error = error};
    Deadline deadline = deadline_in((int64_t)seconds * 1000);
    Deadline notice = deadline_in(NOTICE_AFTER_MS);
    int furthest = PROBE_CLOSED;
    for (int64_t probe_timeout_ms = FIRST_PROBE_TIMEOUT_MS;;) {
        probe.deadline.ms = MIN(deadline_in(probe_timeout_ms).ms, deadline.ms);
        guint index;
        int result = probe_each(&probe, addresses, &index);
        if (result == PROBE_FAILED)
            return NULL;
        if (server && supervisor_wait(server, 0)) {
            set_ended(server, error);
            return NULL;
        }
        if (config->ready ? result / 100 == 2 : result == PROBE_OPEN)
            return g_ptr_array_steal_index(addresses, index);
        // The last probe may have been cut short, and would hide the status that others got.
        furthest = result > PROBE_OPEN ? result : MAX(furthest, result);
        g_autofree char *state = describe(config, addresses->pdata[0], furthest);
        if (deadline_has_passed(deadline)) {
            (void)fail_with(error, "after %d s, %s", seconds, state);
            return NULL;
        }
        if (deadline_has_passed(notice)) {
            terminal_say("Waiting up to %d s for host %s: %s", seconds, config->name, state);
            notice.ms = INT64_MAX;
        }
        // A server that chooses its certificate by name has none for a number.
        probe.asks_for_localhost ^= result == PROBE_NO_CERTIFICATE;
        probe_timeout_ms *= deadline_has_passed(probe.deadline) ? 2 : 1;
        poll(NULL, 0, result == PROBE_CLOSED ? CLOSED_PAUSE_MS : OPEN_PAUSE_MS);
    }
}
