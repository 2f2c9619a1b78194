#include "drive/player/replay.h"

#include "cli/filter.h"
#include "cli/input.h"
#include "cli/overwrite.h"
#include "core/base/error.h"
#include "core/base/output.h"
#include "core/base/terminal.h"
#include "report/html/page_verdict.h"
#include "report/verdict_reports.h"
#include "wire/tee/descriptors.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT_MS = 30 * 1000
};

static char **addresses, **secrets, **hosts;
static char *timeout, *speed, *junit, *html;
static gboolean exact, learn, strict, json;

static const GOptionEntry options[] = {
    {"to", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &addresses,
     "A host to replay to. Of two, the first is the reference", "ADDR"},
    {"secret", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &secrets,
     "A secret that only the client knew, by its header, key or parameter", "NAME=VALUE"},
    {"exact", 0, 0, G_OPTION_ARG_NONE, &exact, "Send the captured bytes, and substitute nothing",
     NULL},
    {"learn", 0, 0, G_OPTION_ARG_NONE, &learn, "Save what the first host does not repeat as rules",
     NULL},
    {"strict", 0, 0, G_OPTION_ARG_NONE, &strict, "Fail on minor differences too", NULL},
    {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &timeout,
     "How long to wait for a connection or an answer (default 30)", "SECONDS"},
    {"speed", 0, 0, G_OPTION_ARG_FILENAME, &speed,
     "Keep the waits: 1 is the recorded pace, 2 twice as fast", "FACTOR"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the result as JSON", NULL},
    {"junit", 0, 0, G_OPTION_ARG_FILENAME, &junit, "Also write a JUnit report", "FILE"},
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &html,
     "Also write a page with both sides next to each other", "FILE"},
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

static bool read_number(const char *text, double *number) {
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(*number) && *number >= 0;
}

static bool read_pace(ReplayOptions *chosen, GError **error) {
    double seconds = DEFAULT_TIMEOUT_MS / 1000.0;
    if (timeout && (!read_number(timeout, &seconds) || seconds == 0))
        return fail_with(error, "--timeout takes seconds, such as 5 or 0.5, not '%s'", timeout);
    if (speed && !read_number(speed, &chosen->speed))
        return fail_with(error, "--speed takes a factor, such as 1 or 0.5, not '%s'", speed);
    chosen->timeout_ms = (uint64_t)ceil(MIN(seconds * 1000, G_MAXUINT32));
    return true;
}

static bool read_hosts(ReplayOptions *chosen, GPtrArray *owner, GError **error) {
    guint count = addresses ? g_strv_length(addresses) : 0;
    if (count == 0)
        return fail_with(error, "replay needs a host: add --to ADDR, or --to OLD --to NEW");
    if (count > MAX_HOSTS)
        return fail_with(error, "replay takes --to once or twice, not %u times", count);
    for (; chosen->host_count < count; chosen->host_count++) {
        Address *address =
            address_parse("--to", addresses[chosen->host_count], ADDRESS_TO_CONNECT, error);
        if (!address)
            return false;
        g_ptr_array_add(owner, chosen->hosts[chosen->host_count] = address);
        if (!address_resolve(address, error))
            return false;
    }
    return true;
}

// A replay changes a server's state, so a report that cannot be written is refused before it.
static bool can_write(const char *path, const Input *input, GError **error) {
    if (!path)
        return true;
    if (strcmp(path, "-") == 0)
        return fail_with(error, "--junit and --html take a file: standard output has the report");
    g_autoptr(Output) trial = NULL;
    return output_spares_evidence(path, input->path, error) &&
           ((g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR)) ||
            (trial = output_open(path, OUTPUT_ORDINARY, error)));
}

