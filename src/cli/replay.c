#include "drive/check/replay.h"

#include "cli/filter.h"
#include "cli/follow.h"
#include "cli/input.h"
#include "cli/verdict.h"
#include "core/base/error.h"
#include "core/base/terminal.h"

#include <inttypes.h>

static char **addresses, **hosts;
static char *speed;
static gboolean exact, learn, follow;

static const GOptionEntry options[] = {
    {"to", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &addresses,
     "An address or a host's name to replay to. Of two, the first is the reference", "ADDR"},
    {"exact", 0, 0, G_OPTION_ARG_NONE, &exact, "Send the captured bytes, and substitute nothing",
     NULL},
    {"learn", 0, 0, G_OPTION_ARG_NONE, &learn, "Save what the first host does not repeat as rules",
     NULL},
    {"speed", 0, 0, G_OPTION_ARG_FILENAME, &speed,
     "Keep the waits: 1 is the recorded pace, 2 twice as fast", "FACTOR"},
    {"follow", 0, 0, G_OPTION_ARG_NONE, &follow,
     "Shadow: replay a capture while it is being recorded", NULL},
    SHADOW_OPTIONS,
    {"remember", 0, 0, G_OPTION_ARG_FILENAME, &shadow_flags.remember,
     "How many tokens, ids and clients a shadow remembers (default 20000)", "COUNT"},
    {"rotate", 0, 0, G_OPTION_ARG_FILENAME, &shadow_flags.rotate,
     "The size at which a shadow begins a host's next capture (default 64M)", "SIZE"},
    VERDICT_OPTIONS,
    {"host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &hosts,
     "Only what was recorded for this Host header or upstream", "HOST"},
    {0}};

// `wanted` may leave the port out.
static bool is_host(Span recorded, Span wanted) {
    return recorded.len && span_starts_with_nocase(recorded, wanted) &&
           (recorded.len == wanted.len || (recorded.ptr[wanted.len] == ':' &&
                                           span_is_digits(span_from(recorded, wanted.len + 1))));
}

static bool is_selected(const Transaction *transaction, uint64_t index, void *filter) {
    bool fits = !hosts;
    for (char **host = hosts; host && *host && transaction->request; host++) {
        Span wanted = span_of_string(*host);
        fits |= is_host(headers_find(&transaction->request->headers, SPAN("Host")), wanted) ||
                is_host(transaction->upstream, wanted) || is_host(transaction->listen, wanted);
    }
    return fits && filter_matches(filter, transaction, index);
}

static bool read_targets(ReplayTarget *targets, GPtrArray *owner, const Rules *rules,
                         GError **error) {
    for (size_t i = 0; addresses[i]; i++) {
        if (host_is_name(rules, addresses[i])) {
            targets[i].config = rules_host(rules, addresses[i]);
            continue;
        }
        if (!(targets[i].address = tls_flags_address("--to", addresses[i], error)))
            return false;
        g_ptr_array_add(owner, targets[i].address);
    }
    return true;
}

static bool read_flags(CheckSession *session, guint count, GError **error) {
    if (!read_speed(speed, &session->play.speed, error))
        return false;
    if (follow && (learn || speed))
        return fail_with(error, "--follow does not go with %s",
                         learn ? "--learn; learn from a recording that has ended"
                               : "--speed: it keeps the traffic's own pace");
    if (count == 0)
        return fail_with(error, "replay needs a host: add --to ADDR, or --to OLD --to NEW");
    return count <= MAX_HOSTS ||
           fail_with(error, "replay takes --to once or twice, not %u times", count);
}

static bool can_replay(const Script *script, const Input *input, GError **error) {
    size_t sendable = 0;
    const Recording *recording = script->recordings->len ? script->recordings->pdata[0] : NULL;
    for (size_t i = 0; recording && i < recording->count; i++)
        sendable += recording->steps[i].is_sendable;
    if (!script->source_count)
        return fail_with(error, "%s holds no transactions, so there is nothing to replay",
                         input->path);
    if (!sendable)
        return fail_with(
            error,
            "nothing to replay: no request that can be sent is selected among the %" PRIu64
            " transaction%s of %s",
            script->source_count, plural(script->source_count), input->path);
    if (exact && !script->exact)
        return fail_with(
            error,
            "--exact needs the wire's bytes, which %s does not hold; name a recorded capture",
            input->path);
    return true;
}

static int run_shadow(const Invocation *invocation, CheckSession *session, ShadowOptions shadow,
                      GError **error) {
    ReplayTarget targets[MAX_HOSTS] = {0};
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func((GDestroyNotify)address_free);
    const char *named = invocation->arguments[0];
    g_autofree char *path = named ? input_resolve(invocation, named) : NULL;
    g_auto(Input) input = {.rules = rules_load(invocation->dir, invocation->rules, error)};
    if (!input.rules || !read_targets(targets, owner, input.rules, error) ||
        !verdict_prepare(session, invocation, path ?: "", error))
        return EXIT_TROUBLE;
    session->rules = input.rules;
    shadow.targets = targets;
    shadow.target_count = g_strv_length(addresses);
    shadow.wanted = is_selected;
    return follow_run(invocation, session, shadow, error);
}

