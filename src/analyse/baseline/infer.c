#include "analyse/baseline/infer.h"

#include "analyse/baseline/claims.h"
#include "analyse/diff/align.h"
#include "core/message/placeholder.h"
#include "decode/values/randomness.h"
#include "model/flow/scheme.h"

enum {
    SHORTEST_END = 6,   // of a value, that another can be the same as
    DISTINCT_BYTES = 8, // or six digits, where every sample has another value
    DISTINCT_DIGITS = 6,
    UNMISTAKABLE_BYTES = 16,
    MOST_CHOICES = 4
};

// A value that varied, where it was first seen.
typedef struct {
    Span origin;
    Span recorded;
    Span *values; // for each sample, if it is long enough to have ends; else NULL
    size_t position;
} Original;

typedef struct {
    Observation observation;
    Invariant *invariant;
} Unexplained;

struct Inference {
    Arena arena;
    const Timeline *timeline;
    GHashTable *originals; // by fingerprint
    GArray *unexplained;   // in this step
};

Inference *inference_new(const Timeline *timeline) {
    Inference *inference = g_new(Inference, 1);
    *inference = (Inference){.timeline = timeline,
                             .originals = g_hash_table_new(NULL, NULL),
                             .unexplained = g_array_new(FALSE, FALSE, sizeof(Unexplained))};
    return inference;
}

void inference_free(Inference *inference) {
    g_hash_table_unref(inference->originals);
    g_array_unref(inference->unexplained);
    arena_clear(&inference->arena);
    g_free(inference);
}

static Span part_of(Span value, SamePart part, size_t len) {
    return part == SAME_WHOLE || value.len < len ? value
           : part == SAME_START                  ? span_slice(value, 0, len)
                                                 : span_from(value, value.len - len);
}

// One hash of the runs' values. The recording's may be lost, so it is compared apart.
static void *fingerprint(const Inference *inference, Observed values, SamePart part, Span name) {
    uint64_t hash = trait_mix(part, span_hash(name));
    for (size_t s = 0; s < values.count; s++) {
        if (s != inference->timeline->samples->recorded)
            hash = trait_mix(hash, span_hash(part_of(values.items[s], part, SHORTEST_END)));
    }
    return GSIZE_TO_POINTER(hash);
}

// Whether it is beyond chance that another value equals this one in every sample.
static bool is_distinctive(const Inference *inference, Observed values, bool is_clock) {
    const Samples *samples = inference->timeline->samples;
    bool all_distinct = true;
    bool runs_vary = samples_are_few(samples);
    size_t shortest = SIZE_MAX;
    Span other = values.items[samples->recorded ? 0 : values.count - 1];
    FOR_EACH_OBSERVED(value, values) {
        all_distinct &= observed_times(values, *value) == 1;
        runs_vary |= value != &values.items[samples->recorded] && !span_equal(*value, other);
        shortest = MIN(shortest, value->len + span_is_digits(*value) *
                                                  (size_t)(DISTINCT_BYTES - DISTINCT_DIGITS));
        if (samples_are_few(samples) && (is_clock || text_is_signed(*value)))
            return false;
    }
    return runs_vary &&
           (shortest >= UNMISTAKABLE_BYTES ||
            (all_distinct && (shortest >= DISTINCT_BYTES || !samples_are_few(samples))));
}

static bool agrees_with_recording(const Inference *inference, Span earlier, Span recorded) {
    return span_equal(earlier, recorded) ||
           (!samples_are_few(inference->timeline->samples) &&
            (!earlier.ptr || !recorded.ptr ||
             holds_placeholder(earlier) != holds_placeholder(recorded)));
}

static void remember(Inference *inference, const Observation *observation,
                     const Invariant *invariant, void *key) {
    Arena *arena = &inference->arena;
    Observed values = observation->values;
    g_autoptr(GString) origin = g_string_new(NULL);
    invariant_append_origin(origin, invariant, observation->position, observation->key);
    Original *original = arena_new(arena, Original, 1);
    *original = (Original){arena_copy(arena, span_of_buffer(origin)),
                           arena_copy(arena, observation->recorded), NULL, observation->position};
    g_hash_table_insert(inference->originals, key, original);
    if (invariant->kind == INVARIANT_CLOCK || observed_first(values).len < UNMISTAKABLE_BYTES)
        return;
    original->values = arena_new(arena, Span, values.count);
    for (size_t s = 0; s < values.count; s++)
        original->values[s] = arena_copy(arena, values.items[s]);
    for (SamePart part = SAME_START; part <= SAME_END; part++) {
        key = fingerprint(inference, values, part, SPAN(""));
        if (!g_hash_table_contains(inference->originals, key))
            g_hash_table_insert(inference->originals, key, original);
    }
}

