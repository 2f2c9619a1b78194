#include "cli/command.h"
#include "cli/follow.h"
#include "cli/size.h"
#include "cli/tls_flags.h"
#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "drive/check/host_output.h"
#include "wire/net/alpn.h"
#include "wire/tee/descriptors.h"
#include "wire/tee/recording.h"

#include <unistd.h>

static char **listens;
static char **upstreams;
static char **shadows;
static char **shadow_words;
static char *name;
static char *rotate;
static char *cert;
static char *key;
static char *alpn;
static gboolean replace;
static gboolean watch;
static gboolean no_live_line;

static bool check_pairs(GError **error) {
    guint listen_count = listens ? g_strv_length(listens) : 0;
    guint upstream_count = upstreams ? g_strv_length(upstreams) : 0;
    if (!listen_count || !upstream_count)
        return fail_with(error,
                         "record needs %s, as in 'ofcap record --listen 8080 --upstream 8000'",
                         listen_count     ? "--upstream"
                         : upstream_count ? "--listen"
                                          : "--listen and --upstream");
    return listen_count == upstream_count ||
           fail_with(error, "each --listen needs its own --upstream, but there are %u and %u",
                     listen_count, upstream_count);
}

static bool has_https(char *const *addresses) {
    while (*addresses && g_ascii_strncasecmp(*addresses, "https://", strlen("https://")) != 0)
        addresses++;
    return *addresses != NULL;
}

static bool check_tls_flags(const GString *protocols, GError **error) {
    if (alpn && !protocols)
        return fail_with(error, "--alpn takes protocols such as h2 or h2,http/1.1, not '%s'", alpn);
    return listener_flags_check(cert, key, has_https(listens), error) && tls_flags_check(error);
}

static GStrvBuilder *begin_arguments(const Invocation *invocation, const char *command) {
    GStrvBuilder *builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "ofcap", command, "--dir", invocation->dir, NULL);
    if (invocation->rules)
        g_strv_builder_add_many(builder, "--rules", invocation->rules, NULL);
    return builder;
}

static char **watcher_arguments(const Invocation *invocation) {
    g_autoptr(GStrvBuilder) builder = begin_arguments(invocation, "tail");
    return g_strv_builder_end(builder);
}

static char **shadow_arguments(const Invocation *invocation) {
    g_autoptr(GStrvBuilder) builder = begin_arguments(invocation, "replay");
    g_strv_builder_add(builder, "--follow");
    for (char **address = shadows; *address; address++)
        g_strv_builder_add_many(builder, "--to", *address, NULL);
    if (shadow_flags.sample)
        g_strv_builder_add_many(builder, "--sample", shadow_flags.sample, NULL);
    if (shadow_flags.reads_only)
        g_strv_builder_add(builder, "--reads-only");
    if (shadow_words)
        g_strv_builder_addv(builder, (const char **)shadow_words);
    return g_strv_builder_end(builder);
}

static char *next_command(const Invocation *invocation) {
    GString *line = g_string_new("ofcap extract");
    invocation_append_flags(line, invocation);
    return g_string_free(line, FALSE);
}

// The servers behind the recorder.
typedef struct {
    Rules *rules;         // NULL unless one of them is given by name
    GPtrArray *hosts;     // those that are
    GPtrArray *addresses; // as text, for each --upstream, and then NULL
    GArray *tls;          // of TlsOptions, for each
} Upstreams;

