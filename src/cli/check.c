#include "cli/filter.h"
#include "cli/verdict.h"
#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "drive/check/recordings.h"
#include "drive/check/watch.h"
#include "sanitise/corpus/files.h"

enum {
    MOST_SHARDS = 100000
};

static char *runs, *jobs, *shard, **places;
static gboolean learn, accept_all, watches;

static const GOptionEntry options[] = {
    {"accept", 0, 0, G_OPTION_ARG_NONE, &accept_all,
     "Write the differences to DIR/accepted.ini, so that they pass", NULL},
    {"at", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &places,
     "Only the differences at this place: status, ETag or '/items/*/id'", "PLACE"},
    {"watch", 0, 0, G_OPTION_ARG_NONE, &watches,
     "Check again whenever a file that git does not ignore changes", NULL},
    {"jobs", 0, 0, G_OPTION_ARG_FILENAME, &jobs,
     "Check this many recordings side by side (default 1)", "N"},
    {"shard", 0, 0, G_OPTION_ARG_FILENAME, &shard,
     "Check only this share of the recordings, such as 2/4", "I/N"},
    {"runs", 0, 0, G_OPTION_ARG_FILENAME, &runs,
     "How many runs of the old server to learn from (default 5)", "N"},
    {"learn", 0, 0, G_OPTION_ARG_NONE, &learn, "Write DIR/baseline.json from the old server alone",
     NULL},
    VERDICT_OPTIONS,
    {0}};

static bool read_shard(CheckOptions *chosen, GError **error) {
    Span count = span_of_string(shard ?: "1/1");
    Span own;
    span_split(&count, '/', &own);
    if (!is_count(count, MOST_SHARDS, &chosen->shard_count) ||
        !is_count(own, chosen->shard_count, &chosen->shard))
        return fail_with(error, "--shard takes a share such as 2/4, from 1/4 to 4/4, not '%s'",
                         shard);
    chosen->shard--;
    return true;
}

static bool is_chosen(const Transaction *transaction, uint64_t index, void *filter) {
    return filter_matches(filter, transaction, index);
}

static bool read_flags(CheckOptions *chosen, Filter *filter, GError **error) {
    chosen->wanted = filter_is_empty(filter) ? NULL : is_chosen;
    chosen->context = filter;
    if (learn && (accept_all || watches || chosen->wanted || places))
        return fail_with(
            error, "--learn plays whole recordings to the old server alone, so it takes no %s",
            accept_all ? "--accept"
            : watches  ? "--watch"
                       : "filter; name the recordings");
    if (accept_all && watches)
        return fail_with(
            error,
            "--accept with --watch would accept every mistake as you type it; run them apart");
    return read_count("--runs", runs, MOST_RUNS, &chosen->method.runs, error) &&
           read_count("--jobs", jobs, MOST_JOBS, &chosen->jobs, error) && read_shard(chosen, error);
}

// What another check needs, to use the same hosts and the same kept runs.
static const char *same_command(Arena *arena, const Invocation *invocation) {
    GString *command = g_string_new("ofcap check");
    invocation_append_flags(command, invocation);
    command_append_flag(command, " --runs ", runs);
    verdict_flags_append(command);
    return arena_adopt(arena, command).ptr;
}