static bool can_replay(const Script *script, const Input *input, GError **error) {
    size_t sendable = 0;
    for (size_t i = 0; i < script->count; i++)
        sendable += !script->steps[i].unsendable;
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

// Whoever reads only standard error, or only the last line, still learns the first cause.
static void say_what_matters(const Verdict *verdict) {
    for (guint i = 0; !verdict->drift->len && i < verdict->unused_rules->len; i++)
        terminal_warn("%s never fired", (const char *)verdict->unused_rules->pdata[i]);
    const GArray *causes = verdict->drift->len ? verdict->drift
                           : json              ? verdict->differences
                                               : NULL;
    if (!causes || !causes->len)
        return;
    const Difference *first = difference_at(causes, 0);
    g_autoptr(GString) cause = g_string_new(NULL);
    span_append(cause, verdict_find(verdict, first->index)->request);
    verdict_append_difference(g_string_append(cause, ": "), first);
    terminal_say("%s at transaction %" PRIu64 ", %s",
                 verdict->drift->len ? "The reference no longer follows the recording, first"
                                     : "The first difference is",
                 first->index, cause->str);
}

static bool report(const Verdict *verdict, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (junit) {
        verdict_append_junit(text, verdict);
        if (!output_write_whole(junit, OUTPUT_ORDINARY, span_of_buffer(text), error))
            return false;
    }
    if (html && !page_write_verdict(html, verdict, error))
        return false;
    say_what_matters(verdict);
    g_string_truncate(text, 0);
    if (json)
        verdict_append_json(text, verdict);
    else
        verdict_append_text(text, verdict, terminal_has_colour(STDOUT_FILENO));
    // A reader that leaves early must not turn a failure into a pass.
    g_autoptr(GError) failure = NULL;
    if (output_write_whole(NULL, OUTPUT_ORDINARY, span_of_buffer(text), &failure) ||
        g_error_matches(failure, OFCAP_ERROR, OFCAP_ERROR_CLOSED_PIPE))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static int run(const Invocation *invocation, GError **error) {
    ReplayOptions chosen = {.dir = invocation->dir,
                            .secrets = secrets,
                            .exact = exact,
                            .learn = learn,
                            .strict = strict,
                            .keep_details = html != NULL};
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func((GDestroyNotify)address_free);
    g_autoptr(Filter) filter = filter_from_options(error);
    g_auto(Input) input = {0};
    if (!filter || !read_pace(&chosen, error) || !read_hosts(&chosen, owner, error) ||
        !input_open(&input, invocation, invocation->arguments[0], SOURCE_UNSANITISED, error) ||
        !can_write(junit, &input, error) || !can_write(html, &input, error))
        return EXIT_TROUBLE;
    chosen.rules = input.rules;
    g_autoptr(Script) script = script_read(input.source, is_selected, filter, error);
    bool was_damaged = script && source_report(input.source);
    if (!script || !can_replay(script, &input, error))
        return EXIT_TROUBLE;
    descriptors_fill_standard();
    descriptors_raise_limit();
    g_auto(Replay) replay = {0};
    if (!replay_run(&replay, script, source_redactor(input.source), &chosen, error) ||
        !report(replay.verdict, error))
        return EXIT_TROUBLE;
    return verdict_passes(replay.verdict) && !was_damaged ? EXIT_FINE : EXIT_FINDING;
}

static const Example examples[] = {
    {"Compare the rewrite on 8001 with the old server on 8000", "ofcap replay --to 8000 --to 8001"},
    {"Save what the old server does not repeat", "ofcap replay --to 8000 --learn"},
    {"Then judge the rewrite alone, as in CI",
     "ofcap replay --to 8001 --secret password=hunter2 --junit replay.xml"},
    {"Send a capture's first ten requests, byte for byte",
     "ofcap replay login --to 8001 --exact --index 1-10"},
    {0}};

const Command replay_command = {
    .name = "replay",
    .arguments = "[SOURCE] --to ADDR [--to ADDR]",
    .summary = "Send the requests again and compare the answers",
    .description =
        "Sends the recorded requests to each host, on the recorded connections and in the recorded "
        "order. The tokens, cookies and ids that a host issues are carried into its later "
        "requests. This changes the servers' state, as the recorded client did.\n\n"
        "With two hosts, the second is compared with the first, and whatever the first does not "
        "repeat from the recording is forgiven. A lone host is compared with the recording, and "
        "only rules, clocks and secrets are forgiven; --learn writes those rules from the old "
        "server.\n\n"
        "A corpus lacks the secrets that only the client knew. Give each with --secret, or as "
        "OFCAP_SECRET_NAME in the environment. Reports are redacted by the same rules as the "
        "corpus. What each host was sent and answered is kept, unredacted, in DIR/raw/replays.\n\n"
        "The exit status is 0 if nothing differs; 1 if something does, or the reference no longer "
        "follows the recording; 2 if a host cannot be reached or there is nothing to send.",
    .options = options,
    .shared_options = filter_options,
    .examples = examples,
    .max_arguments = 1,
    .uses_rules = true,
    .run = run};
