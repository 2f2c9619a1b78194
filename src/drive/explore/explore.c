#include "drive/explore/explore.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/check/accept_new.h"
#include "drive/check/check.h"
#include "drive/explore/batch.h"
#include "drive/explore/confirm.h"
#include "drive/explore/coverage.h"
#include "drive/explore/follow_up.h"
#include "drive/explore/ranking.h"
#include "drive/explore/save.h"
#include "drive/explore/summary.h"
#include "drive/explore/surveying.h"
#include "drive/explore/vary.h"

enum {
    MOST_STEPS_OF_AN_OPERATION = 3,
    LATER_STEP_DELAY = 2, // in rounds
    ASSET_DELAY = 3,
    LARGE_STEP = 512 << 10,
    MOST_SURVEYS_AS_SOURCES = 4,
    FIRST_BATCH_SHARE = 8 // of the time, which it gets however slowly the hosts start
};

typedef struct {
    SharedCheck shared;
    const ExploreOptions *options;
    Verdict *verdict;
    Catalogue catalogue;
    FollowUps follow_ups;
    Suspects suspects;
    GQueue unsurveyed;     // of ChosenRecording
    GPtrArray *drifts;     // of Verdict
    GHashTable *varied;    // how many steps, by operation
    GHashTable *places;    // that have been varied, by their operations and labels
    GPtrArray *with_users; // of SurveyStep: those to ask as each other user
    uint64_t next_index;
    int64_t start_us; // how long the latest survey took, as a batch will before its variations
    int64_t end_us;   // of the search
    size_t asked;
} Explorer;

static const HostConfig *new_host(const Rules *rules) {
    const HostConfig *host = rules_host(rules, "new");
    return host && host_config_is_filled_in(host, NULL) ? host : NULL;
}

// Of a batch: it is recorded, and then played to both hosts.
static unsigned plays_of(const Explorer *explorer) {
    return explorer->verdict->exploration->has_new ? 3 : 1;
}

static bool has_new_place(Explorer *explorer, const SurveyStep *step, const RequestPlace *place) {
    return g_hash_table_add(
        explorer->places,
        GSIZE_TO_POINTER(span_hash(place->label) + GPOINTER_TO_SIZE(step->step->operation)));
}

// The first step of an operation stands for it. The next few wait, but for what only they have.
static void vary_step(Explorer *explorer, const SurveyStep *step) {
    Catalogue *catalogue = &explorer->catalogue;
    size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(explorer->varied, step->step->operation));
    unsigned delay = step->is_asset ? ASSET_DELAY : step->size > LARGE_STEP ? LATER_STEP_DELAY : 0;
    g_hash_table_insert(explorer->varied, (void *)step->step->operation,
                        GSIZE_TO_POINTER(before + 1));
    catalogue->delay = delay + (before ? LATER_STEP_DELAY : 0);
    if (before < MOST_STEPS_OF_AN_OPERATION) {
        vary_credentials(catalogue, step);
        vary_subject(catalogue, step);
    }
    if (!before) {
        vary_request(catalogue, step);
        vary_messages(catalogue, step);
        g_ptr_array_add(explorer->with_users, (void *)step);
    }
    for (guint i = 0; i < step->places->len; i++) {
        bool is_new = has_new_place(explorer, step, survey_place(step, i));
        catalogue->delay = delay + (is_new ? 0 : LATER_STEP_DELAY);
        if (is_new || before < MOST_STEPS_OF_AN_OPERATION)
            vary_value(catalogue, step, survey_place(step, i));
    }
    catalogue->delay = 0;
}

