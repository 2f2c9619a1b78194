#include "drive/hosts/host.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/hosts/deadline.h"
#include "drive/hosts/environment.h"
#include "drive/hosts/host_tls.h"
#include "drive/hosts/log.h"
#include "drive/hosts/port.h"
#include "drive/hosts/readiness.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

// Each takes the seed as $1 and the command as $2. A folder's own mode would replace STATE's.
#define THEN_START " && exec /bin/sh -c \"$2\""
#define FOLDER_SEED_SCRIPT "cp -a -- \"$1/.\" \"$STATE\" && chmod 700 \"$STATE\"" THEN_START
#define FILE_SEED_SCRIPT "cp -p -- \"$1\" \"$STATE\"" THEN_START

enum {
    START_SECONDS = 90,
    STOP_SECONDS = 30,
    REACH_SECONDS = 1, // for a running server that nothing says to wait for
    MAX_STARTS = 3,
    STATE_MODE = 0700
};

bool host_is_name(const Rules *rules, const char *text) {
    return rules && rules_host(rules, text);
}

// Under /tmp and not TMPDIR, so that it has room for a Unix socket's name, and is as long on every
// machine. mkdtemp's capitals would not do as the name of a container's project.
static char *make_state(GError **error) {
    const char *parent = access("/tmp", W_OK) == 0 ? "/tmp" : g_get_tmp_dir();
    for (;;) {
        g_autofree char *path = g_strdup_printf("%s/ofcap-%08x", parent, g_random_int());
        if (mkdir(path, STATE_MODE) == 0)
            return g_steal_pointer(&path);
        if (errno != EEXIST) {
            error_set_errno(error, "cannot create the folder %s", path);
            return NULL;
        }
    }
}

// The seed is copied under the supervisor too, so that Ctrl-C leaves no half of a large one.
static bool launch(Host *host, uint16_t port, GError **error) {
    const HostConfig *config = host->config;
    struct stat seed = {0};
    if (config->seed && stat(config->seed, &seed) != 0)
        return fail_errno(error, "cannot read its seed %s", config->seed);
    host->started_us = g_get_real_time();
    if (!(host->state = make_state(error)))
        return false;
    const char *script = S_ISDIR(seed.st_mode) ? FOLDER_SEED_SCRIPT : FILE_SEED_SCRIPT;
    const char *seeded[] = {"sh", "-c", script, "sh", config->seed, config->start, NULL};
    const char *plain[] = {"sh", "-c", config->start, NULL};
    g_auto(GStrv) environment = host_environment(port, host->state);
    SupervisedCommand command = {config->seed ? seeded : plain,
                                 environment,
                                 .input = -1,
                                 .output = host->log->fd,
                                 .errors = host->log->fd,
                                 .is_server = true,
                                 .stop = config->stop,
                                 .stop_seconds = deadline_seconds(STOP_SECONDS, NULL),
                                 .folder = host->state};
    if (!(host->supervisor = supervisor_start(command, error)))
        rmdir(host->state);
    return host->supervisor != NULL;
}

// Undoes start_server, and returns the supervisor's faults.
static int end_server(Host *host) {
    int faults = host->supervisor ? supervisor_end(g_steal_pointer(&host->supervisor)) : 0;
    if (faults & SUPERVISION_LEFT_PROCESS)
        terminal_warn("a process of host %s could not be ended", host->config->name);
    if (faults & SUPERVISION_LEFT_FOLDER)
        terminal_warn("could not remove %s, the state of host %s", host->state, host->config->name);
    if (host->port_claim >= 0)
        close(host->port_claim);
    host->port_claim = -1;
    g_free((char *)g_steal_pointer(&host->state));
    return faults;
}

