#include "drive/explore/suspects.h"

enum {
    MOST_OF_A_CAUSE = 3,
    MOST_RETRIES = 2,
    SERVER_ERROR = 500
};

typedef struct {
    Suspect *suspect;
    bool has_fallback;
} KnownExample;

static void cause_free(void *item) {
    g_ptr_array_unref(((SuspectedCause *)item)->operations);
    g_free(item);
}

static void suspect_free(void *item) {
    Suspect *suspect = item;
    g_hash_table_unref(suspect->marks);
    g_array_unref(suspect->plan);
    g_clear_pointer(&suspect->verdict, verdict_free);
    g_clear_pointer(&suspect->sequence, sequence_free);
    g_free(suspect);
}

Suspects suspects_new(void) {
    return (Suspects){g_ptr_array_new_with_free_func(suspect_free),
                      span_table_new(g_free, cause_free), span_table_new(g_free, g_free),
                      span_table_new(g_free, NULL)};
}

void suspects_clear(Suspects *suspects) {
    g_ptr_array_unref(suspects->all);
    g_hash_table_unref(suspects->causes);
    g_hash_table_unref(suspects->examples);
    g_hash_table_unref(suspects->recorded);
}

void *difference_mark(const Difference *difference) {
    return GSIZE_TO_POINTER(span_hash(difference->place) +
                            31 * span_hash(span_of_string(difference->kind)));
}

bool outcome_differs_in_status(const Verdict *verdict, const Outcome *outcome) {
    return outcome->difference_count && difference_is_about_status(difference_at(
                                            verdict->differences, outcome->first_difference));
}

// One step of a batch that has differences.
typedef struct {
    Suspects *suspects;
    const GArray *steps;
    size_t position;
    size_t first;
    const PlannedStep *planned;
    const Variation *blamed; // may be NULL
    int statuses[2];
    bool is_survey;
    bool have_diverged; // the hosts' states, before this step
    Arena arena;
} Occurrence;

static const char *varied_operation(const Occurrence *occurrence) {
    return (occurrence->blamed ? occurrence->blamed->step : occurrence->planned->step)
        ->step->operation;
}

// A form is refused by showing it again, and a client with no login by sending it to the login
// page. So any other class of status than the recorded one is a refusal too.
static Severity severity_of(const Occurrence *occurrence, const Difference *difference) {
    int old = status_as_http(occurrence->statuses[0]);
    int new = status_as_http(occurrence->statuses[1]);
    bool is_refusal =
        !status_is_success(old) ||
        (occurrence->statuses[1] == occurrence->planned->step->status && old / 100 != new / 100);
    bool is_redirect = old / 100 == 3 && span_equal_nocase(difference->at, SPAN("Location"));
    if (!difference_is_about_status(difference))
        return is_redirect                                           ? SEVERITY_STATUS
               : span_ends_with(difference->where, SPAN(".headers")) ? SEVERITY_HEADERS
                                                                     : SEVERITY_BODY;
    if (is_refusal && status_is_success(new))
        return SEVERITY_ALLOWS;
    return !new || (new >= SERVER_ERROR &&SERVER_ERROR > old) ? SEVERITY_FAILS : SEVERITY_STATUS;
}

// What was wrong with the request, as far as one check in a server would cover it.
static const char *topic_of(Arena *arena, const Variation *variation) {
    if (variation->changes_credentials && !variation->value_source)
        return "credentials";
    if (variation->place && variation->place->is_secret &&
        survey_find_sent(variation->step, variation->place->text))
        return variation->place->label.ptr;
    if (variation->place)
        return arena_printf(arena, "%s %s", variation->step->step->operation,
                            variation->place->name.ptr ?: variation->place->label.ptr)
            .ptr;
    if (variation->edit_count)
        return g_str_has_prefix(variation->family, "sent as") ? "method" : variation->family;
    return arena_printf(arena, "%s %s", variation->step->step->operation, variation->family).ptr;
}

// A member at the top of a document, or just the part.
static Span coarse_place(const Difference *difference) {
    Span place = difference->place;
    size_t top = span_until(place, 0, "/");
    return top == difference->where.len + 1 ? span_slice(place, 0, span_until(place, top + 1, "/"))
                                            : difference->where;
}

typedef struct {
    Span cause;
    Span example; // each is confirmed by itself
} CauseKeys;