static void vary_survey(Explorer *explorer, const Survey *survey) {
    Catalogue *catalogue = &explorer->catalogue;
    for (guint i = 0;
         catalogue->surveys->len <= MOST_SURVEYS_AS_SOURCES && i < explorer->with_users->len; i++) {
        catalogue->delay =
            ((const SurveyStep *)explorer->with_users->pdata[i])->is_asset ? ASSET_DELAY : 0;
        vary_user(catalogue, explorer->with_users->pdata[i], survey);
    }
    // A step that was refused shows less, so those that were not come first.
    for (int pass = 0; pass < 2; pass++) {
        for (const SurveyStep *step = survey->steps; step < survey->steps + survey->count; step++) {
            if (step->obstacle)
                coverage_enter(explorer->verdict->exploration, step->step->operation)->obstacle =
                    step->obstacle;
            else if (status_is_success(step->status) != pass)
                vary_step(explorer, step);
        }
    }
}

static bool needs_blocked_step(const SurveyStep *step) {
    bool needs = step->maker && step->maker->obstacle;
    for (guint i = 0; i < step->sent->len; i++)
        needs |= survey_sent(step, i)->giver->obstacle != NULL;
    return needs;
}

// What differs without any variation would otherwise be blamed on each of them.
static bool check_as_recorded(Explorer *explorer, Survey *survey, GError **error) {
    g_autoptr(GArray) steps = plan_new();
    for (size_t i = 0; i < survey->count; i++)
        plan_add(steps, &survey->steps[i], PURPOSE_RECORDED, NULL);
    Verdict *verdict = sequence_check(
        &explorer->shared, &(Sequence){steps, survey->script, .recording = survey->recording}, 1,
        true, error);
    if (!verdict)
        return false;
    suspects_gather(&explorer->suspects, steps, survey->recording, verdict);
    for (SurveyStep *step = survey->steps; step < survey->steps + survey->count; step++) {
        const Outcome *outcome = verdict_outcome(verdict, step->position);
        if (!step->obstacle &&
            (outcome_differs_in_status(verdict, outcome) || outcome->shows_unwritten))
            step->obstacle = outcome->shows_unwritten ? "it is not written yet"
                                                      : "its status differs as it was recorded";
        else if (!step->obstacle && needs_blocked_step(step))
            step->obstacle = "it needs a step that is left out";
    }
    summary_add_batch(explorer->verdict, verdict, steps);
    return true;
}

static bool survey_next(Explorer *explorer, GError **error) {
    const ChosenRecording *chosen = g_queue_pop_head(&explorer->unsurveyed);
    Verdict *drift = NULL;
    int64_t began_us = g_get_monotonic_time();
    Survey *survey =
        survey_recording(&explorer->shared, *chosen, explorer->next_index, &drift, error);
    explorer->start_us = g_get_monotonic_time() - began_us;
    if (drift)
        g_ptr_array_add(explorer->drifts, drift);
    if (!survey)
        return drift != NULL;
    explorer->next_index += survey->count;
    g_ptr_array_add(explorer->catalogue.surveys, survey);
    follow_ups_learn(&explorer->follow_ups, survey);
    if (explorer->verdict->exploration->has_new && !check_as_recorded(explorer, survey, error))
        return false;
    vary_survey(explorer, survey);
    return true;
}

static bool ask(Explorer *explorer, const GPtrArray *variations, GError **error) {
    bool has_new = explorer->verdict->exploration->has_new;
    g_autofree char *status =
        g_strdup_printf("%zu variations asked, %u suspected; asking more", explorer->asked,
                        g_hash_table_size(explorer->suspects.causes));
    int64_t least_us =
        explorer->asked
            ? 0
            : (int64_t)(explorer->options->seconds * G_USEC_PER_SEC / FIRST_BATCH_SHARE);
    g_autoptr(Sequence) sequence = batch_record(
        &explorer->shared, variations,
        (BatchOptions){explorer->end_us, least_us, plays_of(explorer), {.status = status}}, error);
    if (!sequence)
        return false;
    if (sequence->failure)
        summary_add_failure(explorer->verdict, sequence);
    size_t asked = 0;
    for (guint i = 0; i < sequence->steps->len; i++)
        asked += plan_step(sequence->steps, i)->purpose == PURPOSE_VARIED;
    if (!asked) {
        explorer->end_us =
            sequence->failure ? explorer->end_us : 0; // no start fits in the time that is left
        return true;
    }
    Verdict *verdict = has_new ? sequence_check(&explorer->shared, sequence, 1, true, error) : NULL;
    if (has_new && !verdict) {
        for (guint i = 0; i < variations->len; i++)
            ((Variation *)variations->pdata[i])->is_done =
                ((Variation *)variations->pdata[i])->was_asked = false;
        return false;
    }
    explorer->asked += asked;
    if (verdict) {
        suspects_gather(&explorer->suspects, sequence->steps, sequence->recording, verdict);
        summary_add_batch(explorer->verdict, verdict, sequence->steps);
    }
    follow_up_batch(&explorer->follow_ups, sequence);
    return true;
}

