#include "drive/shadow/shadow.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/check/hide.h"
#include "drive/check/host_output.h"
#include "drive/player/supplied.h"
#include "drive/shadow/lag.h"
#include "drive/shadow/round_verdict.h"
#include "drive/shadow/sample.h"
#include "drive/shadow/unnamed.h"
#include "drive/signing/sigv4.h"
#include "sanitise/redact/variable.h"

enum {
    IDLE_MS = 40,
    LOOK_US = 250 * 1000,
    LAST_ANSWERS_US = 2000 * 1000, // after it is told to stop
    MOST_IN_A_ROUND = 512,
    MOST_ASIDE = 200,               // each takes a few descriptors
    MOST_FOLLOWING_BYTES = 16 << 20 // past which all traffic waits with them
};

typedef struct {
    CheckSession *session;
    const ShadowOptions *options;
    ShadowTarget targets[MAX_HOSTS];
    Feed *feed;
    GQueue ready; // of Arrival
    Operations *operations;
    ClientSampler *sampler; // NULL for all clients
    ShadowComparison comparison;
    ShadowRound *in_turn; // or NULL
    GPtrArray *aside;     // of ShadowRound. Each starts once those before it are over.
    Lag lag;
    ShadowCounts counts;
    uint64_t skipped;
    int64_t stop_us; // 0 until it is told to stop
    int64_t next_look_us;
    bool is_last_try; // no host is waited for any more
    bool is_over;
    bool has_met_upstream;
    bool has_met_signature;
} Shadow;

static bool is_wanted(const Transaction *sanitised, uint64_t index, void *context) {
    Shadow *shadow = context;
    const ShadowOptions *options = shadow->options;
    bool is_taken = (!shadow->sampler ||
                     sampler_takes(shadow->sampler, sanitised, shadow->comparison.redactor)) &&
                    !(options->only_reads && transaction_is_write(sanitised)) &&
                    options->wanted(sanitised, index, options->context);
    shadow->counts.left_out += !is_taken;
    return is_taken;
}

// Writes that overlap may draw their numbers in either order, and a sample draws fewer.
static bool *steps_to_renumber(const Shadow *shadow, const Recording *recording,
                               Arrival *const *arrivals) {
    bool *steps = g_new(bool, recording->count);
    for (size_t i = 0; i < recording->count; i++) {
        while ((*arrivals)->index != recording->steps[i].index)
            arrivals++;
        steps[i] = (*arrivals)->is_racing || (shadow->sampler && recording->steps[i].is_write);
    }
    return steps;
}

