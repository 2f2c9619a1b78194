#include "drive/explore/sequence.h"

#include "drive/check/hide.h"
#include "drive/check/host_output.h"
#include "drive/explore/alone.h"

// What is sent to the old server. Its answers are those of the surveys, which say where the host's
// own values stand.
typedef struct {
    Recording recording;
    Script *words;
    int64_t *pauses_us;
    Moment clock;
    GPtrArray *scripts; // of the surveys that it draws on
} SequenceDraft;

static void draft_clear(SequenceDraft *draft) {
    g_free(draft->recording.steps);
    run_free(draft->recording.answers);
    store_unref(draft->recording.originals);
    bindings_free(draft->recording.sent_back);
    script_free(draft->words);
    g_free(draft->pauses_us);
    g_ptr_array_unref(draft->scripts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SequenceDraft, draft_clear)

// Each survey was made on another port.
static void move_to_port(Transaction *transaction, uint16_t from, uint16_t to) {
    g_autofree char *old = g_strdup_printf(":%u", from);
    g_autofree char *own = g_strdup_printf(":%u", to);
    for (size_t i = 0; from != to && i < transaction->request->headers.count; i++) {
        Span *value = &transaction->request->headers.items[i].value;
        GString *text = g_string_new_len(value->ptr, (gssize)value->len);
        g_string_replace(text, old, own, 0);
        *value = arena_adopt(&transaction->arena, text);
    }
}

static void rename_step(Step *step, const char *endpoint) {
    g_autofree char *operation =
        g_strconcat(endpoint, step->operation + strlen(step->endpoint), NULL);
    step->operation = g_intern_string(operation);
    step->endpoint = endpoint;
}

// Each request has a connection to itself, so that a refused body cannot spoil the next one.
static void draft_step(SequenceDraft *draft, size_t position, const PlannedStep *planned) {
    const Variation *variation = planned->purpose == PURPOSE_VARIED ? planned->variation : NULL;
    const Survey *survey = planned->step->survey;
    const Run *answers = survey->recording->answers;
    Step *step = &draft->recording.steps[position];
    *step = *planned->step->step;
    step->conn = position + 1;
    step->begins_capture = !position;
    // An answer to wrong credentials may take the cookies away.
    step->keeps_jar = variation && variation->changes_credentials;
    // A value is carried only into a step of a higher index than the one that gave it.
    if (variation && variation->value_source)
        step->index = MAX(step->index, variation->value_source->step->index);
    if (variation && variation->endpoint)
        rename_step(step, variation->endpoint);
    g_autoptr(Transaction) original = variation_apply(planned->step, variation);
    g_autoptr(Transaction) stored = run_transaction(answers, planned->step->position);
    g_autoptr(Transaction) sanitised = transaction_borrow(stored);
    step_play_alone(step, original, sanitised, planned->step, variation, &draft->clock);
    original->conn = step->conn;
    move_to_port(original, answers->host.ports[0], draft->recording.answers->host.ports[0]);
    script_note_request(draft->words, original, G_MAXINT);
    transaction_store(draft->recording.originals, position, original);
    transaction_store(draft->recording.answers->store, position, sanitised);
    draft->recording.answers->results[position] = answers->results[planned->step->position];
    draft->recording.answers->results[position].time.to_us =
        answers->results[planned->step->position].time.from_us;
    draft->pauses_us[position] = planned->purpose == PURPOSE_RECORDED ? planned->step->pause_us : 0;
    const Survey *sources[] = {
        survey, variation && variation->value_source ? variation->value_source->survey : survey};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        if (!g_ptr_array_find(draft->scripts, sources[i]->script, NULL))
            g_ptr_array_add(draft->scripts, sources[i]->script);
    }
}

static SequenceDraft draft_of(const GArray *plan) {
    const Recording *last = plan_step(plan, plan->len - 1)->step->survey->recording;
    Script *words = script_new(NULL);
    SequenceDraft draft = {{last->name, g_new(Step, plan->len), plan->len,
                            run_new(NULL, 0, plan->len), store_new(), words->secrets,
                            bindings_new(), 0},
                           words,
                           g_new(int64_t, plan->len),
                           .scripts = g_ptr_array_new()};
    draft.recording.answers->host = last->answers->host;
    for (size_t i = 0; i < plan->len; i++)
        draft_step(&draft, i, plan_step(plan, i));
    return draft;
}

