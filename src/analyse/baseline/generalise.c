#include "analyse/baseline/generalise.h"

#include "analyse/baseline/gaps.h"
#include "analyse/baseline/learner.h"
#include "analyse/baseline/step_json.h"
#include "analyse/diff/answer.h"
#include "analyse/diff/diff.h"
#include "analyse/diff/message_view.h"
#include "decode/document/words.h"

enum {
    AS_A_RULE = TREAT_UNORDERED | TREAT_VOLATILE | TREAT_ANY_ID | TREAT_ANY_FORMAT |
                TREAT_ANY_LENGTH | TREAT_ANY_BYTES,
    ANYTHING = TREAT_VOLATILE | TREAT_ANY_ID | TREAT_ANY_FORMAT,
    JITTER_S = 60,
    OF_LINES = TREAT_OPTIONAL | TREAT_MORE_AFTER | TREAT_DRAWING
};

// A clock that a step reads needs no licence, and keeps its offset.
static unsigned treatment_of(const Invariant *invariant) {
    const Clock *clock = &invariant->clock;
    const TextForm *form = &invariant->form;
    if (invariant->kind == INVARIANT_CONSTANT || invariant->kind == INVARIANT_ADDRESS ||
        (invariant->kind == INVARIANT_CLOCK && clock->first_step && clock->slack_s < JITTER_S))
        return 0;
    bool keeps_form = invariant->kind == INVARIANT_CLOCK || invariant->kind == INVARIANT_NUMBER ||
                      form->notation || (form->format && form->format <= VALUE_FORMAT_DIGITS);
    return TREAT_VOLATILE | (keeps_form ? 0 : TREAT_ANY_FORMAT) |
           (invariant->is_id ? 0 : TREAT_ANY_ID);
}

// Without an invariant to show where it is, a piece is compared with the word that it is in.
static Span whole_words(Span text, Span part) {
    for (Span word; (word = words_take(&text)).len && word.ptr < span_end(part);) {
        if (span_end(word) > part.ptr)
            part = span_between(MIN(word.ptr, part.ptr), MAX(span_end(word), span_end(part)));
    }
    return part;
}

static void share_word(Learner *learner, const Location *location, Span text,
                       const Invariant *invariant) {
    size_t offset = (size_t)MAX(invariant->offset, 0);
    size_t start = offset_with_numbers(text, offset);
    size_t end = offset_with_numbers(text, offset + invariant->word.len);
    if (start == SIZE_MAX || end == SIZE_MAX)
        return;
    Span word = whole_words(text, span_slice(text, start, end));
    bool is_piece = word.len > end - start && invariant->kind != INVARIANT_ADDRESS &&
                    invariant->kind != INVARIANT_CONSTANT;
    unsigned treatment = is_piece ? ANYTHING : treatment_of(invariant);
    Location *place = arena_new(&learner->step.arena, Location, 1);
    *place = location_of_word(location, word);
    if (treatment && (location->line || word.len < text.len))
        learn_shared(learner, place, treatment);
    else if (treatment)
        learn_shared(learner, location, treatment);
}

static void share_values(Learner *learner, const Location *location, Span text) {
    const Expectation *expectation = step_baseline_find(&learner->step, location);
    for (const Invariant *one = expectation ? expectation->invariants : NULL; one;
         one = one->next) {
        if (one->word.ptr)
            share_word(learner, location, text, one);
        else if (treatment_of(one))
            learn_shared(learner, location, treatment_of(one));
    }
}