// Two times agree by chance, so they are one only under one name, and in different steps.
static bool find_origin(Inference *inference, const Observation *observation,
                        Invariant *invariant) {
    bool is_clock = invariant->kind == INVARIANT_CLOCK;
    Span name = is_clock ? location_name(observation->location) : SPAN("");
    if ((is_clock &&
         (!name.len || observation->location->in_head || !invariant->clock.first_step ||
          time_of(observed_first(observation->values)).resolution_us > G_TIME_SPAN_SECOND)) ||
        !is_distinctive(inference, observation->values, is_clock))
        return false;
    void *key = fingerprint(inference, observation->values, SAME_WHOLE, name);
    const Original *original = g_hash_table_lookup(inference->originals, key);
    if (!original && !invariant->claim.ptr)
        remember(inference, observation, invariant, key);
    if (!original || !agrees_with_recording(inference, original->recorded, observation->recorded) ||
        (is_clock && original->position < (size_t)invariant->clock.last_step - 1) ||
        (is_clock && observation->position < (size_t)invariant->clock.last_step))
        return false;
    invariant->origin = original->origin;
    return true;
}

static bool is_end_of(Observed values, const Original *original, SamePart part) {
    for (size_t s = 0; s < values.count; s++) {
        Span value = values.items[s];
        Span whole = original->values[s];
        if (value.ptr && whole.ptr &&
            (value.len < SHORTEST_END || value.len >= whole.len ||
             !span_equal(value, part_of(whole, part, value.len))))
            return false;
    }
    return true;
}

void inference_end_step(Inference *inference) {
    for (guint i = 0; i < inference->unexplained->len; i++) {
        Unexplained item = g_array_index(inference->unexplained, Unexplained, i);
        Observed values = item.observation.values;
        for (SamePart part = SAME_START; part <= SAME_END; part++) {
            const Original *original = g_hash_table_lookup(
                inference->originals, fingerprint(inference, values, part, SPAN("")));
            if (!original || !original->values || !is_end_of(values, original, part))
                continue;
            item.invariant->kind = INVARIANT_SAME_AS;
            item.invariant->origin = original->origin;
            item.invariant->part = part;
        }
    }
    g_array_set_size(inference->unexplained, 0);
}

static bool is_hosts_own(const Samples *samples, Observed values, InvariantKind kind) {
    size_t runs = 0;
    FOR_EACH_OBSERVED(value, values) {
        const Run *run = samples->runs[value - values.items];
        if (run == samples->runs[samples->recorded])
            continue;
        if (kind == INVARIANT_ADDRESS ? !run_has_port(run, *value) && !run_has_scheme(run, *value)
                                      : !value->len || !span_equal(*value, run_state(run)))
            return false;
        runs++;
    }
    return runs > 0;
}

static bool only_grew(const Samples *samples, Observed values) {
    FOR_EACH_OBSERVED(a, values) {
        FOR_EACH_OBSERVED(b, values) {
            double numbers[2] = {0, 0};
            if (samples->runs[a - values.items]->results[0].time.from_us <
                    samples->runs[b - values.items]->results[0].time.from_us &&
                (!number_read(*a, &numbers[0], NULL) || !number_read(*b, &numbers[1], NULL) ||
                 numbers[0] >= numbers[1]))
                return false;
        }
    }
    return true;
}

static bool infer_number(const Samples *samples, const Observation *observation,
                         Invariant *invariant, NumberRange *seen) {
    const Location *location = observation->location;
    const Node *node = location->kind == LOCATION_MEMBER ? location->node : NULL;
    NumberFacts facts = {invariant->is_id, name_is_duration(location_name(location)),
                         observed_count(observation->values) < ENOUGH_SAMPLES,
                         only_grew(samples, observation->values), node ? node->parent : NULL};
    return number_infer(&invariant->range, seen, observation->values, facts);
}

static bool infer_choices(const Observation *observation, Invariant *invariant) {
    Span *choices = arena_new(observation->arena, Span, MOST_CHOICES);
    size_t count = 0;
    FOR_EACH_OBSERVED(value, observation->values) {
        if (observed_times((Observed){choices, count}, *value))
            continue;
        // Two digests are no closed set: they may follow the clock, which ticked between two runs.
        if (count == MOST_CHOICES || observed_times(observation->values, *value) < 2 ||
            looks_generated(*value))
            return false;
        size_t at = count++;
        for (; at && span_compare(choices[at - 1], *value) > 0; at--)
            choices[at] = choices[at - 1];
        choices[at] = *value;
    }
    invariant->values = choices;
    invariant->value_count = count;
    return count > 0;
}