Redactor *redactor_of_run(const CheckSession *session, const GPtrArray *scripts,
                          const Recording *played, const Run *run) {
    Redactor *redactor = redactor_new(session->rules);
    redactor_expect_subsets(redactor);
    for (guint i = 0; i < scripts->len; i++) {
        const Script *script = scripts->pdata[i];
        GHashTableIter secrets;
        g_hash_table_iter_init(&secrets, script->secrets);
        for (const RecordedSecret *secret;
             g_hash_table_iter_next(&secrets, NULL, (void **)&secret);) {
            if (secret->value.len &&
                !redactor_knows_only_as_cookie(script->redactor, secret->value))
                redactor_add_secret(redactor, secret->value);
        }
    }
    if (session->play.aws_key.len)
        redactor_add_secret(redactor, session->play.aws_key);
    hide_learn_secrets(redactor, played, run, session->rules->max_decompressed);
    if (redactor_wants_another_pass(redactor))
        hide_learn_secrets(redactor, played, run, session->rules->max_decompressed);
    return redactor;
}

// The step at which the old server hung or ended; SIZE_MAX if it did neither. A dying server may
// still accept a connection or two, so that is the first of those that it did not answer.
static size_t find_failure(const Run *run, bool has_ended) {
    size_t last_answered = SIZE_MAX;
    size_t first_silent = SIZE_MAX;
    for (size_t i = 0; i < run->count; i++) {
        const StepResult *result = &run->results[i];
        if (result->ending == ENDING_TIMED_OUT)
            return i;
        has_ended |= result->ending == ENDING_UNREACHABLE;
        last_answered = result->status ? i : last_answered;
        if (result->status || result->ending == ENDING_CLOSED || result->ending == ENDING_RESET)
            first_silent = result->status ? SIZE_MAX : MIN(first_silent, i);
    }
    return !has_ended ? SIZE_MAX : first_silent != SIZE_MAX ? first_silent : last_answered;
}

// Returns how many steps of the plan are to be recorded. One that hung would only hang again.
static size_t note_sent(Sequence *sequence, const GArray *plan, const Run *run,
                        const char *ending) {
    size_t failure = find_failure(run, ending != NULL);
    size_t count = run->count;
    if (failure != SIZE_MAX) {
        bool has_hung = run->results[failure].ending == ENDING_TIMED_OUT;
        count = failure + !has_hung;
        sequence->failed = *plan_step(plan, failure);
        sequence->failure = g_strdup(has_hung ? "gave no answer in time" : ending ?: "stopped listening");
    }
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Transaction) sent = run_transaction(run, i);
        if (sent)
            g_array_append_vals(sequence->steps, plan_step(plan, i), 1);
    }
    return count;
}

Sequence *sequence_record(SharedCheck *shared, const GArray *plan, SequenceOptions options,
                          GError **error) {
    g_auto(SequenceDraft) draft = draft_of(plan);
    g_autofree char *ending = NULL;
    Playing playing = {draft.words,
                       &draft.recording,
                       .pauses_us = draft.pauses_us,
                       .status = options.status,
                       .pace.takes_any_answer = true,
                       .gate = options.gate,
                       .name = options.name,
                       .repeats_steps = true,
                       .keeps_no_capture = !options.name};
    g_autoptr(Run) run = play_to_fresh_host(shared, rules_host(shared->session->rules, "old"),
                                            &playing, &ending, error);
    if (!run) {
        host_output_hide_in_error(((Script *)draft.scripts->pdata[0])->redactor, error);
        return NULL;
    }

    Sequence *sequence = g_new(Sequence, 1);
    *sequence = (Sequence){plan_new(), .capture = playing.kept};
    size_t count = note_sent(sequence, plan, run, ending);
    sequence->script =
        script_of_run(&draft.recording, run, count, 1,
                      redactor_of_run(shared->session, draft.scripts, &draft.recording, run));
    sequence->recording = sequence->steps->len ? sequence->script->recordings->pdata[0] : NULL;
    return sequence;
}

Verdict *sequence_check(SharedCheck *shared, const Sequence *sequence, size_t runs,
                        bool only_suspects, GError **error) {
    return recording_check(shared,
                           (CheckMethod){runs, .is_trial = true, .only_suspects = only_suspects},
                           (ChosenRecording){sequence->script, sequence->recording}, NULL, error);
}

void sequence_free(Sequence *sequence) {
    g_array_unref(sequence->steps);
    redactor_free(sequence->script->redactor);
    script_free(sequence->script);
    g_free(sequence->failure);
    g_free(sequence->capture);
    g_free(sequence);
}
