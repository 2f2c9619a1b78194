#include "cli/verdict.h"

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
    DEFAULT_TIMEOUT_S = 30,
    MOST_NAMED_ENTRIES = 3
};

VerdictFlags verdict_flags;

void verdict_flags_append(GString *command) {
    command_append_flag(command, " --timeout ", verdict_flags.timeout);
    tls_flags_append(command);
}

bool read_number(const char *text, double *number) {
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(*number) && *number >= 0;
}

bool read_speed(const char *text, double *speed, GError **error) {
    return !text || read_number(text, speed) ||
           fail_with(error, "--speed takes a factor, such as 1 or 0.5, not '%s'", text);
}

bool is_count(Span text, size_t most, size_t *count) {
    uint64_t number = 0;
    bool fits = span_to_uint64(text, &number) && number >= 1 && number <= most;
    *count = number;
    return fits;
}

bool read_count(const char *flag, const char *text, size_t most, size_t *count, GError **error) {
    return !text || is_count(span_of_string(text), most, count) ||
           fail_with(error, "%s takes a whole number from 1 to %zu, not '%s'", flag, most, text);
}

static bool can_write(const char *path, const char *source, GError **error) {
    if (!path)
        return true;
    if (strcmp(path, "-") == 0)
        return fail_with(error, "--junit and --html take a file: standard output has the report");
    g_autoptr(Output) trial = NULL;
    return output_spares_evidence(path, source, error) &&
           ((g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR)) ||
            (trial = output_open(path, OUTPUT_ORDINARY, error)));
}

bool verdict_prepare(CheckSession *session, const Invocation *invocation, const char *source,
                     GError **error) {
    const char *timeout = verdict_flags.timeout;
    double seconds = DEFAULT_TIMEOUT_S;
    if (timeout && (!read_number(timeout, &seconds) || seconds == 0))
        return fail_with(error, "--timeout takes seconds, such as 5 or 0.5, not '%s'", timeout);
    session->play.timeout_ms = (uint64_t)ceil(MIN(seconds * 1000, G_MAXUINT32));
    session->play.dir = invocation->dir;
    session->play.tls = tls_flags;
    session->secrets = verdict_flags.secrets;
    session->strict = verdict_flags.strict;
    session->keep_details = verdict_flags.html != NULL;
    session->shows_times = verdict_flags.html || verdict_flags.junit;
    descriptors_fill_standard();
    descriptors_raise_limit();
    return tls_flags_check(error) && can_write(verdict_flags.junit, source, error) &&
           can_write(verdict_flags.html, source, error);
}

// One line that names the first few and counts the rest; with --verbose, a line for each.
static void say_some(const GPtrArray *items, guint most, const char *before, const char *after) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < items->len; i++) {
        if (verdict_flags.verbose)
            terminal_say("%s%s%s", before, (const char *)items->pdata[i], after);
        else if (i < most)
            g_string_append_printf(line, "%s%s", i ? "; " : "", (const char *)items->pdata[i]);
    }
    if (line->len && items->len > most)
        terminal_say("%s%s%s (and %u more)", before, line->str, after, items->len - most);
    else if (line->len)
        terminal_say("%s%s%s", before, line->str, after);
}

// Whoever reads only standard error, or only the last line, still learns the first cause.
static void say_what_matters(const Verdict *verdict) {
    if (!verdict->drift->len)
        say_some(verdict->unused_rules, 1, "ofcap: warning: ", " never fired");
    say_some(verdict->unused_entries, MOST_NAMED_ENTRIES,
             "ofcap: warning: accepted, and no longer fires: ", "");
    if (verdict->differences->len && verdict->command && verdict->needs_secrets)
        terminal_say(
            "Give a rerun command your --secret too; 'ofcap secrets' would spare you that");
    if (verdict->differences->len || verdict->unstable->len)
        say_some(verdict->traffic, 1, "The traffic with the new host is kept in ", "");
    const GArray *causes = verdict->drift->len  ? verdict->drift
                           : verdict_flags.json ? verdict->differences
                                                : NULL;
    if (!causes || !causes->len || verdict->is_shadow)
        return;
    const Difference *first = difference_at(causes, 0);
    g_autoptr(GString) cause = g_string_new(NULL);
    span_append(cause, verdict_find(verdict, first->index)->request);
    verdict_append_difference(g_string_append(cause, ": "), first);
    terminal_say("%s at transaction %" PRIu64 ", %s",
                 !verdict->drift->len ? "The first difference is"
                 : verdict->is_check  ? "The old server no longer follows the recording, first"
                                      : "The reference no longer follows the recording, first",
                 first->index, cause->str);
}

static bool report(const Verdict *verdict, const Rules *rules, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (verdict_flags.junit) {
        verdict_append_junit(text, verdict);
        if (!output_write_whole(verdict_flags.junit, OUTPUT_ORDINARY, span_of_buffer(text), error))
            return false;
    }
    if (verdict_flags.html && !page_write_verdict(verdict_flags.html, verdict, rules, error))
        return false;
    terminal_clear_status();
    say_what_matters(verdict);
    g_string_truncate(text, 0);
    if (verdict_flags.json)
        verdict_append_json(text, verdict);
    else
        verdict_append_text(text, verdict, terminal_has_colour(STDOUT_FILENO),
                            verdict_flags.verbose);
    // A reader that leaves early must not turn a failure into a pass.
    g_autoptr(GError) failure = NULL;
    if (output_write_whole(NULL, OUTPUT_ORDINARY, span_of_buffer(text), &failure) ||
        g_error_matches(failure, OFCAP_ERROR, OFCAP_ERROR_CLOSED_PIPE))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

int verdict_report(Verdict *verdict, const Rules *rules, bool was_damaged, GError **error) {
    if (verdict)
        verdict->was_damaged = was_damaged;
    if (!verdict || !report(verdict, rules, error))
        return EXIT_TROUBLE;
    return verdict_passes(verdict) ? EXIT_FINE : EXIT_FINDING;
}