static void infer_claims(Inference *inference, const Observation *observation, Invariant *jwt) {
    Observed tokens = observation->values;
    const Node *claims[MOST_SAMPLES] = {0};
    const Node *first = NULL;
    FOR_EACH_OBSERVED(token, tokens) {
        const Node *own = claims[token - tokens.items] = jwt_claims(observation->arena, *token);
        first = first ?: own;
        if (!own || own->count != first->count)
            return;
    }
    size_t recorded = inference->timeline->samples->recorded;
    if (!claims[recorded] && observation->token.ptr)
        claims[recorded] = jwt_claims(observation->arena, observation->token);
    Invariant **link = &jwt->claims;
    for (const Node *claim = first ? first->first : NULL; claim; claim = claim->next) {
        Span *values = arena_new(observation->arena, Span, tokens.count);
        for (size_t s = 0; s < tokens.count; s++)
            values[s] = node_member(claims[s], claim->name)
                            ? node_member(claims[s], claim->name)->text
                            : SPAN_ABSENT;
        Location *location = arena_new(observation->arena, Location, 1);
        *location = (Location){LOCATION_MEMBER, .name = claim->name};
        Observation inner = {
            observation->arena,     location,    observation->key, observation->position,
            {values, tokens.count}, SPAN_ABSENT, SPAN_ABSENT};
        *link = arena_new(observation->arena, Invariant, 1);
        (*link)->claim = claim->name;
        (*link)->is_string = claim->kind == NODE_STRING;
        (*link)->is_id = name_is_id(claim->name) || span_equal(claim->name, SPAN("sub"));
        inference_add(inference, &inner, *link, &(NumberRange){0});
        link = &(*link)->next;
    }
}

static InvariantKind infer_kind(Inference *inference, const Observation *observation,
                                Invariant *invariant, NumberRange *seen) {
    const Samples *samples = inference->timeline->samples;
    Observed values = observation->values;
    size_t known = observed_count(values);
    Span first = observed_first(values);
    bool is_constant = known > 1 && observed_times(values, first) == known;
    // Quick runs share a second by chance, so a claim that did not change may still be a clock.
    if (known > 1 && (!is_constant || invariant->claim.ptr) &&
        clock_infer(&invariant->clock, inference->timeline, values, observation->position) &&
        (!is_constant || samples_are_few(samples))) {
        invariant->kind = INVARIANT_CLOCK;
        find_origin(inference, observation, invariant);
        return INVARIANT_CLOCK;
    }
    if (is_constant && !(samples_are_few(samples) && text_is_signed(first))) {
        if (invariant->claim.ptr)
            infer_choices(observation, invariant);
        return INVARIANT_CONSTANT;
    }
    for (InvariantKind kind = INVARIANT_ADDRESS; kind <= INVARIANT_STATE; kind++) {
        if (is_hosts_own(samples, values, kind))
            return kind;
    }
    invariant->kind = INVARIANT_SAME_AS;
    if (find_origin(inference, observation, invariant))
        return INVARIANT_SAME_AS;
    // Neither a secret's range nor its choices may be written down.
    if (!invariant->is_secret && infer_number(samples, observation, invariant, seen))
        return INVARIANT_NUMBER;
    if (!invariant->is_secret && infer_choices(observation, invariant))
        return INVARIANT_ONE_OF;
    return form_is_known(&invariant->form) ? INVARIANT_FORMAT : INVARIANT_UNCHECKED;
}

void inference_add(Inference *inference, const Observation *observation, Invariant *invariant,
                   NumberRange *seen) {
    Observed values = observation->values;
    bool are_few = observed_count(values) < ENOUGH_SAMPLES;
    invariant->form = form_infer(values, are_few, invariant->word.ptr != NULL);
    invariant->kind = infer_kind(inference, observation, invariant, seen);
    if (invariant->kind == INVARIANT_FORMAT && invariant->form.format == VALUE_FORMAT_JWT &&
        observed_count(values) > 1 && !invariant->claim.ptr)
        infer_claims(inference, observation, invariant);
    if (invariant->kind > INVARIANT_SAME_AS && is_distinctive(inference, values, false))
        g_array_append_val(inference->unexplained, ((Unexplained){*observation, invariant}));
}
