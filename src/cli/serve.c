#include "drive/serve/serve.h"

#include "cli/filter.h"
#include "cli/input.h"
#include "cli/verdict.h"
#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/check/host_output.h"
#include "drive/player/supplied.h"
#include "sanitise/redact/given.h"
#include "wire/tee/descriptors.h"

enum {
    NOT_IMPLEMENTED = 501
};

static char *listen_text, *upstream, *speed, *cert, *key;
static char **fallbacks, **ignored, **secrets;
static gboolean verbose;

static const GOptionEntry options[] = {
    {"listen", 0, 0, G_OPTION_ARG_FILENAME, &listen_text,
     "Where clients connect; port 0 takes any free port", "ADDR"},
    {"upstream", 0, 0, G_OPTION_ARG_FILENAME, &upstream,
     "Ask this address or host first, and answer only where it says 501", "ADDR"},
    {"fallback", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &fallbacks,
     "Answer also where the upstream gives this status, such as 404,405", "STATUS"},
    {"speed", 0, 0, G_OPTION_ARG_FILENAME, &speed,
     "Keep the delays: 1 is the recorded pace, 2 twice as fast", "FACTOR"},
    {"ignore", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &ignored,
     "Let this key, parameter or JSON pointer stop no match", "FIELD"},
    {"secret", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &secrets,
     "The value of a secret that the corpus lacks; seldom needed", "NAME=VALUE"},
    {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose, "Log each request, as --upstream does", NULL},
    {"cert", 0, 0, G_OPTION_ARG_FILENAME, &cert,
     "What an https listener presents (default: signed by a local CA)", "FILE"},
    {"key", 0, 0, G_OPTION_ARG_FILENAME, &key, "Its private key, unless that is in the same file",
     "FILE"},
    TLS_OPTIONS,
    {0}};

static bool read_fallbacks(GArray *statuses, GError **error) {
    g_array_append_val(statuses, (int){NOT_IMPLEMENTED});
    for (char **list = fallbacks; list && *list; list++) {
        for (Span rest = span_of_string(*list), word; span_split(&rest, ',', &word);) {
            word = span_trim(word);
            size_t number = 0;
            int status =
                word.len == 3 && is_count(word, 999, &number) ? (int)number : status_named(word);
            if (status < 200)
                return fail_with(
                    error, "--fallback takes statuses, such as 404,405 or NOT_FOUND, not '%s'",
                    *list);
            g_array_append_val(statuses, status);
        }
    }
    return true;
}

static bool read_flags(ServeOptions *serving, GArray *statuses, GError **error) {
    if (!listen_text)
        return fail_with(error, "serve needs --listen, as in 'ofcap serve --listen 8080'");
    if (!read_speed(speed, &serving->speed, error))
        return false;
    if (fallbacks && !upstream)
        return fail_with(error, "--fallback is for the answers of an --upstream; add one");
    return read_fallbacks(statuses, error) && tls_flags_check(error);
}

static bool prepare_upstream(Address **address, const Rules *rules, GError **error) {
    if (!upstream || host_is_name(rules, upstream))
        return true;
    return (*address = tls_flags_address("--upstream", upstream, error)) != NULL;
}

static bool supply_secrets(Script *script, const char *dir, GError **error) {
    g_autoptr(GArray) given = given_secrets_read(&script->arena, dir, secrets, error);
    if (given)
        secrets_supply(&script, 1, given);
    return given != NULL;
}

static bool is_selected(const Transaction *transaction, uint64_t index, void *filter) {
    return filter_matches(filter, transaction, index);
}

static Script *read_script(const Input *input, Filter *filter, const char *dir, GError **error) {
    g_autoptr(Script) script = script_read(
        input->source,
        &(ScriptOptions){input->rules, is_selected, filter, .is_quiet = true, .is_served = true},
        error);
    if (!script)
        return NULL;
    (void)source_report(input->source);
    if (!script->recordings->len) {
        (void)fail_with(error, "%s holds no %srequests, so there is nothing to serve", input->path,
                        filter_is_empty(filter) ? "" : "such ");
        return NULL;
    }
    return supply_secrets(script, dir, error) ? g_steal_pointer(&script) : NULL;
}