// Every recording gets its cheap variations before any gets the others.
static bool search(Explorer *explorer, GError **error) {
    bool is_first = false;
    while (g_get_monotonic_time() < explorer->end_us || (is_first && !explorer->asked)) {
        g_autoptr(GPtrArray) next = batch_choose(
            explorer->catalogue.variations, is_first,
            (explorer->end_us - g_get_monotonic_time()) / plays_of(explorer) - explorer->start_us);
        bool is_cheap = next->len && ((Variation *)next->pdata[0])->round == ROUND_CHEAP;
        is_first = !is_cheap && explorer->unsurveyed.length;
        if (is_first ? !survey_next(explorer, error) : next->len && !ask(explorer, next, error))
            return false;
        if (!is_first && !next->len && !follow_up_at_random(&explorer->follow_ups))
            break;
    }
    return true;
}

// A recording that brings an operation of its own goes before those that only repeat others.
static void queue_recordings(Explorer *explorer) {
    const GArray *chosen = explorer->options->chosen;
    Exploration *exploration = explorer->verdict->exploration;
    for (guint i = 0, leading = 0; i < chosen->len; i++) {
        ChosenRecording *own = &g_array_index(chosen, ChosenRecording, i);
        guint known = exploration->coverage->len;
        bool can_send = false;
        for (size_t k = 0; k < own->recording->count; k++) {
            statuses_add(coverage_enter(exploration, own->recording->steps[k].operation)->recorded,
                         own->recording->answers->results[k].status);
            can_send |=
                own->recording->steps[k].is_sendable && !own->recording->steps[k].is_failed_attempt;
        }
        if (can_send)
            g_queue_push_nth(&explorer->unsurveyed, own,
                             exploration->coverage->len > known ? (gint)leading++ : -1);
    }
}

static int by_first_index(const void *a, const void *b) {
    uint64_t left = verdict_outcome(*(Verdict *const *)a, 0)->index;
    uint64_t right = verdict_outcome(*(Verdict *const *)b, 0)->index;
    return (left > right) - (left < right);
}

static bool has_asked(const Explorer *explorer, GError **error) {
    const Verdict *verdict = explorer->verdict;
    if (verdict->exploration->variations || verdict->drift->len || verdict->differences->len)
        return true;
    if (g_get_monotonic_time() < explorer->end_us)
        return fail_with(error, "nothing to explore: no step of those recordings can be varied");
    return fail_with(error, "not a single variation could be judged in %g s; give more --seconds",
                     explorer->options->seconds);
}

