#include "cli/follow.h"

#include "cli/input.h"
#include "cli/size.h"
#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "core/base/write_fully.h"
#include "report/verdict_reports.h"
#include "wire/capture/catalog.h"
#include "wire/tee/recording.h"

#include <signal.h>
#include <unistd.h>

enum {
    USUALLY_REMEMBERED = 20 * 1000,
    MOST_REMEMBERED = 100 * 1000 * 1000,
    USUAL_ROTATE = 64 << 20,
    NICENESS = 5 // beside a recorder
};

ShadowFlags shadow_flags;

static volatile sig_atomic_t was_signalled;

static bool read_share(const char *text, double *share) {
    bool is_percent = g_str_has_suffix(text, "%");
    g_autofree char *number = g_strndup(text, strlen(text) - is_percent);
    bool is_number = read_number(number, share);
    *share /= is_percent ? 100 : 1;
    return is_number && *share > 0 && *share <= 1;
}

bool shadow_flags_read(ShadowOptions *options, bool is_shadowing, const char *needed,
                       GError **error) {
    const ShadowFlags *flags = &shadow_flags;
    const char *given = flags->sample       ? "--sample"
                        : flags->reads_only ? "--reads-only"
                        : flags->remember   ? "--remember"
                        : flags->rotate     ? "--rotate"
                                            : NULL;
    *options = (ShadowOptions){.share = 1,
                               .only_reads = flags->reads_only,
                               .remembered = USUALLY_REMEMBERED,
                               .rotate = USUAL_ROTATE};
    if (given && !is_shadowing)
        return fail_with(error, "%s is for a shadow: add %s", given, needed);
    if (flags->sample && !read_share(flags->sample, &options->share))
        return fail_with(error,
                         "--sample takes a share of the clients, such as 0.1 or 10%%, not '%s'",
                         flags->sample);
    return read_count("--remember", flags->remember, MOST_REMEMBERED, &options->remembered,
                      error) &&
           (!flags->rotate || read_rotate_size(flags->rotate, &options->rotate, error));
}

typedef struct {
    const Invocation *invocation;
    StepFilter wanted;
    void *filter;
    pid_t recorder; // or 0
    bool has_said_waiting;
    PrintedCauses *told;
} Following;

static char *find_capture(void *context) {
    Following *following = context;
    const char *named = following->invocation->arguments[0];
    const char *dir = following->invocation->dir;
    g_autoptr(GPtrArray) all = named ? NULL : capture_list(dir, NULL);
    g_autofree char *path = named             ? input_resolve(following->invocation, named)
                            : all && all->len ? g_strdup(all->pdata[all->len - 1])
                                              : NULL;
    bool is_like_named_folder =
        named && !strchr(named, '/') && g_file_test(path, G_FILE_TEST_IS_DIR);
    if (path && g_file_test(path, G_FILE_TEST_EXISTS) && !is_like_named_folder)
        return g_steal_pointer(&path);
    g_autofree char *raw = layout_raw(dir);
    if (!following->has_said_waiting && named)
        terminal_say("There is no capture %s yet; waiting for 'ofcap record'", named);
    else if (!following->has_said_waiting)
        terminal_say("There is no capture in %s yet; waiting for 'ofcap record'", raw);
    following->has_said_waiting = true;
    return NULL;
}

static bool is_wanted(const Transaction *transaction, uint64_t index, void *context) {
    const Following *following = context;
    return following->wanted(transaction, index, following->filter);
}

static bool must_stop(void *context) {
    const Following *following = context;
    return was_signalled || (following->recorder && getppid() != following->recorder);
}

static void tell(const Verdict *round, void *context) {
    int fd = verdict_flags.json ? STDERR_FILENO : STDOUT_FILENO;
    g_autoptr(GString) text = g_string_new(NULL);
    verdict_append_new_causes(text, round, ((Following *)context)->told, terminal_has_colour(fd),
                              verdict_flags.verbose);
    if (!text->len)
        return;
    terminal_clear_status();
    // Without a reader, the reports and the exit status still tell.
    (void)write_fully(fd, span_of_buffer(text));
}

static void on_signal(int signal_number G_GNUC_UNUSED) {
    was_signalled = true;
}

static void catch_signals(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction inherited = {0};
    (void)sigaction(SIGINT, &action, NULL);
    (void)sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        (void)sigaction(SIGHUP, &action, NULL);
}

int follow_run(const Invocation *invocation, CheckSession *session, ShadowOptions options,
               GError **error) {
    g_autoptr(PrintedCauses) told = printed_causes_new();
    Following following = {invocation, options.wanted, options.context,
                           (pid_t)g_ascii_strtoll(g_getenv(RECORDER_VARIABLE) ?: "0", NULL, 10),
                           .told = told};
    options.search = find_capture;
    options.wanted = is_wanted;
    options.must_stop = must_stop;
    options.tell = tell;
    options.context = &following;
    catch_signals();
    if (following.recorder)
        (void)!nice(NICENESS);
    g_autoptr(Verdict) verdict = shadow_run(session, &options, error);
    return verdict_report(verdict, session->rules, verdict && verdict->was_damaged, error);
}