// The filters are left out, since the page adds the indexes that they chose.
static const char *same_replay(Arena *arena, const Invocation *invocation) {
    const char *source = invocation->arguments[0];
    if (source && source[0] == '-')
        return NULL;
    GString *command = g_string_new("ofcap replay");
    invocation_append_flags(command, invocation);
    command_append_flag(command, " ", source);
    for (char **address = addresses; *address; address++)
        command_append_flag(command, " --to ", *address);
    g_string_append(command, exact ? " --exact" : "");
    command_append_flag(command, " --speed ", speed);
    verdict_flags_append(command);
    return arena_adopt(arena, command).ptr;
}

static int run(const Invocation *invocation, GError **error) {
    guint count = addresses ? g_strv_length(addresses) : 0;
    ReplayTarget targets[MAX_HOSTS] = {0};
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func((GDestroyNotify)address_free);
    g_autoptr(Filter) filter = filter_from_options(error);
    g_auto(Input) input = {0};
    g_auto(CheckSession) session = {.play.is_exact = exact};
    ShadowOptions shadow;
    if (!filter || !read_flags(&session, count, error) ||
        !shadow_flags_read(&shadow, follow, "--follow", error))
        return EXIT_TROUBLE;
    shadow.context = filter;
    if (follow)
        return run_shadow(invocation, &session, shadow, error);
    if (!input_open(&input, invocation, invocation->arguments[0], SOURCE_UNSANITISED, error) ||
        !read_targets(targets, owner, input.rules, error) ||
        !verdict_prepare(&session, invocation, input.path, error))
        return EXIT_TROUBLE;
    session.rules = input.rules;
    g_autoptr(Script) script =
        script_read(input.source,
                    &(ScriptOptions){input.rules, is_selected, filter, .names_later = true}, error);
    bool was_damaged = script && source_report(input.source);
    if (!script || !can_replay(script, &input, error))
        return EXIT_TROUBLE;
    g_autoptr(Verdict) verdict = replay_run(&session, script, targets, count, learn, error);
    if (verdict && !learn) {
        verdict->replay_command = same_replay(&verdict->arena, invocation);
        verdict->needs_secrets = verdict_flags.secrets != NULL;
    }
    return verdict_report(verdict, input.rules, was_damaged, error);
}

static const Example examples[] = {
    {"Compare the rewrite on 8001 with the old server on 8000", "ofcap replay --to 8000 --to 8001"},
    {"Save what the old server does not repeat", "ofcap replay --to 8000 --learn"},
    {"Then judge the rewrite alone, as in CI",
     "ofcap replay --to 8001 --secret password=hunter2 --junit replay.xml"},
    {"Replay to a server that speaks TLS", "ofcap replay --to https://localhost:8443 --ca ca.pem"},
    {"Shadow a tenth of the clients of the recording that is running",
     "ofcap replay --follow --to 8001 --sample 10%"},
    {"Send a capture's first ten requests, byte for byte",
     "ofcap replay login --to 8001 --exact --index 1-10"},
    {0}};

const Command replay_command = {
    .name = "replay",
    .group = COMMANDS_REWRITE,
    .arguments = "[SOURCE] --to ADDR [--to ADDR]",
    .summary = "Send the requests again and compare the answers",
    .description =
        "Sends the recorded requests to each host, on the recorded connections and in the recorded "
        "order. The tokens, cookies and ids that a host issues are carried into its later "
        "requests. This changes the servers' state, as the recorded client did. It is for servers "
        "that ofcap cannot start afresh; 'ofcap check' measures more.\n\n"
        "With two hosts, the second is compared with the first, and whatever the first does not "
        "repeat from the recording is forgiven. A lone host is compared with the recording, and "
        "only rules, clocks and secrets are forgiven; --learn writes those rules from the old "
        "server.\n\n"
        "A corpus lacks the secrets that only the client knew. Give each with --secret, or as "
        "OFCAP_SECRET_NAME in the environment or in DIR/secrets.env. Reports are redacted by the "
        "same rules as the "
        "corpus. What each host was sent and answered is kept, unredacted, in DIR/raw/replays.\n\n"
        "--follow plays DIR's newest capture, or the one named, from its start and then as it "
        "grows. It prints each new cause once, and gives its verdict when the capture ends, or on "
        "SIGINT or SIGTERM. A lone host is also forgiven what DIR/baseline.json says may vary. A "
        "shadow repeats every side effect, such as a mail or a payment.\n\n"
        "The exit status is 0 if nothing differs; 1 if something does, or the reference no longer "
        "follows the recording; 2 if a host cannot be reached or there is nothing to send.",
    .options = options,
    .shared_options = filter_options,
    .examples = examples,
    .max_arguments = 1,
    .uses_rules = true,
    .run = run};
