#include "drive/serve/serve.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/serve/connection.h"
#include "wire/net/acceptor.h"
#include "wire/net/loop.h"
#include "wire/net/socket.h"
#include "wire/net/tls_name.h"
#include "wire/tee/descriptors.h"
#include "wire/tee/tls_notices.h"

#include <inttypes.h>

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM};

typedef struct {
    MockServer server;
    uv_loop_t loop;
    GArray *fds;
    Acceptor acceptor;
    uv_signal_t signals[G_N_ELEMENTS(STOP_SIGNALS)];
} Serving;

static void on_client(void *server, const void *tag G_GNUC_UNUSED, int fd,
                      const SocketAddress *client, const SocketAddress *local G_GNUC_UNUSED) {
    connection_open(server, fd, client);
}

static void on_signal(uv_signal_t *handle, int number G_GNUC_UNUSED) {
    uv_stop(handle->loop);
}

static void warn_of_secrets(const Script *script, const ServeOptions *options) {
    bool is_loopback = true;
    for (size_t i = 0; i < options->listen->resolved_count; i++)
        is_loopback &= socket_address_is_loopback(&options->listen->resolved[i]);
    bool knows_secrets = !script->from_corpus;
    GHashTableIter all;
    g_hash_table_iter_init(&all, script->secrets);
    for (RecordedSecret *secret; g_hash_table_iter_next(&all, NULL, (void **)&secret);)
        knows_secrets |= secret->value.ptr != NULL;
    if (!is_loopback && knows_secrets)
        terminal_warn("whoever can reach %s can read %s; to prevent that, serve the corpus %s",
                      options->listen->text,
                      script->from_corpus ? "the secrets that you gave" : "this capture's secrets",
                      script->from_corpus ? "without them" : "or listen on loopback");
}

static bool open_listener(Serving *serving, GError **error) {
    MockServer *server = &serving->server;
    const ServeOptions *options = server->options;
    if (options->upstream && address_leads_to(options->upstream, &options->listen->resolved[0]))
        return fail_with(error, "--upstream %s is the --listen address, so requests would loop",
                         options->upstream->text);
    if (!(serving->fds = socket_listen(options->listen, error)))
        return false;
    SocketAddress bound = socket_address_of(g_array_index(serving->fds, int, 0));
    socket_address_format(&bound, server->bound);
    const char *hosts[] = {"localhost", "127.0.0.1", "::1", options->listen->host, NULL};
    if (!is_remote_name(span_of_string(hosts[3])) && socket_address_is_loopback(&bound))
        hosts[3] = NULL;
    return !options->listen->is_tls ||
           (server->tls = tls_server_new(&options->tls, hosts, error)) != NULL;
}

static void on_name_answer(void *owner, Address *upstream, Address *found) {
    const Serving *serving = owner;
    g_autofree char *warning =
        address_move(upstream, found, socket_listens_at(serving->fds, found));
    if (warning)
        terminal_warn("%s", warning);
}

static bool start_resolver(Serving *serving, GError **error) {
    MockServer *server = &serving->server;
    const Address *upstream = server->options->upstream;
    server->resolver = (Resolver){serving, .on_answer = on_name_answer};
    if (!upstream || !upstream->has_name || resolver_start(&server->resolver, server->loop, error))
        return true;
    loop_close_at_exit(server->loop, NULL, 0);
    return false;
}

static void run_loop(Serving *serving) {
    MockServer *server = &serving->server;
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++) {
        uv_signal_init(&serving->loop, &serving->signals[i]);
        uv_signal_start(&serving->signals[i], on_signal, STOP_SIGNALS[i]);
    }
    acceptor_init(&serving->acceptor, &serving->loop,
                  (AcceptorHooks){server, .on_client = on_client});
    acceptor_add(&serving->acceptor, serving->fds, NULL);
    const ServeOptions *options = server->options;
    size_t count = server->served->recording->count;
    terminal_say("Serving %zu request%s of %s on %s://%s%s%s%s", count, plural(count),
                 options->source, address_scheme(options->listen).ptr, server->bound,
                 options->upstream ? " where " : "", options->upstream_name ?: "",
                 options->upstream ? " declines" : "");
    tls_announce_trust(server->tls);
    uv_run(&serving->loop, UV_RUN_DEFAULT);
    connections_close_all(server);
    resolver_stop(&server->resolver);
    loop_close_at_exit(&serving->loop, STOP_SIGNALS, G_N_ELEMENTS(STOP_SIGNALS));
}

static void sum_up(const MockServer *server) {
    uint64_t count = server->from_recording;
    if (server->options->upstream)
        terminal_say("%s answered %" PRIu64 ", and the recording %" PRIu64 ".",
                     server->options->upstream_name, server->from_upstream, count);
    else
        terminal_say("Answered %" PRIu64 " request%s.", count, plural(count));
    misses_sum_up(server->misses);
}

static void serving_clear(Serving *serving) {
    MockServer *server = &serving->server;
    for (guint i = 0; serving->fds && i < serving->fds->len; i++)
        close(g_array_index(serving->fds, int, i));
    g_clear_pointer(&serving->fds, g_array_unref);
    acceptor_clear(&serving->acceptor);
    g_clear_pointer(&server->tls, tls_server_free);
    capture_writer_free(server->wires.capture);
    g_free(server->wires.tls_failure);
    misses_free(server->misses);
    clients_free(server->clients);
    served_free(server->served);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Serving, serving_clear)

bool serve_run(Script *script, const ServeOptions *options, bool *had_miss, GError **error) {
    g_auto(Serving) serving = {
        .server = {
            options, &serving.loop, served_new(script, options->max_decompressed, options->ignored),
            clients_new(),
            .wires = {&serving.loop, options->upstream, .capture = capture_writer_discarding()}}};
    MockServer *server = &serving.server;
    server->misses = misses_new(server->served, server->clients);
    warn_of_secrets(script, options);
    descriptors_raise_limit();
    if (!open_listener(&serving, error) || !loop_open(&serving.loop, error) ||
        !start_resolver(&serving, error))
        return false;
    run_loop(&serving);
    sum_up(server);
    *had_miss = misses_count(server->misses) > 0;
    return true;
}
