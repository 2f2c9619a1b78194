#include "analyse/baseline/learner.h"

#include "analyse/baseline/gaps.h"
#include "analyse/diff/answer.h"
#include "core/message/placeholder.h"
#include "decode/document/word_context.h"
#include "decode/document/words.h"
#include "model/flow/scheme.h"

typedef struct {
    const Location *location;
    Surroundings around;
    unsigned treatment;
} SharedWord;

static void share(Learner *learner, const Location *location, unsigned treatment, unsigned width) {
    SharedPlace *place =
        shared_enter_location(learner->baseline->shared, learner->operation, location, width);
    unsigned ruled = compare_rules_treatment(learner->reference->rules, location, 0);
    place->treatment |= treatment;
    place->unruled |= ruled & TREAT_IGNORED ? 0 : treatment & ~ruled;
    place->position = MIN(place->position, learner->position);
}

void learn_shared(Learner *learner, const Location *location, unsigned treatment) {
    if (!location_has_context(location)) {
        share(learner, location, treatment, 0);
        return;
    }
    learner->words = learner->words ?: g_array_new(FALSE, FALSE, sizeof(SharedWord));
    SharedWord word = {location, location_surroundings(location), treatment};
    g_array_append_val(learner->words, word);
}

Expectation *learn_treatment(Learner *learner, const Location *location, unsigned treatment) {
    Expectation *expectation = step_baseline_enter(&learner->step, location);
    expectation->treatment |= treatment;
    if (samples_are_few(learner->samples))
        learn_shared(learner, location, treatment);
    return expectation;
}

static int by_place(const void *a, const void *b) {
    const Surroundings *left = &((const SharedWord *)a)->around;
    const Surroundings *right = &((const SharedWord *)b)->around;
    return (left->text.ptr > right->text.ptr) - (left->text.ptr < right->text.ptr)
               ?: (left->word.ptr > right->word.ptr) - (left->word.ptr < right->word.ptr);
}

// The contexts of the words of a text that are not among `changed`.
static GHashTable *steady_contexts(const SharedWord *changed, size_t count, unsigned width) {
    GHashTable *contexts = span_table_new(g_free, NULL);
    g_autoptr(GString) context = g_string_new(NULL);
    Span text = changed->around.text;
    for (Span rest = text, word; (word = words_take(&rest)).len;) {
        for (; count && span_end(changed->around.word) <= word.ptr; count--)
            changed++;
        if (count && changed->around.word.ptr < span_end(word))
            continue;
        words_append_context(g_string_truncate(context, 0), text, word, width);
        g_hash_table_add(contexts, span_dup(span_of_buffer(context)));
    }
    return contexts;
}

// Each word takes as many words around it as tell it from the words that did not change.
static void share_words_of_text(Learner *learner, const SharedWord *words, size_t count) {
    GHashTable *steady[CONTEXT_WIDTHS] = {0};
    g_autoptr(GString) context = g_string_new(NULL);
    for (const SharedWord *word = words; word < words + count; word++) {
        unsigned width = 0;
        for (; width + 1 < CONTEXT_WIDTHS; width++) {
            steady[width] = steady[width] ?: steady_contexts(words, count, width);
            words_append_context(g_string_truncate(context, 0), word->around.text,
                                 word->around.word, width);
            if (!g_hash_table_contains(steady[width], &(Span){context->str, context->len}))
                break;
        }
        share(learner, word->location, word->treatment, width);
    }
    for (size_t width = 0; width < CONTEXT_WIDTHS; width++)
        g_clear_pointer(&steady[width], g_hash_table_unref);
}

void learn_shared_words(Learner *learner) {
    g_autoptr(GArray) words = g_steal_pointer(&learner->words);
    if (!words)
        return;
    g_array_sort(words, by_place);
    const SharedWord *all = (const SharedWord *)words->data;
    for (size_t start = 0, end = 1; start < words->len; start = end++) {
        while (end < words->len && all[end].around.text.ptr == all[start].around.text.ptr)
            end++;
        share_words_of_text(learner, all + start, end - start);
    }
}

// What a rule must allow, for a lone host's value to pass as the other sample's does here.
static unsigned treatment_as_rule(const Learner *learner, const Observation *observation,
                                  const Invariant *invariant) {
    const Samples *samples = learner->samples;
    const Run *recording = samples->runs[samples->recorded];
    size_t other = samples->recorded ? 0 : samples->count - 1;
    Span recorded = observation->recorded;
    Span value = observation->values.items[other];
    if (invariant->is_secret || !recorded.ptr || !value.ptr ||
        (learner->bodies_differ && location_is_digest(observation->location)) ||
        (invariant->kind == INVARIANT_ADDRESS &&
         (run_has_port(recording, recorded) || run_has_scheme(recording, recorded))) ||
        clock_explains(learner->lone, false, recorded, value, samples->runs[other],
                       learner->position))
        return 0;
    VolatileValue sample = {recorded, invariant->word.ptr != NULL, invariant->is_id,
                            clock_is_near(recorded, recording, learner->position)};
    bool keeps_form =
        form_check_volatile(sample, value, &(TextForm){0}) == FORM_KEPT &&
        !(span_is_digits(recorded) && form_could_be_hex(recorded, value) && !span_is_digits(value));
    return TREAT_VOLATILE | (keeps_form ? 0 : TREAT_ANY_FORMAT);
}

