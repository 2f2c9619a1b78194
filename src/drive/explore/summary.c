#include "drive/explore/summary.h"

#include "core/message/made_up.h"
#include "decode/values/randomness.h"
#include "decode/values/recoding.h"
#include "decode/values/value_format.h"
#include "drive/check/hide.h"
#include "drive/explore/confirm.h"
#include "drive/explore/coverage.h"

static bool has_cause(const GArray *differences, size_t count, const Difference *wanted) {
    for (size_t i = 0; i < count; i++) {
        if (span_equal(difference_at(differences, i)->cause, wanted->cause))
            return true;
    }
    return false;
}

void summary_add_batch(Verdict *verdict, Verdict *batch, const GArray *steps) {
    for (guint i = 0; i < steps->len; i++) {
        if (plan_step(steps, i)->purpose == PURPOSE_VARIED && verdict_outcome(batch, i)->status)
            coverage_note_agreement(
                verdict->exploration, plan_step(steps, i)->step->step->operation,
                verdict_outcome(batch, i)->kind == OUTCOME_ACCEPTED ? AGREEMENT_ACCEPTED
                                                                    : AGREEMENT_SAME);
    }
    guint kept = 0;
    for (guint i = 0; i < batch->accepted->len; i++) {
        Difference *accepted = difference_at(batch->accepted, i);
        if (!has_cause(batch->accepted, kept, accepted) &&
            !has_cause(verdict->accepted, verdict->accepted->len, accepted))
            *difference_at(batch->accepted, kept++) = *accepted;
    }
    g_array_set_size(batch->accepted, kept);
    verdict_forget_steps(batch);
    verdict_add(verdict, batch);
}

static Span describe(Verdict *verdict, const Sequence *sequence, const Variation *variation) {
    Span text = variation ? variation->description : SPAN_ABSENT;
    return arena_copy(&verdict->arena,
                      hide_in_text(&verdict->arena, sequence->script->redactor, text));
}

void summary_add_failure(Verdict *verdict, const Sequence *sequence) {
    const Variation *variation = sequence->failed.variation;
    OldFailure failure = {(variation ? variation->step : sequence->failed.step)->step->operation,
                          describe(verdict, sequence, variation),
                          arena_copy(&verdict->arena, span_of_string(sequence->failure))};
    g_array_append_val(verdict->exploration->old_failures, failure);
}

static bool is_beside_the_point(Difference *difference, void *context) {
    const Suspect *suspect = context;
    return difference->index != suspect->sequence->steps->len ||
           !g_hash_table_contains(suspect->marks, difference_mark(difference));
}

// The steps before the last only set the scene: what differs there has an entry of its own.
static void keep_own_differences(Suspect *suspect) {
    Verdict *verdict = suspect->verdict;
    verdict_take_differences(verdict, NULL, is_beside_the_point, suspect);
    for (guint i = verdict->unstable->len; i-- > 0;) {
        if (suspect->state != SUSPECT_UNSTABLE ||
            is_beside_the_point(difference_at(verdict->unstable, i), suspect))
            g_array_remove_index(verdict->unstable, i);
    }
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        outcome->kind = outcome->difference_count            ? OUTCOME_DIFFERENT
                        : outcome->kind == OUTCOME_DIFFERENT ? OUTCOME_UNCHECKED
                                                             : outcome->kind;
        outcome->follows = 0;
        outcome->shows_unwritten = false;
    }
    g_array_set_size(verdict->accepted, 0);
    g_array_set_size(verdict->minor, 0);
    g_array_set_size(verdict->masks, 0);
    g_array_set_size(verdict->unchecked, 0);
}

// An operation whose own example did not show again is not among them.
static GPtrArray *operations_of(const Suspects *suspects, const SuspectedCause *cause) {
    GPtrArray *operations = g_ptr_array_copy(cause->operations, NULL, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < suspects->all->len; i++) {
            const Suspect *suspect = suspects->all->pdata[i];
            if (suspect->cause == cause && !pass && suspect->state == SUSPECT_DISMISSED)
                g_ptr_array_remove(operations, (void *)suspect->operation);
            if (suspect->cause == cause && pass && suspect->verdict &&
                !g_ptr_array_find(operations, suspect->operation, NULL))
                g_ptr_array_add(operations, (void *)suspect->operation);
        }
    }
    return operations;
}

static gboolean has_value(void *placeholder G_GNUC_UNUSED, void *recorded, void *own) {
    const RecordedSecret *secret = recorded;
    return secret->is_chosen && span_equal(secret->value, ((const RecordedSecret *)own)->value);
}