static void upstreams_clear(Upstreams *servers) {
    g_array_unref(servers->tls);
    g_ptr_array_unref(servers->addresses);
    g_ptr_array_unref(servers->hosts);
    g_clear_pointer(&servers->rules, rules_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upstreams, upstreams_clear)

// The rules are read only for what is no address, so that a mistake in them stops nothing else.
static bool check_server(Upstreams *servers, const Invocation *invocation, const char *flag,
                         const char *text, GError **error) {
    g_autoptr(GError) fault = NULL;
    g_autoptr(Address) address = address_parse(flag, text, ADDRESS_TO_CONNECT, &fault);
    if (address)
        return true;
    if (!host_name_is_valid(text))
        return fail_with(error, "%s", fault->message);
    if (!servers->rules &&
        !(servers->rules = rules_load(invocation->dir, invocation->rules, error)))
        return false;
    return host_is_name(servers->rules, text) ||
           fail_with(error, "%s, or add [host %s] to %s", fault->message, text,
                     servers->rules->path);
}

static bool check_shadows(Upstreams *servers, const Invocation *invocation, GError **error) {
    if (shadow_words && !shadows)
        return fail_with(error, "--shadow-flag is for a shadow: add --shadow ADDR");
    if (shadows && g_strv_length(shadows) > MAX_HOSTS)
        return fail_with(error, "record takes --shadow once or twice, not %u times",
                         g_strv_length(shadows));
    for (char **text = shadows; text && *text; text++) {
        if (!check_server(servers, invocation, "--shadow", *text, error))
            return false;
    }
    return shadow_flags_read(&(ShadowOptions){0}, shadows != NULL, "--shadow ADDR", error);
}

static const Host *start_once(Upstreams *servers, const HostConfig *config, const char *dir,
                              GError **error) {
    for (guint i = 0; i < servers->hosts->len; i++) {
        const Host *host = servers->hosts->pdata[i];
        if (host->config == config)
            return host;
    }
    Host *host = host_start(config, dir, &tls_flags, error);
    if (host)
        g_ptr_array_add(servers->hosts, host);
    return host;
}

static bool start_upstreams(Upstreams *servers, const Invocation *invocation, GError **error) {
    for (char **text = upstreams; *text; text++) {
        if (!check_server(servers, invocation, "--upstream", *text, error))
            return false;
    }
    descriptors_fill_standard();
    for (char **text = upstreams; *text; text++) {
        const HostConfig *config = servers->rules ? rules_host(servers->rules, *text) : NULL;
        const Host *host = config ? start_once(servers, config, invocation->dir, error) : NULL;
        if (config && !host) {
            g_autoptr(Redactor) redactor = redactor_new(servers->rules);
            host_output_hide_in_error(redactor, error);
            return false;
        }
        g_ptr_array_add(servers->addresses, host ? host->address->shown : *text);
        g_array_append_vals(servers->tls, host ? &host->tls : &tls_flags, 1);
    }
    g_ptr_array_add(servers->addresses, NULL);
    if ((tls_flags.ca || tls_flags.insecure || tls_flags.client_cert) &&
        !has_https((char **)servers->addresses->pdata))
        terminal_warn(
            "the flags for a server's TLS do nothing, since no --upstream begins with https://");
    return true;
}

static void warn_of_ended_hosts(const Upstreams *servers) {
    for (guint i = 0; i < servers->hosts->len; i++) {
        Host *host = servers->hosts->pdata[i];
        g_autofree char *ending = host_ending(host, 0);
        if (!ending)
            continue;
        g_autoptr(Redactor) redactor = redactor_new(servers->rules);
        host_output_warn(host, "before the recording did", ending, redactor);
    }
}

static int run(const Invocation *invocation, GError **error) {
    if (invocation->child && !invocation->child[0]) {
        (void)fail_with(error, "no command follows '--'");
        return EXIT_TROUBLE;
    }
    if (replace && !name) {
        (void)fail_with(error, "--replace needs the --name of the recording to replace");
        return EXIT_TROUBLE;
    }
    g_auto(GStrv) watcher = watch ? watcher_arguments(invocation) : NULL;
    g_auto(GStrv) shadow = shadows ? shadow_arguments(invocation) : NULL;
    g_autofree char *next = next_command(invocation);
    g_autoptr(GString) protocols = alpn ? alpn_parse(span_of_string(alpn)) : NULL;
    RecordingOptions options = {
        .routes = {listens, .listener_tls = {cert, key, invocation->dir, tls_flags.legacy},
                   .protocols = protocols ? span_of_buffer(protocols) : SPAN_ABSENT},
        .capture = {.dir = invocation->dir, .name = name, .replace = replace, .can_replace = true},
        .command = invocation->child,
        .watcher = watcher,
        .shadow = shadow,
        .next_command = next,
        .live_line = !watch && !shadows && !no_live_line && isatty(STDERR_FILENO)};
    g_auto(Upstreams) servers = {.hosts = g_ptr_array_new_with_free_func((GDestroyNotify)host_stop),
                                 .addresses = g_ptr_array_new(),
                                 .tls = g_array_new(FALSE, FALSE, sizeof(TlsOptions))};
    if (!check_pairs(error) || !check_tls_flags(protocols, error) ||
        (rotate && !read_rotate_size(rotate, &options.capture.rotate, error)) ||
        !check_shadows(&servers, invocation, error) ||
        !start_upstreams(&servers, invocation, error))
        return EXIT_TROUBLE;
    options.routes.upstreams = (char **)servers.addresses->pdata;
    options.routes.upstream_tls = (const TlsOptions *)servers.tls->data;
    RecordingOutcome outcome;
    if (!recording_run(&options, &outcome, error))
        return EXIT_TROUBLE;
    warn_of_ended_hosts(&servers);
    if (outcome.command_status)
        return outcome.command_status;
    return outcome.lost_data ? EXIT_FINDING : EXIT_FINE;
}

static const GOptionEntry options[] = {
    {"listen", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &listens,
     "Where clients connect; port 0 takes any free port", "ADDR"},
    {"upstream", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &upstreams,
     "Where the server is, or a host's name; one for each --listen", "ADDR"},
    {"name", 0, 0, G_OPTION_ARG_FILENAME, &name,
     "The capture's name (default: the date and time, in UTC)", "NAME"},
    {"replace", 0, 0, G_OPTION_ARG_NONE, &replace,
     "Record NAME again; the earlier capture moves to DIR/raw/replaced", NULL},
    {"rotate", 0, 0, G_OPTION_ARG_FILENAME, &rotate,
     "Split the capture into parts of at most this size, such as 500M", "SIZE"},
    {"watch", 0, 0, G_OPTION_ARG_NONE, &watch, "Show transactions as they happen, redacted", NULL},
    {"shadow", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &shadows,
     "Replay the traffic to this address or host too, and compare; once or twice", "ADDR"},
    SHADOW_OPTIONS,
    {"shadow-flag", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &shadow_words,
     "Another flag of 'replay' for the shadow, as in --shadow-flag=--timeout=5", "FLAG"},
    {"no-status", 0, 0, G_OPTION_ARG_NONE, &no_live_line,
     "Leave out the live line, for a COMMAND that needs the terminal", NULL},
    {"cert", 0, 0, G_OPTION_ARG_FILENAME, &cert,
     "What an https listener presents (default: signed by a local CA)", "FILE"},
    {"key", 0, 0, G_OPTION_ARG_FILENAME, &key, "Its private key, unless that is in the same file",
     "FILE"},
    {"alpn", 0, 0, G_OPTION_ARG_FILENAME, &alpn,
     "Agree only on these protocols, such as h2 for a plain server that speaks it", "LIST"},
    TLS_OPTIONS,
    {0}};

static const Example examples[] = {
    {"Stand on port 8080 in front of a server on 8000, until Ctrl-C",
     "ofcap record --listen 8080 --upstream 8000"},
    {"Record one run of a client, under a name",
     "ofcap record --listen 8080 --upstream 8000 --name login -- curl http://127.0.0.1:8080/"},
    {"Start [host old] of the rules file afresh, and record in front of it",
     "ofcap record --listen 8080 --upstream old"},
    {"Record it again, after the client has changed",
     "ofcap record --listen 8080 --upstream 8000 --name login --replace"},
    {"Record two services in one capture, and watch",
     "ofcap record --listen 8080 --upstream 8000 --listen 9090 --upstream auth.test:80 --watch"},
    {"Stand in front of a server that speaks TLS",
     "ofcap record --listen https://127.0.0.1:8443 --upstream https://10.0.0.5:443 --ca ca.pem"},
    {"Let real traffic test the rewrite on 8001",
     "ofcap record --listen 8080 --upstream 8000 --shadow 8001"},
    {"Record for days, in parts", "ofcap record --listen 0.0.0.0:8080 --upstream 8000 --rotate 1G"},
    {0}};

const Command record_command = {
    .name = "record",
    .group = COMMANDS_MAIN,
    .arguments = "--listen ADDR --upstream ADDR [--name NAME] [-- COMMAND...]",
    .summary = "Forward bytes untouched and keep a copy",
    .description =
        "Stands between clients and a server, copies bytes both ways without parsing them, and "
        "writes them to a new capture in DIR/raw. A capture holds secrets: only you can read it, "
        "and git ignores it. 'ofcap extract' makes the corpus that is safe to commit.\n\n"
        "ADDR is PORT (on 127.0.0.1), HOST:PORT, [::1]:PORT, http://HOST:PORT or "
        "https://HOST:PORT. The pair of "
        "--listen and --upstream may repeat. --upstream also takes the NAME of a [host NAME] in "
        "the "
        "rules file, which is then started first and ended afterwards.\n\n"
        "With https:// on either side or both, ofcap speaks TLS there and records the plain bytes. "
        "Without --cert, a listener's certificates come from DIR/raw/tls/ca.pem, and record prints "
        "how to trust that.\n\n"
        "SIGINT or SIGTERM ends the recording. With a COMMAND, that is started once the recorder "
        "is listening, with the first address in OFCAP_LISTEN and that CA in OFCAP_CA, and its end "
        "ends the recording.\n\n"
        "--shadow runs 'ofcap replay --follow' on the capture, as another process that no client "
        "waits for. It repeats every side effect on that host. Its verdict comes last, and does "
        "not change the exit status.\n\n"
        "The exit status is COMMAND's if that is not 0, else 1 if data was lost, else 0.",
    .options = options,
    .examples = examples,
    .uses_rules = true,
    .runs_child = true,
    .run = run};
