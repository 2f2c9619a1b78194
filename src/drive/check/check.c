#include "drive/check/check.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "drive/check/accept.h"
#include "drive/check/accept_new.h"
#include "drive/check/selection.h"
#include "drive/check/workers.h"

typedef struct {
    ChosenRecording chosen;
    StepRole *roles;
    Verdict *verdict;
} CheckJob;

typedef struct {
    SharedCheck shared;
    const CheckOptions *options;
    GQueue waiting; // of CheckJob
    GError *error;  // the first, after which no job begins
} CheckQueue;

static void job_free(void *item) {
    CheckJob *job = item;
    g_free(job->roles);
    g_clear_pointer(&job->verdict, verdict_free);
    g_free(job);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const ChosenRecording *)a)->recording->name,
                  ((const ChosenRecording *)b)->recording->name);
}

// By the order of their names, which is the same on a machine that has other captures.
static size_t shard_of(const CheckOptions *options, const ChosenRecording *own) {
    size_t before = 0;
    for (guint i = 0; options->shard_count > 1 && i < options->chosen->len; i++)
        before += by_name(&g_array_index(options->chosen, ChosenRecording, i), own) < 0;
    return before % options->shard_count;
}

// NULL if the filters choose no step at all.
static GPtrArray *make_jobs(const CheckOptions *options) {
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(job_free);
    bool has_step = false;
    for (guint i = 0; i < options->chosen->len; i++) {
        ChosenRecording chosen = g_array_index(options->chosen, ChosenRecording, i);
        g_autofree StepRole *roles =
            options->wanted ? selection_choose(chosen.recording, options->wanted, options->context)
                            : NULL;
        if (options->wanted && !roles)
            continue;
        has_step = true;
        if (shard_of(options, &chosen) == options->shard)
            g_ptr_array_add(jobs, g_memdup2(&(CheckJob){chosen, g_steal_pointer(&roles), NULL},
                                            sizeof(CheckJob)));
    }
    return has_step ? g_steal_pointer(&jobs) : NULL;
}

static void note_result(GHashTable *failing, const CheckJob *job, bool tells) {
    const char *name = job->chosen.recording->name;
    bool passes = verdict_passes(job->verdict);
    if (passes)
        g_hash_table_remove(failing, name);
    else
        g_hash_table_add(failing, g_strdup(name));
    if (tells)
        terminal_say("%s %s", name, passes ? "passes" : "fails");
}

static void *work(void *context) {
    CheckQueue *queue = context;
    pthread_mutex_lock(&queue->shared.lock);
    for (CheckJob *job; !queue->error && (job = g_queue_pop_head(&queue->waiting));) {
        GError *error = NULL;
        job->verdict = recording_check(&queue->shared, queue->options->method, job->chosen,
                                       job->roles, &error);
        if (job->verdict && queue->options->failing)
            note_result(queue->options->failing, job, queue->options->chosen->len > 1);
        queue->error = queue->error ?: g_steal_pointer(&error);
        g_clear_error(&error);
    }
    pthread_mutex_unlock(&queue->shared.lock);
    return NULL;
}

static bool run_jobs(CheckQueue *queue, const GPtrArray *jobs, GError **error) {
    const CheckSession *session = queue->shared.session;
    GHashTable *failing = queue->options->failing;
    g_autofree char *raw = layout_raw(session->play.dir);
    if (!folder_make_raw(session->play.dir, raw, error))
        return false;
    for (int turn = 0; turn < 2; turn++) {
        for (guint i = 0; i < jobs->len; i++) {
            CheckJob *job = jobs->pdata[i];
            if (turn == !(failing && g_hash_table_contains(failing, job->chosen.recording->name)))
                g_queue_push_tail(&queue->waiting, job);
        }
    }
    workers_run(session->rules, !queue->options->method.learn, MIN(queue->options->jobs, jobs->len),
                work, queue);
    g_queue_clear(&queue->waiting);
    if (queue->error)
        g_propagate_error(error, queue->error);
    return !queue->error;
}

static bool write_baseline(BaselineFile *file, bool is_whole, const Verdict *verdict,
                           GError **error) {
    if (verdict->drift->len) {
        terminal_say("%s is unchanged, since the old server no longer follows the recording",
                     baseline_file_path(file));
        return true;
    }
    if (!baseline_file_write(file, is_whole, error))
        return false;
    terminal_say("Wrote %s; commit it with the corpus", baseline_file_path(file));
    return true;
}

