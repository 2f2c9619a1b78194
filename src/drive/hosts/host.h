// The servers of the [host NAME] sections: started afresh or reset, waited for, and ended. A host
// also ends when ofcap does, however that happens. docs/hosts.md describes what a user sees.
//
// Any number may run at once, each used by one thread.
#pragma once

#include "core/base/arena.h"
#include "drive/hosts/supervisor.h"
#include "model/rules/rules.h"
#include "wire/net/address.h"

// It owns all but `config`, which must outlive it.
typedef struct {
    const HostConfig *config;
    Address *address; // resolved, and prepared for TLS
    TlsOptions tls;
    const char *state;  // NULL without `start`
    int64_t started_us; // by the wall clock, just before seeding and starting, or resetting

    // Private:
    Arena arena;
    Supervisor *supervisor;
    struct HostLog *log;
    int port_claim;
} Host;

// Whether `text`, given where an address could stand, names a host; rules_host then finds it. No
// address can be a name. `rules` may be NULL.
bool host_is_name(const Rules *rules, const char *text);

// Returns once the host is ready. Its output is kept under `dir`. If it does not come up, the error
// quotes its last lines and has the code OFCAP_ERROR_LINES; prefix it, and do not copy its text.
// `tls` holds the flags, whose text outlives the host.
Host *host_start(const HostConfig *config, const char *dir, const TlsOptions *tls, GError **error);

// Waits that long at most for all that `start` ran to end, and then says how: "exited with status
// 3", for g_free. NULL while it runs, and for a host that has an `address`.
char *host_ending(Host *host, int wait_ms);

// Appends the end of its output and where the rest is, on lines of their own, each after a newline,
// indented and escaped. Nothing if it printed nothing. Report them with fail_with_lines or
// terminal_say_lines.
void host_append_last_lines(GString *out, const Host *host);

// Runs `stop`, ends the host's processes, removes its state, and frees it. NULL is fine.
void host_stop(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_stop)

// Gives `request` to the `sign` command, which `config` must have, and appends what that prints.
// `host` may be NULL.
bool host_sign(const HostConfig *config, const Host *host, Span request, GString *out,
               GError **error);