static int check_once(const Invocation *invocation, CheckOptions chosen, GError **error) {
    g_autoptr(Rules) rules = rules_load(invocation->dir, invocation->rules, error);
    g_autofree char *corpus = rules ? corpus_locate(invocation->dir, rules->split) : NULL;
    g_auto(Recordings) recordings = {0};
    g_auto(CheckSession) session = {.rules = rules, .is_check = true};
    if (!rules || !check_has_hosts(rules, learn, error) ||
        !verdict_prepare(&session, invocation, corpus, error) ||
        !recordings_open(&recordings, invocation->dir, rules, invocation->arguments, error))
        return EXIT_TROUBLE;
    if (learn && recordings.has_name_conflict) {
        (void)fail_with(
            error,
            "a baseline of that capture would not fit the corpus; 'ofcap extract' says what to do");
        return EXIT_TROUBLE;
    }
    chosen.are_all = !recordings.leaves_some_out;
    chosen.scripts = recordings.scripts;
    chosen.chosen = recordings.chosen;
    g_autoptr(Verdict) verdict = check_run(&session, &chosen, error);
    if (verdict && learn && recordings.has_unextracted)
        terminal_warn("the corpus lacks a recording that was learnt, so a clone could not check "
                      "it; run 'ofcap extract'");
    if (verdict && !learn) {
        verdict->command = same_command(&verdict->arena, invocation);
        verdict->needs_secrets = verdict_flags.secrets != NULL;
    }
    return verdict_report(verdict, rules, recordings.was_damaged, error);
}

// A rewrite that does not compile is one more thing to edit, so no error ends it.
static int check_at_each_change(const Invocation *invocation, CheckOptions chosen, GError **error) {
    const char *outputs[] = {verdict_flags.junit ?: "", verdict_flags.html ?: "", NULL};
    g_autoptr(Watch) watch = watch_new(invocation->dir, outputs, error);
    g_autoptr(GHashTable) failing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    chosen.failing = failing;
    while (watch) {
        g_autoptr(GError) failure = NULL;
        int status = check_once(invocation, chosen, &failure);
        if (failure)
            terminal_say_error(failure);
        g_autofree char *changed = watch_wait(watch, error);
        if (!changed)
            return status;
        terminal_say("%s", "");
        terminal_say("%s has changed; checking again", changed);
    }
    return EXIT_TROUBLE;
}

static int run(const Invocation *invocation, GError **error) {
    CheckOptions chosen = {.jobs = 1,
                           .method = {DEFAULT_RUNS, learn, accept_all, .places = places}};
    g_autoptr(Filter) filter = filter_from_options(error);
    if (!filter || !read_flags(&chosen, filter, error))
        return EXIT_TROUBLE;
    return (watches ? check_at_each_change : check_once)(invocation, chosen, error);
}

static const Example examples[] = {
    {"Judge the rewrite against the old server, on every recording", "ofcap check"},
    {"Judge one endpoint, again at each edit", "ofcap check --path '/trade/{id}' --watch"},
    {"Keep what step 7 does differently", "ofcap check --index 7 --accept"},
    {"Just one recording, with a page of both sides", "ofcap check login --html check.html"},
    {"Save what the old server does, for when it is gone", "ofcap check --learn"},
    {0}};

// clang-format off
#define DESCRIPTION \
    "Plays each recording to fresh starts of [host old] and [host new], which the rules file " \
    "describes. Several runs of the old server show what is constant, what is a clock, and what " \
    "varies and how. The new one is held to that. A difference is played again on both before " \
    "it counts. The old server's runs are kept under DIR/raw, so a later pass costs one run of " \
    "the new.\n\n" \
    "A RECORDING is a capture's name; the default is all of them. It is read from the capture " \
    "if that is here, else from the corpus, which needs the secrets that only the client knew: " \
    "see 'ofcap secrets'. With filters, only the steps that they choose are judged. What those " \
    "need is played too, and so is every earlier write.\n\n" \
    "With no [host old], the new one is judged against the recordings and DIR/baseline.json. " \
    "--learn writes that file, without secrets, to be committed.\n\n" \
    "The exit status is 0 if nothing differs but what DIR/accepted.ini holds; 1 if something " \
    "does, or the old server no longer follows a recording; 2 if a host does not start or there " \
    "is nothing to send."
// clang-format on

const Command check_command = {.name = "check",
                               .group = COMMANDS_MAIN,
                               .arguments = "[RECORDING...]",
                               .summary = "Start both servers afresh, replay, and give a verdict",
                               .description = DESCRIPTION,
                               .options = options,
                               .shared_options = filter_options,
                               .examples = examples,
                               .max_arguments = SIZE_MAX,
                               .uses_rules = true,
                               .run = run};