// Only a check of everything can tell that a rule or an entry is of no use.
static bool finish(const SharedCheck *shared, const CheckOptions *options, Verdict *verdict,
                   GError **error) {
    bool is_whole = options->are_all && !options->wanted && options->shard_count == 1;
    session_end_verdict(shared->session, options->scripts, verdict);
    if (!is_whole)
        g_ptr_array_set_size(verdict->unused_rules, 0);
    if (options->method.learn)
        return write_baseline(shared->file, is_whole, verdict, error);
    if (options->method.accept && !verdict_can_be_accepted(verdict))
        terminal_say("Nothing is accepted, since %s",
                     verdict->drift->len ? "the old server no longer follows the recording"
                                         : "a request lacked a secret");
    else if (options->method.accept && !accept_all(shared->accepted, verdict, is_whole, error))
        return false;
    if (shared->session->keep_details && verdict_can_be_accepted(verdict))
        accept_offer(verdict);
    if (is_whole && !options->method.places && !verdict->drift->len)
        accept_list_unused(shared->accepted, verdict);
    return true;
}

static bool refuse_filters(const GArray *chosen, GError **error) {
    const Recording *first = g_array_index(chosen, ChosenRecording, 0).recording;
    const Recording *last = g_array_index(chosen, ChosenRecording, chosen->len - 1).recording;
    return fail_with(error,
                     "nothing to check: the filters choose no step from %" G_GUINT64_FORMAT
                     " to %" G_GUINT64_FORMAT
                     "; try them with 'ofcap ls', whose indexes count through the whole corpus",
                     first->steps[0].index, last->steps[last->count - 1].index);
}

// A clone would otherwise pass on a part of what was learnt.
static void warn_of_absent_recordings(const BaselineFile *file, const GArray *chosen) {
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < chosen->len; i++)
        g_hash_table_add(present, g_array_index(chosen, ChosenRecording, i).recording->name);
    const char *name;
    for (guint i = 0; (name = baseline_file_name_at(file, i)); i++) {
        if (!g_hash_table_contains(present, name))
            terminal_warn("%s has the recording '%s', which is not here to be checked; run 'ofcap "
                          "extract' where its capture is, and commit the corpus",
                          baseline_file_path(file), name);
    }
}

Verdict *check_run(CheckSession *session, const CheckOptions *options, GError **error) {
    bool learns = options->method.learn;
    g_autoptr(GPtrArray) jobs = make_jobs(options);
    g_autoptr(BaselineFile) file = NULL;
    g_autoptr(AcceptedFile) accepted = NULL;
    if ((!jobs && !refuse_filters(options->chosen, error)) ||
        !session_open(session, options->scripts, error) ||
        (!learns && !(accepted = accepted_read(session->play.dir, error))) ||
        ((!rules_host(session->rules, "old") || learns) &&
         !(file = baseline_file_read(session->play.dir, error))))
        return NULL;
    if (file && !learns && options->are_all)
        warn_of_absent_recordings(file, options->chosen);
    CheckQueue queue = {
        {session, file, accepted, .lock = PTHREAD_MUTEX_INITIALIZER}, options, G_QUEUE_INIT, NULL};

    bool has_run = run_jobs(&queue, jobs, error);

    g_autoptr(Verdict) verdict =
        session_verdict(session, file ? "the baseline" : "old", learns ? "old" : "new");
    verdict->is_idle = !jobs->len;
    for (guint i = 0; has_run && i < jobs->len; i++)
        verdict_add(verdict, g_steal_pointer(&((CheckJob *)jobs->pdata[i])->verdict));
    return has_run && finish(&queue.shared, options, verdict, error) ? g_steal_pointer(&verdict)
                                                                     : NULL;
}

bool check_has_hosts(const Rules *rules, bool learn, GError **error) {
    const char *name = learn ? "old" : "new";
    const HostConfig *old = rules_host(rules, "old");
    if (old && !host_config_is_filled_in(old, error))
        return false;
    if (!g_file_test(rules->path, G_FILE_TEST_EXISTS))
        return fail_with(error,
                         "there is no %s, to give [host %s]; 'ofcap init' writes one to fill in",
                         rules->path, name);
    return rules_host(rules, name)
               ? host_config_is_filled_in(rules_host(rules, name), error)
               : fail_with(error,
                           "%s has no [host %s]; add that line, and under it one such as "
                           "'start = ./server --port $PORT'",
                           rules->path, name);
}