// The rest of these is redacted, and still opens nothing: a JWT's claims, or a user's name.
static bool is_spoilt(Span secret) {
    g_autoptr(GString) basic = secret.len ? base64_decode_text(secret) : NULL;
    if (basic)
        return g_str_has_suffix(basic->str, ":" MADE_UP_PASSWORD) &&
               !looks_random(span_slice(span_of_buffer(basic), 0, strcspn(basic->str, ":")));
    return jwt_length(secret) &&
           is_made_up(span_between((const char *)memrchr(secret.ptr, '.', secret.len) + 1,
                                   span_end(secret)));
}

// A sequence numbers its placeholders by itself.
static GHashTable *match_secrets(Arena *arena, const Sequence *sequence, const GPtrArray *scripts) {
    GHashTable *matches = span_table_new(g_free, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, sequence->script->secrets);
    for (RecordedSecret *own; g_hash_table_iter_next(&each, NULL, (void **)&own);) {
        if (own->is_chosen && is_spoilt(own->value)) {
            RecordedSecret *made_up = arena_new(arena, RecordedSecret, 1);
            made_up->value = arena_copy(arena, own->value);
            g_hash_table_insert(matches, span_dup(own->placeholder), made_up);
        }
        for (guint i = 0; own->value.len && i < scripts->len; i++) {
            RecordedSecret *recorded =
                g_hash_table_find(((Script *)scripts->pdata[i])->secrets, has_value, own);
            if (recorded)
                g_hash_table_insert(matches, span_dup(own->placeholder), recorded);
        }
    }
    return matches;
}

static Discovery discovery_of(Verdict *verdict, const Suspects *suspects, const Suspect *suspect) {
    const Sequence *sequence = suspect->sequence;
    Discovery discovery = {suspect->cause->severity,
                           suspect->cause->number,
                           .requests =
                               g_ptr_array_new_with_free_func((GDestroyNotify)transaction_free),
                           .occurrences = suspect->cause->occurrences,
                           .operations = operations_of(suspects, suspect->cause),
                           .host_ending = suspect->verdict->host_ending,
                           .is_unstable = suspect->state == SUSPECT_UNSTABLE};
    for (guint i = 0; i < sequence->steps->len; i++) {
        const PlannedStep *planned = plan_step(sequence->steps, i);
        g_ptr_array_add(
            discovery.requests,
            hide_in_transaction(sequence->script->redactor, sequence->recording->answers, i, true));
        if (planned->purpose == PURPOSE_VARIED) {
            discovery.variation = describe(verdict, sequence, planned->variation);
            discovery.varied = i;
        }
    }
    if (!discovery.variation.ptr && !suspect->is_recorded) {
        discovery.variation = SPAN("in an order that was not recorded");
        discovery.varied = sequence->steps->len - 1;
    }
    return discovery;
}

static void count_unconfirmed(Verdict *verdict, const Suspects *suspects,
                              const GPtrArray *ordered) {
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ordered->len; i++)
        g_hash_table_add(counted, ((Suspect *)ordered->pdata[i])->cause);
    for (guint i = 0; i < suspects->all->len; i++) {
        const Suspect *suspect = suspects->all->pdata[i];
        if (!suspect_is_open(suspect))
            continue;
        verdict->exploration->unconfirmed += (bool)g_hash_table_add(counted, suspect->cause);
        coverage_note_agreement(verdict->exploration, suspect->operation, AGREEMENT_UNCONFIRMED);
    }
}

void summary_finish(Verdict *verdict, const GPtrArray *scripts, const Catalogue *catalogue,
                    const Suspects *suspects, const GPtrArray *ordered) {
    Exploration *exploration = verdict->exploration;
    coverage_count_variations(exploration, catalogue);
    count_unconfirmed(verdict, suspects, ordered);
    for (guint i = 0; i < ordered->len; i++) {
        Discovery discovery = discovery_of(verdict, suspects, ordered->pdata[i]);
        discovery.secrets =
            match_secrets(&verdict->arena, ((Suspect *)ordered->pdata[i])->sequence, scripts);
        for (guint k = 0; k < discovery.operations->len; k++)
            coverage_note_agreement(verdict->exploration, discovery.operations->pdata[k],
                                    discovery.is_unstable ? AGREEMENT_UNCONFIRMED
                                                          : AGREEMENT_DIFFERENT);
        g_array_append_val(exploration->discoveries, discovery);
    }
    for (guint i = 0; i < ordered->len; i++) {
        Suspect *suspect = ordered->pdata[i];
        uint64_t before = verdict->outcomes->len
                              ? verdict_outcome(verdict, verdict->outcomes->len - 1)->index
                              : 0;
        exploration_discovery(exploration, i)->last_index = before + suspect->sequence->steps->len;
        keep_own_differences(suspect);
        verdict_shift_indexes(suspect->verdict, before);
        verdict_add(verdict, g_steal_pointer(&suspect->verdict));
    }
}