static bool explore(Explorer *explorer, CheckSession *session, GError **error) {
    const ExploreOptions *options = explorer->options;
    SharedCheck *shared = &explorer->shared;
    Verdict *verdict = explorer->verdict;
    int64_t start_us = g_get_monotonic_time();
    int64_t allowed_us = (int64_t)(options->seconds * G_USEC_PER_SEC);
    bool keeps_details = session->keep_details;
    explorer->end_us = start_us + allowed_us;
    shared->deadline_us = start_us + 2 * allowed_us;
    session->keep_details = false;
    queue_recordings(explorer);
    pthread_mutex_lock(&shared->lock);
    if (!search(explorer, error) && g_error_matches(*error, OFCAP_ERROR, OFCAP_ERROR_LATE))
        g_clear_error(error);
    pthread_mutex_unlock(&shared->lock);
    verdict->exploration->search_seconds =
        (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    session->keep_details = keeps_details;
    if (*error || !suspects_confirm(shared, &explorer->suspects, options->jobs, error))
        return false;
    g_ptr_array_sort(explorer->drifts, by_first_index);
    while (explorer->drifts->len)
        verdict_add(verdict, g_ptr_array_steal_index(explorer->drifts, 0));
    g_autoptr(GPtrArray) ordered = ranking_order(&explorer->suspects);
    summary_finish(verdict, options->scripts, &explorer->catalogue, &explorer->suspects, ordered);
    verdict->exploration->unreached = explorer->unsurveyed.length;
    pthread_mutex_lock(&shared->lock);
    bool is_done = has_asked(explorer, error) &&
                   (!options->save || save_exploration(shared, options->save, &explorer->catalogue,
                                                       ordered, verdict, error));
    pthread_mutex_unlock(&shared->lock);
    return is_done;
}

Verdict *explore_run(CheckSession *session, const ExploreOptions *options, GError **error) {
    const char *dir = session->play.dir;
    g_autoptr(AcceptedFile) accepted = NULL;
    if ((options->save && !save_has_room(dir, session->rules, options->save, error)) ||
        !session_open(session, options->scripts, error) || !(accepted = accepted_read(dir, error)))
        return NULL;
    g_autoptr(Verdict) verdict = session_verdict(session, "old", "new");
    verdict->exploration = exploration_new();
    verdict->exploration->seed = options->seed;
    verdict->exploration->has_new = new_host(session->rules) != NULL;
    verdict->is_idle = !verdict->exploration->has_new;
    Explorer explorer = {{session, NULL, accepted, .lock = PTHREAD_MUTEX_INITIALIZER},
                         options,
                         verdict,
                         .suspects = suspects_new(),
                         .drifts = g_ptr_array_new_with_free_func((GDestroyNotify)verdict_free),
                         .varied = g_hash_table_new(NULL, NULL),
                         .places = g_hash_table_new(NULL, NULL),
                         .with_users = g_ptr_array_new(),
                         .next_index = 1};
    catalogue_init(&explorer.catalogue, session->rules, options->seed);
    explorer.follow_ups = follow_ups_new(&explorer.catalogue);
    bool is_done = explore(&explorer, session, error);
    session_end_verdict(session, options->scripts, verdict);
    if (session->keep_details)
        accept_offer(verdict);
    // Only a check of every recording can tell that a rule is of no use.
    g_ptr_array_set_size(verdict->unused_rules, 0);
    suspects_clear(&explorer.suspects);
    follow_ups_clear(&explorer.follow_ups);
    catalogue_clear(&explorer.catalogue);
    g_queue_clear(&explorer.unsurveyed);
    g_ptr_array_unref(explorer.drifts);
    g_hash_table_unref(explorer.varied);
    g_hash_table_unref(explorer.places);
    g_ptr_array_unref(explorer.with_users);
    return is_done ? g_steal_pointer(&verdict) : NULL;
}

bool explore_has_hosts(const Rules *rules, GError **error) {
    if (!check_has_hosts(rules, true, error))
        return false;
    const HostConfig *hosts[] = {rules_host(rules, "old"), new_host(rules)};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        if (hosts[i] && hosts[i]->address && !hosts[i]->reset)
            return fail_with(error,
                             "explore sends writes that nobody recorded, so it uses only hosts "
                             "that it can start or reset; give [host %s] a 'reset' command in %s",
                             hosts[i]->name, rules->path);
    }
    return true;
}