static bool start_server(Host *host, const TlsOptions *flags, int seconds, GError **error) {
    for (int starts = 1;; starts++) {
        uint16_t port = host->config->port;
        if (!port && (host->port_claim = port_claim(&port, error)) < 0)
            return false;
        g_autoptr(GPtrArray) addresses =
            loopback_addresses(port, host_config_speaks_tls(host->config));
        if (host->config->port && any_is_listening(addresses))
            return fail_with(error, "its port %u is already in use; stop the server that has it",
                             port);
        if (!launch(host, port, error))
            return false;
        host->tls = host_tls_options(&host->arena, host->config, flags, host->state);
        host->address =
            await_readiness(host->config, &host->tls, addresses, host->supervisor, seconds, error);
        // Once the command has failed, whatever has the port is another program, which was quicker.
        g_autofree char *failure =
            supervisor_wait(host->supervisor, 0) ? supervisor_failure(host->supervisor) : NULL;
        bool lost_port = !host->address && !host->config->port && failure && port_is_held(port);
        if (!lost_port || starts == MAX_STARTS)
            return host->address != NULL;
        g_clear_error(error);
        end_server(host);
    }
}

static bool run_reset(const Host *host, uint16_t port, int seconds, GError **error) {
    g_auto(GStrv) environment = host_environment(port, NULL);
    SupervisedCommand command = {(const char *[]){"sh", "-c", host->config->reset, NULL},
                                 environment, .input = -1, .output = host->log->fd,
                                 .errors = host->log->fd};
    g_autoptr(Supervisor) reset = supervisor_start(command, error);
    if (!reset)
        return false;
    for (Deadline deadline = deadline_in((int64_t)seconds * 1000); !supervisor_wait(reset, 100);) {
        if (deadline_has_passed(deadline))
            return fail_with(error, "'reset' did not end within %d s", seconds);
    }
    g_autofree char *failure = supervisor_failure(reset);
    return !failure || fail_with(error, "'reset' %s", failure);
}

static bool reach_server(Host *host, const TlsOptions *flags, int seconds, GError **error) {
    const HostConfig *config = host->config;
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func((GDestroyNotify)address_free);
    Address *address = address_parse("'address'", config->address, ADDRESS_TO_CONNECT, error);
    if (!address)
        return false;
    g_ptr_array_add(addresses, address);
    host->started_us = g_get_real_time();
    // The name is looked up afterwards, since a container that is made again may move.
    if ((config->reset && !run_reset(host, address->port, seconds, error)) ||
        !address_resolve(address, error))
        return false;
    host->tls = host_tls_options(&host->arena, config, flags, NULL);
    host->address =
        await_readiness(config, &host->tls, addresses, NULL,
                        config->reset || config->ready ? seconds : REACH_SECONDS, error);
    return host->address != NULL;
}

Host *host_start(const HostConfig *config, const char *dir, const TlsOptions *tls, GError **error) {
    if (!host_config_is_filled_in(config, error))
        return NULL;
    g_autoptr(Host) host = g_new(Host, 1);
    *host = (Host){.config = config, .port_claim = -1};
    int seconds = deadline_seconds(START_SECONDS, error);
    bool runs_command = config->start || config->reset;
    if (!seconds || (runs_command && !(host->log = host_log_open(dir, config->name, error))))
        return NULL;
    g_autoptr(GError) cause = NULL;
    if ((config->start ? start_server : reach_server)(host, tls, seconds, &cause))
        return g_steal_pointer(&host);
    g_autoptr(GString) lines = g_string_new(NULL);
    host_append_last_lines(lines, host);
    (void)fail_with_lines(error, "host %s did not come up: %s%s", config->name, cause->message,
                          lines->str);
    return NULL;
}

char *host_ending(Host *host, int wait_ms) {
    if (!host->supervisor || !supervisor_wait(host->supervisor, wait_ms))
        return NULL;
    return supervisor_failure(host->supervisor) ?: g_strdup("exited with status 0");
}

void host_append_last_lines(GString *out, const Host *host) {
    if (host->log && append_last_lines(out, host->log->fd))
        terminal_escape(g_string_append(out, "\n  All of its output is in "),
                        span_of_string(host->log->path));
}

void host_stop(Host *host) {
    if (!host)
        return;
    // There may be nothing to stop if it did not come up.
    if ((end_server(host) & SUPERVISION_STOP_FAILED) && host->address)
        terminal_warn("'stop' of host %s failed; see %s", host->config->name, host->log->path);
    g_clear_pointer(&host->address, address_free);
    g_clear_pointer(&host->log, host_log_free);
    arena_clear(&host->arena);
    g_free(host);
}