static CauseKeys keys_of(Occurrence *occurrence, const Difference *difference) {
    Arena *arena = &occurrence->arena;
    const char *operation = varied_operation(occurrence);
    const int *statuses = occurrence->statuses;
    Severity severity = severity_of(occurrence, difference);
    Span cause;
    if (difference_is_about_status(difference)) {
        bool is_other_word = severity == SEVERITY_STATUS &&
                             status_as_http(statuses[0]) / 100 == status_as_http(statuses[1]) / 100;
        // Nothing says that a variation is to blame for what a later step gets, until it is
        // confirmed.
        bool is_varied = occurrence->planned->purpose == PURPOSE_VARIED;
        cause = arena_printf(arena, "%d %d %s", statuses[0],
                             severity == SEVERITY_ALLOWS ? 1 : statuses[1],
                             !is_varied      ? occurrence->planned->step->step->operation
                             : is_other_word ? ""
                                             : topic_of(arena, occurrence->blamed));
        return (CauseKeys){cause, arena_printf(arena, "%s in %s", cause.ptr, operation)};
    }
    if (severity == SEVERITY_BODY && !status_is_success(statuses[0])) {
        Span place = coarse_place(difference);
        return (CauseKeys){SPAN("error"), arena_printf(arena, "error %s %.*s", difference->kind,
                                                       (int)place.len, place.ptr)};
    }
    cause = arena_printf(arena, "%s %p", severity == SEVERITY_HEADERS ? "" : operation,
                         difference_mark(difference));
    // All that is said on a socket is one operation.
    bool is_message =
        occurrence->blamed && occurrence->blamed->place && occurrence->blamed->place->message;
    return (CauseKeys){cause, is_message ? arena_printf(arena, "%s %s", cause.ptr,
                                                        topic_of(arena, occurrence->blamed))
                                         : cause};
}

static Span recorded_key(Occurrence *occurrence, const Difference *difference) {
    bool is_header = severity_of(occurrence, difference) == SEVERITY_HEADERS;
    return arena_printf(&occurrence->arena, "%s %p",
                        is_header ? "" : occurrence->planned->step->step->operation,
                        difference_mark(difference));
}

static SuspectedCause *note_cause(Occurrence *occurrence, Span key) {
    GHashTable *causes = occurrence->suspects->causes;
    SuspectedCause *cause = g_hash_table_lookup(causes, &key);
    if (!cause) {
        cause =
            g_memdup2(&(SuspectedCause){g_hash_table_size(causes), .operations = g_ptr_array_new(),
                                        .severity = SEVERITY_HEADERS},
                      sizeof *cause);
        g_hash_table_insert(causes, span_dup(key), cause);
    }
    return cause;
}

static void count_occurrence(const Occurrence *occurrence, SuspectedCause *cause) {
    cause->occurrences++;
    if (!g_ptr_array_find(cause->operations, varied_operation(occurrence), NULL))
        g_ptr_array_add(cause->operations, (void *)varied_operation(occurrence));
}

static Suspect *add_suspect(Occurrence *occurrence, const Difference *difference,
                            SuspectedCause *cause, const Suspect *fallback_for) {
    Suspect *suspect = g_new(Suspect, 1);
    *suspect = (Suspect){
        cause,
        severity_of(occurrence, difference),
        varied_operation(occurrence),
        {occurrence->statuses[0], occurrence->statuses[1]},
        g_hash_table_new(NULL, NULL),
        g_array_append_vals(plan_new(), occurrence->steps->data, (guint)occurrence->position + 1),
        occurrence->first,
        .is_recorded = occurrence->is_survey,
        .leads = !cause->suspects,
        occurrence->have_diverged,
        fallback_for};
    cause->suspects += !fallback_for;
    g_ptr_array_add(occurrence->suspects->all, suspect);
    return suspect;
}

// Those that the recording itself does not have. Of an answer with another status, only that.
static GPtrArray *own_differences(Occurrence *occurrence, const Verdict *verdict,
                                  const Outcome *outcome) {
    GPtrArray *own = g_ptr_array_new();
    bool is_status = outcome_differs_in_status(verdict, outcome);
    for (size_t i = 0; i < (is_status ? 1 : outcome->difference_count); i++) {
        Difference *difference = difference_at(verdict->differences, outcome->first_difference + i);
        Span key = recorded_key(occurrence, difference);
        if (occurrence->is_survey)
            g_hash_table_add(occurrence->suspects->recorded, span_dup(key));
        if (occurrence->is_survey ||
            (is_status && occurrence->planned->purpose == PURPOSE_VARIED) ||
            !g_hash_table_contains(occurrence->suspects->recorded, &key))
            g_ptr_array_add(own, difference);
    }
    g_ptr_array_sort(own, differences_headers_last);
    return own;
}