static int serve_beside_host(Script *script, ServeOptions *serving, const Rules *rules,
                             GError **error) {
    const HostConfig *config = upstream ? rules_host(rules, upstream) : NULL;
    g_autoptr(Host) host = config ? host_start(config, serving->tls.dir, &tls_flags, error) : NULL;
    if (config && !host) {
        host_output_hide_in_error(script->redactor, error);
        return EXIT_TROUBLE;
    }
    serving->upstream = host ? host->address : serving->upstream;
    bool had_miss = false;
    if (!serve_run(script, serving, &had_miss, error))
        return EXIT_TROUBLE;
    g_autofree char *ending = host ? host_ending(host, 0) : NULL;
    if (ending)
        host_output_warn(host, "before serve did", ending, script->redactor);
    return had_miss ? EXIT_FINDING : EXIT_FINE;
}

static int run(const Invocation *invocation, GError **error) {
    g_autoptr(GArray) statuses = g_array_new(FALSE, FALSE, sizeof(int));
    ServeOptions serving = {.tls = {cert, key, invocation->dir, tls_flags.legacy},
                            .upstream_name = upstream,
                            .fallbacks = statuses,
                            .ignored = ignored,
                            .logs_all = verbose || upstream};
    g_autoptr(Filter) filter = filter_from_options(error);
    if (!filter || !read_flags(&serving, statuses, error))
        return EXIT_TROUBLE;
    descriptors_fill_standard();
    g_autoptr(Address) listener = address_parse("--listen", listen_text, ADDRESS_TO_LISTEN, error);
    g_autoptr(Address) address = NULL;
    g_auto(Input) input = {0};
    if (!listener || !listener_flags_check(cert, key, listener->is_tls, error) ||
        !address_resolve(listener, error) ||
        !input_open(&input, invocation, invocation->arguments[0], SOURCE_UNSANITISED, error) ||
        !prepare_upstream(&address, input.rules, error))
        return EXIT_TROUBLE;
    g_autoptr(Script) script = read_script(&input, filter, invocation->dir, error);
    serving.source = input.path;
    serving.listen = listener;
    serving.upstream = address;
    serving.max_decompressed = input.rules->max_decompressed;
    return script ? serve_beside_host(script, &serving, input.rules, error) : EXIT_TROUBLE;
}

static const Example examples[] = {
    {"Stand in for the recorded server, from the corpus", "ofcap serve --listen 8080"},
    {"Serve one capture, at the recorded pace", "ofcap serve login --listen 8080 --speed 1"},
    {"Run the client against a rewrite that is not finished",
     "ofcap serve --listen 8080 --upstream new --fallback 404"},
    {0}};

const Command serve_command = {
    .name = "serve",
    .group = COMMANDS_REWRITE,
    .arguments = "[SOURCE] --listen ADDR [--upstream ADDR]",
    .summary = "Answer as the recorded server did",
    .description =
        "Answers each request from the corpus or a capture, in HTTP/1, HTTP/2, WebSocket and gRPC. "
        "Clocks, nonces, secrets and the order of keys do not stop a match; any other value does. "
        "Each client has its own place in the recording, and gets fresh tokens, the present time "
        "and this address.\n\n"
        "A request that matches nothing gets 501, with the nearest recorded request and the field "
        "that differs.\n\n"
        "With --upstream, which may be the NAME of a [host NAME], that server is asked first, and "
        "the recording answers where it says 501. Tokens and ids cross between the two.\n\n"
        "SIGINT or SIGTERM ends it, and lists the misses and what was never asked. The exit status "
        "is 1 if a request had no match, else 0.",
    .options = options,
    .shared_options = filter_options,
    .examples = examples,
    .max_arguments = 1,
    .uses_rules = true,
    .run = run};