// Other traffic has its lines elsewhere, so any of them may come and go.
static void share_structure(Learner *learner, const Location *location) {
    Expectation *expectation = step_baseline_find(&learner->step, location);
    if (!expectation)
        return;
    unsigned treatment = expectation->treatment & AS_A_RULE;
    const Node *node = location->node;
    if (node && content_has_lines(node->content) && expectation->treatment & OF_LINES) {
        bool is_list = node->kind == NODE_LIST;
        if (is_list && expectation->treatment & (TREAT_DRAWING | TREAT_MORE_AFTER))
            treatment |= TREAT_ANY_LENGTH;
        if (location->kind == LOCATION_ITEM &&
            expectation->treatment & (TREAT_OPTIONAL | TREAT_MORE_AFTER))
            learn_shared(learner, location->parent, TREAT_ANY_LENGTH);
        expectation->treatment = 0;
    }
    if (treatment)
        learn_shared(learner, location, treatment);
    Location item = location_in(location, LOCATION_ITEM, SPAN_ABSENT, ANY_POSITION, NULL);
    if (expectation->shape)
        learn_shared_shape(learner, &item, expectation->shape);
}

static void share_node(Learner *learner, const Location *location, const Node *node) {
    g_assert(node);
    Arena *arena = &learner->step.arena;
    share_structure(learner, location);
    if (location->kind == LOCATION_ENTRY && location->node == node) {
        Location *key = arena_new(arena, Location, 1);
        *key = location_of_key(location);
        share_values(learner, key, node->name);
    }
    if (!node_is_container(node)) {
        share_values(learner, location, node->text.ptr ? node->text : SPAN(""));
        if (node->first)
            share_node(learner, location, node->first);
        return;
    }
    Pairs pairs = diff_children(&(Diff){arena, learner->ids[0].forward, .path = learner->path},
                                location, node, node);
    const Location *list = location;
    for (const Pair *pair = pairs.items; pair < pairs.items + node->count; pair++) {
        if (pair_list(pair) && pair_list(pair) != list)
            share_structure(learner, list = pair_list(pair));
        share_node(learner, &pair->location, pair->expected);
    }
}

static void share_answer(Learner *learner, const Transaction *recorded) {
    Arena *arena = &learner->step.arena;
    size_t limit = learner->reference->limit;
    for (size_t part = 0; part < ANSWER_INTERIM + recorded->interim_count; part++) {
        const Node *root = answer_parse(arena, recorded, part, ALL_LINES, limit);
        Location *location = arena_new(arena, Location, 1);
        *location = location_of_part(answer_where(arena, part), root);
        if (root)
            share_node(learner, location, root);
    }
    const MessageView *view =
        is_conversation(recorded) ? message_view_new(arena, recorded, recorded, limit) : NULL;
    for (size_t i = 0; view && i < recorded->message_count; i++) {
        const Node *root =
            message_is_compared(&recorded->messages[i]) ? message_view_parse(view, i).root : NULL;
        if (root)
            share_node(learner, message_view_locate(view, i, root), root);
    }
    learn_shared_words(learner);
}

void baseline_generalise(const Reference *reference, const Baseline *baseline, size_t position,
                         SharedPlaces *places, StepBaseline *structure) {
    const Step *step = &reference->recording->steps[position];
    Learner learner = {reference, .baseline = &(Baseline){.shared = places}, .position = position,
                       .operation = span_of_string(step->operation),
                       .path =
                           span_from(span_of_string(step->endpoint), strcspn(step->endpoint, " "))};
    g_autoptr(Transaction) recorded = run_transaction(reference->recording->answers, position);
    learner.ids[0] = id_map_new();
    baseline_get(baseline, position, &learner.step);
    if (learner.step.first && recorded->response)
        share_answer(&learner, recorded);
    for (const Expectation *one = learner.step.first; one; one = one->next) {
        unsigned treatment = one->treatment & (TREAT_OPTIONAL | TREAT_UNCHECKED);
        Expectation *own =
            treatment || one->kinds ? step_baseline_enter_key(structure, one->key) : NULL;
        if (own) {
            own->treatment |= treatment;
            own->kinds |= one->kinds;
        }
    }
    step_baseline_clear(&learner.step);
    id_map_clear(&learner.ids[0]);
}
