#include "analyse/baseline/baseline.h"

#include "analyse/diff/answer.h"

void step_baseline_clear(StepBaseline *step) {
    g_clear_pointer(&step->by_key, g_hash_table_unref);
    if (step->key)
        g_string_free(step->key, TRUE);
    arena_clear(&step->arena);
    *step = (StepBaseline){0};
}

static Span key_of(StepBaseline *step, const Location *location) {
    step->key = step->key ? g_string_truncate(step->key, 0) : g_string_new(NULL);
    location_append_key(step->key, location);
    return span_of_buffer(step->key);
}

Expectation *step_baseline_find(StepBaseline *step, const Location *location) {
    if (!step->by_key || (location->node && !location->in_head && !step->covers_body))
        return NULL;
    Span key = key_of(step, location);
    return g_hash_table_lookup(step->by_key, &key);
}

bool step_baseline_varying(StepBaseline *step, const Location *location, GString *words) {
    Span key = key_of(step, location);
    bool varies = false;
    for (const Expectation *one = step->first; one; one = one->next) {
        if (!span_starts_with(one->key, key) || g_ascii_isalnum(span_at(one->key, key.len)))
            continue;
        varies |= !one->invariants || !one->invariants->word.ptr;
        for (const Invariant *word = one->invariants; word && word->word.ptr; word = word->next) {
            span_append(words, word->word);
            g_string_append_c(words, '\n');
        }
    }
    return varies;
}

Expectation *step_baseline_enter_key(StepBaseline *step, Span key) {
    step->by_key = step->by_key ?: span_table_new(NULL, NULL);
    Expectation *expectation = g_hash_table_lookup(step->by_key, &key);
    if (expectation)
        return expectation;
    expectation = arena_new(&step->arena, Expectation, 1);
    expectation->key = arena_copy(&step->arena, key);
    g_hash_table_insert(step->by_key, &expectation->key, expectation);
    *(step->last ? &step->last->next : &step->first) = expectation;
    step->covers_body |=
        span_starts_with(key, WHERE_BODY) || span_starts_with(key, SPAN("messages."));
    return step->last = expectation;
}

Expectation *step_baseline_enter(StepBaseline *step, const Location *location) {
    return step_baseline_enter_key(step, key_of(step, location));
}

Baseline *baseline_new(void) {
    Baseline *baseline = g_new(Baseline, 1);
    *baseline = (Baseline){store_new(), shared_new(), span_table_new(g_free, NULL), 1,
                           .samples = span_table_new(g_free, NULL)};
    return baseline;
}

void baseline_free(Baseline *baseline) {
    store_unref(baseline->steps);
    shared_free(baseline->shared);
    g_hash_table_unref(baseline->origins);
    g_hash_table_unref(baseline->samples);
    arena_clear(&baseline->arena);
    g_free(baseline);
}

void baseline_keep_samples(Baseline *baseline, Span origin, Observed values, size_t recorded) {
    Span *items = arena_new(&baseline->arena, Span, values.count);
    for (size_t s = 0; s < values.count; s++)
        items[s == recorded ? 0 : s + (s < recorded)] =
            arena_copy(&baseline->arena, values.items[s]);
    Observed *kept = arena_new(&baseline->arena, Observed, 1);
    *kept = (Observed){items, values.count};
    g_hash_table_insert(baseline->samples, span_dup(origin), kept);
}

Observed baseline_samples(const Baseline *baseline, Span origin) {
    const Observed *kept = g_hash_table_lookup(baseline->samples, &origin);
    return kept ? *kept : (Observed){0};
}