static void share_range(Learner *learner, const Location *location, NumberRange range,
                        NumberRange seen) {
    SharedPlace *place =
        shared_range(learner->baseline->shared, learner->operation, location, true);
    NumberRange *ranges[] = {&place->range, &place->seen};
    const NumberRange own[] = {range, seen};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        *ranges[i] = !place->has_range ? own[i]
                                       : (NumberRange){MIN(ranges[i]->low, own[i].low),
                                                       MAX(ranges[i]->high, own[i].high),
                                                       ranges[i]->is_whole && own[i].is_whole};
    place->has_range = true;
}

// Whether the id maps one to one in every sample.
static bool bind_ids(Learner *learner, const Location *location, const Span *written) {
    bool holds = true;
    for (size_t s = 1; s < learner->samples->count; s++) {
        IdPair pair = {location, learner->path, written[0], written[s]};
        holds &=
            !written[s].ptr || id_map_bind(&learner->ids[s], pair, true, &(Span){0}) == ID_BOUND;
    }
    return holds;
}

// A placeholder gives way to the secret, as the runs write it, or else to nothing.
static Observed with_secret(Learner *learner, const Span *written) {
    const Samples *samples = learner->samples;
    Arena *arena = &learner->step.arena;
    Span *values =
        memcpy(arena_new(arena, Span, samples->count), written, samples->count * sizeof *written);
    Span *recorded = &values[samples->recorded];
    if (holds_placeholder(*recorded)) {
        const RecordedSecret *secret = recording_secret(learner->reference->recording, *recorded);
        Span other = values[samples->recorded ? 0 : samples->count - 1];
        *recorded = secret ? secret->value : SPAN_ABSENT;
        if (recorded->ptr && other.ptr && span_equal(*recorded, words_unescape(arena, other)))
            *recorded = other;
    }
    return (Observed){values, samples->count};
}

static Invariant *learn_value(Learner *learner, const Location *location, Span key,
                              const Span *written, Invariant invariant) {
    const Samples *samples = learner->samples;
    Arena *arena = &learner->step.arena;
    Observation observation = {
        arena,
        location,
        key,
        learner->position,
        with_secret(learner, written),
        written[samples->recorded],
        recording_token(learner->reference->recording, written[samples->recorded])};
    IdPair pair = {location, learner->path,
                   observation.recorded.ptr ? observation.recorded : written[0],
                   written[samples->recorded ? 0 : samples->count - 1]};
    Invariant *learnt = arena_new(arena, Invariant, 1);
    *learnt = invariant;
    learnt->is_secret = holds_placeholder(observation.recorded);
    learnt->is_id = pair_is_id(learner->reference->recording, pair);
    NumberRange seen;
    inference_add(learner->inference, &observation, learnt, &seen);
    unsigned treatment =
        samples_are_few(samples) ? treatment_as_rule(learner, &observation, learnt) : 0;
    learnt->is_id &= learnt->kind >= INVARIANT_SAME_AS;
    if (learnt->is_id && !bind_ids(learner, location, written)) {
        learnt->is_id = false;
        treatment |= TREAT_ANY_ID | (samples_are_few(samples) ? TREAT_VOLATILE : 0);
    }
    for (size_t s = 1; learnt->kind >= INVARIANT_SAME_AS && s < samples->count; s++) {
        if (written[s].ptr)
            id_map_note(&learner->ids[s], written[0], written[s]);
    }
    if (treatment)
        learn_shared(learner, location, treatment);
    if (learnt->kind == INVARIANT_NUMBER && !learnt->is_id && !samples_are_few(samples))
        share_range(learner, location, learnt->range, seen);
    if (learner->reference->keeps_samples) {
        g_autoptr(GString) origin = g_string_new(NULL);
        invariant_append_origin(origin, learnt, learner->position, key);
        baseline_keep_samples(learner->baseline, span_of_buffer(origin),
                              (Observed){written, samples->count}, samples->recorded);
    }
    return learnt;
}

void learn_text(Learner *learner, const Location *location, Observed texts, bool is_string) {
    Arena *arena = &learner->step.arena;
    Expectation *expectation = step_baseline_enter(&learner->step, location);
    Invariant **link = &expectation->invariants;
    Span text = texts.items[0];
    g_autoptr(GArray) gaps =
        is_string ? gaps_find(learner->samples, location, texts, learner->ids[1].forward) : NULL;
    const Span *all = gaps ? (const Span *)gaps->data : texts.items;
    for (const Span *written = all; written < all + (gaps ? gaps->len : 1);
         written += texts.count) {
        Location *place = arena_new(arena, Location, 1);
        Invariant invariant = {0};
        *place = *location;
        if (written->len < text.len) {
            GString *word = g_string_new(NULL);
            placeholders_replace(word, *written, SPAN(HIDDEN));
            invariant.word = arena_adopt(arena, word);
            invariant.offset =
                (int64_t)offset_without_numbers(text, (size_t)(written->ptr - text.ptr));
            *place = location_of_word(location, *written);
        }
        *link = learn_value(learner, place, expectation->key, written, invariant);
        link = &(*link)->next;
    }
}

void learn_shared_shape(Learner *learner, const Location *location, const Shape *shape) {
    if (shape->is_optional || (shape->kinds & 1U << NODE_NULL && shape->kinds != 1U << NODE_NULL))
        learn_shared(learner, location, TREAT_OPTIONAL);
    if (shape->was_uuid && !shape->is_uuid)
        learn_shared(learner, location, TREAT_VOLATILE | TREAT_ANY_FORMAT);
    for (const Shape *inner = shape->first; inner; inner = inner->next) {
        Location child = location_in(location, inner->name.ptr ? LOCATION_MEMBER : LOCATION_ITEM,
                                     inner->name, ANY_POSITION, NULL);
        learn_shared_shape(learner, &child, inner);
    }
}