// Leaves the round without a script if none of them is to be sent.
static bool start_round(Shadow *shadow, ShadowRound *round, Arrival *const *arrivals, size_t count,
                        GError **error) {
    Redactor *redactor = shadow->comparison.redactor;
    g_autofree NumberedTransaction *items = g_new(NumberedTransaction, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (NumberedTransaction){arrivals[i]->transaction, arrivals[i]->index};
    g_autoptr(Script) script = script_of_piece(
        items, count, &(ScriptOptions){shadow->session->rules, is_wanted, .context = shadow},
        redactor, shadow->operations);
    shadow->skipped += script->skipped;
    if (!script->recordings->len)
        return true;
    script_recall_secrets(script, &shadow->comparison,
                          shadow->targets[shadow->options->target_count - 1].memory.bindings);
    round->may_renumber = steps_to_renumber(shadow, script->recordings->pdata[0], arrivals);
    round->numbering = shadow->comparison.numbering;
    round->ended_us = arrivals[0]->known_us;
    return round_start(round, g_steal_pointer(&script), shadow->targets,
                       shadow->options->target_count, error);
}

static void remove_aside(Shadow *shadow, guint position) {
    ShadowRound *round = g_ptr_array_steal_index(shadow->aside, position);
    followers_release(&round->followers, &shadow->ready);
    round_free(round);
}

static bool start_aside(Shadow *shadow, GError **error) {
    for (guint i = 0; i < shadow->aside->len; i++) {
        ShadowRound *round = shadow->aside->pdata[i];
        if (!round->script && !start_round(shadow, round, &round->leader, 1, error))
            return false;
        if (!round->script)
            remove_aside(shadow, i--);
    }
    return true;
}

// Returns whether it has taken over the arrival.
static bool put_aside(Shadow *shadow, Arrival *arrival) {
    for (guint i = 0; i < shadow->aside->len; i++) {
        if (followers_take(&((ShadowRound *)shadow->aside->pdata[i])->followers, arrival))
            return true;
    }
    if (!arrival_goes_aside(arrival))
        return false;
    if (shadow->aside->len == MOST_ASIDE) {
        shadow->counts.not_played++;
        arrival_free(arrival);
        return true;
    }
    ShadowRound *round = g_new0(ShadowRound, 1);
    followers_begin(&round->followers, round->leader = arrival);
    g_ptr_array_add(shadow->aside, round);
    return true;
}

static bool check_addresses(Shadow *shadow, const Transaction *recorded, GError **error) {
    for (size_t i = 0; i < shadow->options->target_count; i++) {
        ShadowTarget *target = &shadow->targets[i];
        target_note_recorded(target, recorded);
        if (address_is_at(target->address, recorded->listen) &&
            !address_is_at(target->address, recorded->upstream) && feed_is_recorded(shadow->feed))
            return fail_with(
                error,
                "%s is the recorder itself, so the shadow would replay its own requests for ever",
                target->name);
        if (shadow->options->only_reads || shadow->has_met_upstream ||
            !address_is_at(target->address, recorded->upstream))
            continue;
        shadow->has_met_upstream = true;
        if (feed_is_recorded(shadow->feed))
            terminal_warn(
                "%s is the server that is being recorded, which now gets every write twice",
                target->name);
    }
    return true;
}

static void check_signature(Shadow *shadow, const Message *request) {
    if (shadow->has_met_signature || !request || !sigv4_is_signed(request))
        return;
    shadow->has_met_signature = true;
    if (!shadow->session->play.aws_key.ptr)
        terminal_warn("requests are signed with AWS SigV4, and cannot be signed again; "
                      "set " SECRET_VARIABLE_PREFIX AWS_SECRET_VARIABLE);
}

static bool read_more(Shadow *shadow, GError **error) {
    if (!feed_take(shadow->feed, &shadow->ready, error))
        return false;
    Redactor *redactor = shadow->comparison.redactor;
    for (bool again = shadow->ready.length > 0; again;
         again = redactor_wants_another_pass(redactor)) {
        for (const GList *node = shadow->ready.head; node; node = node->next)
            redactor_learn(redactor, ((Arrival *)node->data)->transaction);
    }
    for (const GList *node = shadow->ready.head; node; node = node->next)
        check_signature(shadow, ((Arrival *)node->data)->transaction->request);
    const Arrival *first = g_queue_peek_head(&shadow->ready);
    return !first || check_addresses(shadow, first->transaction, error);
}

static bool has_many_followers(const Shadow *shadow) {
    size_t bytes = 0;
    for (guint i = 0; i < shadow->aside->len; i++)
        bytes += ((const ShadowRound *)shadow->aside->pdata[i])->followers.bytes;
    return bytes > MOST_FOLLOWING_BYTES;
}

static void trim(Shadow *shadow) {
    for (size_t i = 0; i < shadow->options->target_count; i++)
        target_trim(&shadow->targets[i], shadow->comparison.redactor, shadow->options->remembered);
    shadow_comparison_trim(&shadow->comparison, shadow->options->remembered);
}

// Sets `wait_ms` to 0 if it has got further without starting a round.
static bool start_next(Shadow *shadow, int *wait_ms, GError **error) {
    if (!start_aside(shadow, error))
        return false;
    if (!shadow->ready.length && !has_many_followers(shadow) && !read_more(shadow, error))
        return false;
    *wait_ms = shadow->ready.length ? 0 : *wait_ms;
    g_autoptr(GPtrArray) arrivals = g_ptr_array_new_with_free_func(arrival_free);
    for (Arrival *next;
         arrivals->len < MOST_IN_A_ROUND && (next = g_queue_pop_head(&shadow->ready));) {
        if (!put_aside(shadow, next))
            g_ptr_array_add(arrivals, next);
    }
    if (!arrivals->len)
        return true;
    shadow->in_turn = g_new0(ShadowRound, 1);
    bool has_started =
        start_round(shadow, shadow->in_turn, (Arrival **)arrivals->pdata, arrivals->len, error);
    if (!shadow->in_turn->script)
        g_clear_pointer(&shadow->in_turn, round_free);
    if (!shadow->in_turn && !shadow->ready.length)
        trim(shadow);
    return has_started;
}

static void compare_round(Shadow *shadow, ShadowRound *round) {
    const Recording *recording = round->script->recordings->pdata[0];
    Verdict *verdict = round_compare(&shadow->comparison, round);
    shadow->lag.played += verdict->outcomes->len;
    shadow->counts.not_played += recording->count - verdict->outcomes->len;
    if (!round->leader)
        lag_note(&shadow->lag, round->ended_us);
    shadow->options->tell(verdict, shadow->options->context);
    tally_add(shadow->comparison.tally, verdict);
}

static void compare_finished(Shadow *shadow) {
    ShadowRound *round = shadow->in_turn;
    if (round && round_is_over(round)) {
        compare_round(shadow, round);
        shadow->is_over |= shadow->is_last_try && round_lost_a_host(round);
        g_clear_pointer(&shadow->in_turn, round_free);
        // The secrets of those that are ready have been learnt, and must not be forgotten yet.
        if (!shadow->ready.length)
            trim(shadow);
    }
    for (guint i = 0; i < shadow->aside->len; i++) {
        if (round_is_over(shadow->aside->pdata[i])) {
            compare_round(shadow, shadow->aside->pdata[i]);
            remove_aside(shadow, i--);
        }
    }
}

// Of ShadowRound: those that have started.
static GPtrArray *running_rounds(const Shadow *shadow) {
    GPtrArray *rounds = g_ptr_array_new();
    if (shadow->in_turn)
        g_ptr_array_add(rounds, shadow->in_turn);
    for (guint i = 0; i < shadow->aside->len; i++) {
        if (((ShadowRound *)shadow->aside->pdata[i])->script)
            g_ptr_array_add(rounds, shadow->aside->pdata[i]);
    }
    return rounds;
}

// A host is waited for only while the recording runs. One that ofcap started does not come back.
static void look_around(Shadow *shadow) {
    int64_t now_us = g_get_monotonic_time();
    if (shadow->in_turn && !shadow->is_last_try && now_us >= shadow->next_look_us) {
        const ShadowTarget *down = round_awaited(shadow->in_turn);
        g_autofree char *ending = down && down->host ? host_ending(down->host, 0) : NULL;
        if (ending)
            host_output_warn(down->host, "before the recording did", ending,
                             shadow->comparison.redactor);
        shadow->is_last_try = ending || !feed_is_recorded(shadow->feed);
        shadow->next_look_us = now_us + LOOK_US;
    }
    shadow->is_last_try |= feed_has_ended(shadow->feed);
    for (size_t i = 0; i < shadow->options->target_count; i++)
        shadow->targets[i].memory.never_gives_up = !shadow->is_last_try;
}

static bool play_on(Shadow *shadow, int wait_ms, GError **error) {
    g_autoptr(GPtrArray) rounds = running_rounds(shadow);
    g_autofree struct pollfd *descriptors = g_new(struct pollfd, (size_t)rounds->len * MAX_HOSTS);
    look_around(shadow);
    for (size_t i = 0; i < rounds->len; i++)
        round_prepare_poll(rounds->pdata[i], &descriptors[i * MAX_HOSTS], &wait_ms);
    (void)poll(descriptors, (nfds_t)rounds->len * MAX_HOSTS, wait_ms);
    shadow->is_over = shadow->stop_us && g_get_monotonic_time() >= shadow->stop_us;
    for (size_t i = 0; i < rounds->len; i++) {
        if (!round_go_on(rounds->pdata[i], &descriptors[i * MAX_HOSTS], shadow->is_last_try, error))
            return false;
    }
    compare_finished(shadow);
    return true;
}

static bool stop_all(Shadow *shadow, GError **error) {
    g_autoptr(GPtrArray) rounds = running_rounds(shadow);
    for (guint i = 0; i < rounds->len; i++) {
        if (!round_stop(rounds->pdata[i], error))
            return false;
    }
    compare_finished(shadow);
    for (; shadow->aside->len; shadow->counts.not_played++)
        remove_aside(shadow, 0);
    shadow->counts.not_played += shadow->ready.length + feed_held(shadow->feed);
    shadow->counts.is_cut_short = !feed_has_ended(shadow->feed);
    return true;
}

static bool follow(Shadow *shadow, GError **error) {
    const ShadowOptions *options = shadow->options;
    while (!shadow->is_over && (!feed_has_ended(shadow->feed) || shadow->ready.length ||
                                shadow->in_turn || shadow->aside->len)) {
        if (!shadow->stop_us && options->must_stop(options->context)) {
            shadow->stop_us = g_get_monotonic_time() + LAST_ANSWERS_US;
            shadow->is_last_try = true;
            feed_drain(shadow->feed);
        }
        int wait_ms = IDLE_MS;
        if ((!shadow->in_turn && !start_next(shadow, &wait_ms, error)) ||
            !play_on(shadow, wait_ms, error))
            return false;
        if (shadow->in_turn)
            lag_note(&shadow->lag, shadow->in_turn->ended_us);
        lag_tell(&shadow->lag,
                 !shadow->in_turn && !shadow->ready.length && !feed_held(shadow->feed));
    }
    return stop_all(shadow, error);
}

static bool shadow_open(Shadow *shadow, GError **error) {
    CheckSession *session = shadow->session;
    const ShadowOptions *options = shadow->options;
    ShadowComparison *comparison = &shadow->comparison;
    // The secrets that the user gives are taught to a script's redactor.
    g_autoptr(Script) empty = script_new(comparison->redactor);
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    empty->goes_on = true;
    g_ptr_array_add(scripts, empty);
    if (!session_open(session, scripts, error) ||
        !(comparison->accepted = accepted_read(session->play.dir, error)) ||
        (options->target_count == 1 &&
         !noise_read_baseline(comparison->noise, session, shadow->operations, error)))
        return false;
    operations_limit(shadow->operations, options->remembered);
    for (size_t i = 0; i < options->target_count; i++) {
        if (!target_open(&shadow->targets[i], session, options->targets[i], options->rotate, error))
            return false;
    }
    const char *expected = options->target_count > 1 ? shadow->targets[0].name : "the recording";
    comparison->tally = tally_new(
        session_verdict(session, expected, shadow->targets[options->target_count - 1].name));
    return true;
}

static void shadow_clear(Shadow *shadow) {
    g_clear_pointer(&shadow->in_turn, round_free);
    while (shadow->aside->len)
        remove_aside(shadow, 0);
    g_ptr_array_unref(shadow->aside);
    g_queue_clear_full(&shadow->ready, arrival_free);
    for (size_t i = 0; i < MAX_HOSTS; i++)
        target_close(&shadow->targets[i]);
    feed_free(shadow->feed);
    operations_free(shadow->operations);
    g_clear_pointer(&shadow->sampler, sampler_free);
    shadow_comparison_clear(&shadow->comparison);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shadow, shadow_clear)

// What has since turned out to be a secret is hidden in the earlier rounds too.
static Verdict *sum_up(Shadow *shadow) {
    Redactor *redactor = shadow->comparison.redactor;
    Verdict *verdict = tally_finish(shadow->comparison.tally);
    noise_mark_unstable(shadow->comparison.noise, verdict);
    hide_in_verdict(verdict, redactor);
    unnamed_hide_in_texts(verdict, redactor);
    unnamed_hide_in_transactions(verdict, redactor);
    compare_rules_list_unused(shadow->session->compare_rules, verdict->unused_rules);
    verdict->skipped = shadow->skipped;
    verdict->was_damaged = feed_report(shadow->feed);
    verdict->is_shadow = true;
    verdict->shadow = shadow->counts;
    verdict->shadow.lag_us = shadow->lag.latest_us;
    verdict->shadow.most_lag_us = shadow->lag.most_us;
    return verdict;
}

Verdict *shadow_run(CheckSession *session, const ShadowOptions *options, GError **error) {
    const Rules *rules = session->rules;
    g_auto(Shadow) shadow = {
        session,
        options,
        .feed = feed_new(rules, options->search, options->context),
        .operations = operations_new(rules),
        .sampler = options->share < 1 ? sampler_new(options->share, options->remembered) : NULL,
        .comparison = {session, redactor_new(rules), .noise = noise_new(), .ids = id_map_new(),
                       .chosen = bindings_new()},
        .aside = g_ptr_array_new()};
    terminal_end_progress();
    if (shadow_open(&shadow, error) && follow(&shadow, error))
        return sum_up(&shadow);
    host_output_hide_in_error(shadow.comparison.redactor, error);
    return NULL;
}