static void suspect_differences(Occurrence *occurrence, const GPtrArray *differences) {
    GHashTable *examples = occurrence->suspects->examples;
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    KnownExample *known = NULL;
    for (guint i = 0; i < differences->len; i++) {
        Span key = keys_of(occurrence, differences->pdata[i]).example;
        KnownExample *example = g_hash_table_lookup(examples, &key);
        known = known ?: example;
        if (!example)
            g_ptr_array_add(fresh, differences->pdata[i]);
    }
    // One of these may only follow from the diverged states, and is better asked again.
    Variation *variation = occurrence->planned->variation;
    if (fresh->len && occurrence->have_diverged &&
        severity_of(occurrence, fresh->pdata[0]) > SEVERITY_FAILS &&
        (!variation || variation_retry(variation, MOST_RETRIES)))
        return;
    const GPtrArray *shown = fresh->len ? fresh : differences;
    SuspectedCause *cause =
        !fresh->len && known->suspect
            ? known->suspect->cause
            : note_cause(occurrence, keys_of(occurrence, shown->pdata[0]).cause);
    count_occurrence(occurrence, cause);
    bool is_fallback =
        !fresh->len && known->suspect && !known->has_fallback && !occurrence->have_diverged;
    Suspect *suspect =
        is_fallback || (fresh->len && cause->suspects < MOST_OF_A_CAUSE)
            ? add_suspect(occurrence, shown->pdata[0], cause, is_fallback ? known->suspect : NULL)
            : NULL;
    if (is_fallback)
        known->has_fallback = true;
    for (guint i = 0; i < shown->len; i++) {
        if (suspect)
            g_hash_table_add(suspect->marks, difference_mark(shown->pdata[i]));
        if (fresh->len)
            g_hash_table_insert(examples, span_dup(keys_of(occurrence, shown->pdata[i]).example),
                                g_memdup2(&(KnownExample){suspect, false}, sizeof(KnownExample)));
    }
}

static bool has_failed(const Verdict *verdict, size_t position) {
    for (size_t i = position + 1; i < MIN(verdict->outcomes->len, position + 2); i++) {
        if (verdict_outcome(verdict, i)->status)
            return false;
    }
    return !verdict_outcome(verdict, position)->status &&
           outcome_differs_in_status(verdict, verdict_outcome(verdict, position));
}

// The position of the variation that a difference at `position` most likely comes from.
static size_t find_blamed(const GArray *steps, size_t position, bool has_failed) {
    Purpose purpose = plan_step(steps, position)->purpose;
    for (size_t i = position + 1; i-- > 0;) {
        const PlannedStep *planned = plan_step(steps, i);
        if (planned->purpose == PURPOSE_VARIED && (i == position || purpose == PURPOSE_READ_BACK ||
                                                   has_failed || planned->variation->is_write))
            return i;
    }
    return position;
}

// The new host is gone, so the rest is for its next start.
static void retry_rest(const GArray *steps, size_t position, Variation *fatal) {
    if (fatal)
        fatal->breaks_hosts = true;
    for (size_t i = position + 1; fatal && i < steps->len; i++) {
        if (plan_step(steps, i)->purpose == PURPOSE_VARIED)
            plan_step(steps, i)->variation->is_done = plan_step(steps, i)->variation->was_asked =
                false;
    }
}

void suspects_gather(Suspects *suspects, const GArray *steps, const Recording *recording,
                     const Verdict *verdict) {
    bool is_survey = recording == plan_step(steps, 0)->step->survey->recording;
    bool have_diverged = false;
    const Variation *differing = NULL; // in its status, which explains what is read back
    for (size_t i = 0; i < steps->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        const PlannedStep *planned = plan_step(steps, i);
        int status = recording->answers->results[i].status;
        bool is_fatal = has_failed(verdict, i);
        size_t first = find_blamed(steps, i, is_fatal);
        Variation *blamed = plan_step(steps, first)->purpose == PURPOSE_VARIED
                                ? plan_step(steps, first)->variation
                                : NULL;
        Occurrence occurrence = {suspects,
                                 steps,
                                 i,
                                 first,
                                 planned,
                                 blamed,
                                 {status, outcome->status},
                                 is_survey,
                                 .have_diverged = have_diverged};
        g_autoptr(GPtrArray) own = own_differences(&occurrence, verdict, outcome);
        bool is_explained = (planned->variation && planned->variation == differing && !is_fatal) ||
                            (is_survey && outcome->follows);
        if (own->len && !is_explained)
            suspect_differences(&occurrence, own);
        arena_clear(&occurrence.arena);
        if (own->len && blamed && !have_diverged)
            blamed->has_differed = true;
        if (is_fatal) {
            retry_rest(steps, i, blamed);
            return;
        }
        bool is_varied = planned->purpose == PURPOSE_VARIED;
        bool parts = is_varied
                         ? blamed && blamed->is_write &&
                               (status_is_success(status) != status_is_success(outcome->status) ||
                                (own->len && status_is_success(status)))
                         : own->len && !is_survey;
        differing = is_varied && status != outcome->status ? blamed : differing;
        if (is_varied && blamed) {
            blamed->has_differed |= own->len > 0;
            blamed->breaks_hosts |= parts;
        }
        have_diverged |= parts;
    }
}
