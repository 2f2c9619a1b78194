// Walks down every sample of a step at once, and notes where they are not all the same.
#include "analyse/baseline/learn.h"

#include "analyse/baseline/failed_runs.h"
#include "analyse/baseline/learn_messages.h"
#include "analyse/baseline/learner.h"
#include "analyse/baseline/step_json.h"
#include "analyse/diff/answer.h"
#include "analyse/diff/diff.h"
#include "analyse/diff/message_view.h"
#include "analyse/diff/query.h"
#include "core/base/terminal.h"
#include "core/message/placeholder.h"
#include "decode/document/protobuf.h"
#include "decode/document/words.h"

// One container in each sample, and how its children pair with the expected side's.
typedef struct {
    const Location *location;
    const Node **nodes;
    Pairs pairs[]; // `items` is NULL for a sample that lacks the container
} Containers;

static void learn_node(Learner *learner, const Location *location, const Node **nodes);

#define FOR_EACH_PAIR(pair, learner, all)                                                          \
    for (size_t s = 1; s < (learner)->samples->count; s++)                                         \
        for (const Pair *(pair) = (all)->pairs[s].items;                                           \
             (pair) && (pair) < (all)->pairs[s].items + (all)->pairs[s].count; (pair)++)

// An XML element that stands once here may be one of several in another sample.
static Shape *shape_of_list(Learner *learner, const Pair *pair) {
    bool is_element = node_may_repeat(pair->location.node);
    const Location *list = pair_list(pair) ?: is_element ? &pair->location : NULL;
    Expectation *expectation = list ? step_baseline_find(&learner->step, list) : NULL;
    return expectation ? expectation->shape : NULL;
}

static void learn_order(Learner *learner, const Containers *all, const Pair *moved) {
    Expectation *list = learn_treatment(learner, pair_list(moved), TREAT_UNORDERED);
    if (!samples_are_few(learner->samples) && !list->sorting.by.ptr &&
        !content_has_lines(moved->expected->content) && !node_is_map_entry(moved->expected))
        list->sorting = sorting_infer(all->nodes, learner->samples->count, moved->expected);
}

static bool was_never_empty(const Learner *learner, const Containers *all) {
    for (size_t s = 0; s < learner->samples->count; s++) {
        if (!all->nodes[s] || !all->nodes[s]->count)
            return false;
    }
    return !samples_are_few(learner->samples);
}

static void learn_lists(Learner *learner, const Containers *all, bool has_lines) {
    const Pair *resized = NULL;
    FOR_EACH_PAIR(pair, learner, all) {
        if (pair->has_moved && !(pair->is_resized && samples_are_few(learner->samples)))
            learn_order(learner, all, pair);
        if (!pair->is_resized || has_lines || (resized && pair_list(resized) == pair_list(pair)))
            continue;
        Expectation *list = learn_treatment(learner, pair_list(resized = pair), TREAT_ANY_LENGTH);
        list->shape = list->shape ?: arena_new(&learner->step.arena, Shape, 1);
        if (pair_list(pair) == all->location && was_never_empty(learner, all))
            list->treatment |= TREAT_FILLED;
    }
    if (!resized)
        return;
    FOR_EACH_PAIR(pair, learner, all) {
        Shape *shape = shape_of_list(learner, pair);
        for (int side = 0; shape && side < 2; side++) {
            if (side ? pair->actual : pair->expected)
                shape_add(&learner->step.arena, shape, side ? pair->actual : pair->expected);
        }
    }
    Location item =
        location_in(pair_list(resized), resized->location.kind, SPAN_ABSENT, ANY_POSITION, NULL);
    if (samples_are_few(learner->samples))
        learn_shared_shape(learner, &item, shape_of_list(learner, resized));
}

static bool is_drawn(const Node *line) {
    return line && line->kind == NODE_STRING && !text_has_word(line->text);
}

static bool have_same_wording(const Node *a, const Node *b) {
    g_autoptr(GString) left = g_string_new(NULL);
    g_autoptr(GString) right = g_string_new(NULL);
    words_append_masked(left, a->raw);
    words_append_masked(right, b->raw);
    return g_string_equal(left, right);
}

// Where lines come and go, so may their neighbours that vary or are worded the same.
static void allow_neighbours(Learner *learner, const Containers *all, const Pair *own, size_t at,
                             const Node *line, bool *optional) {
    size_t count = all->nodes[0]->count;
    for (size_t step = 1, turn = 0; turn < 2; turn++, step = -step) {
        for (size_t i = turn ? at - 1 : at; i < count && !(optional[i] && i != at); i += step) {
            bool varies = false;
            for (size_t s = 1; s < learner->samples->count; s++) {
                const Pair *pair = all->pairs[s].items ? &all->pairs[s].items[i] : NULL;
                varies |=
                    pair && (!pair->actual || !span_equal(pair->actual->raw, own[i].expected->raw));
            }
            if (!varies && !have_same_wording(line, own[i].expected))
                break;
            optional[i] = true;
            learn_treatment(learner, &own[i].location, TREAT_OPTIONAL);
        }
    }
}

// Returns whether the lines hold a drawing.
static bool learn_lines(Learner *learner, const Containers *all) {
    bool has_drawing = false;
    bool are_few = samples_are_few(learner->samples);
    bool *optional = arena_new(&learner->step.arena, bool, all->nodes[0]->count);
    FOR_EACH_PAIR(pair, learner, all) {
        const Pair *own = all->pairs[s].items;
        const Node *line = pair->expected ?: pair->actual;
        bool is_paired = pair->expected && pair->actual;
        if (is_drawn(line) && (!is_paired || !span_equal(line->text, pair->actual->text)))
            has_drawing = true;
        else if (!is_paired && are_few)
            learn_treatment(learner, all->location, TREAT_ANY_LENGTH);
        else if (!is_paired)
            allow_neighbours(learner, all, own,
                             pair->expected ? line->position
                             : pair->after  ? pair->after->position + 1
                                            : 0,
                             line, optional);
        if (!pair->expected && !are_few && !is_drawn(line))
            learn_treatment(learner,
                            pair->after ? &own[pair->after->position].location : all->location,
                            TREAT_MORE_AFTER);
    }
    if (has_drawing)
        learn_treatment(learner, all->location, are_few ? TREAT_ANY_LENGTH : TREAT_DRAWING);
    return has_drawing;
}

static void learn_key(Learner *learner, const Location *entry, const Node **nodes) {
    Span names[MOST_SAMPLES];
    for (size_t s = 0; s < learner->samples->count; s++)
        names[s] = nodes[s] ? nodes[s]->name : SPAN_ABSENT;
    Observed observed = {names, learner->samples->count};
    Location *key = arena_new(&learner->step.arena, Location, 1);
    *key = location_of_key(entry);
    if (observed_times(observed, names[0]) < observed_count(observed))
        learn_text(learner, key, observed, true);
}

static void learn_child(Learner *learner, const Containers *all, const Pair *pair, bool by_shape) {
    const Samples *samples = learner->samples;
    const Node **nodes = arena_new(&learner->step.arena, const Node *, samples->count);
    size_t present = 1;
    bool is_missed = false;
    bool is_sure = !samples_are_few(samples);
    nodes[0] = pair->expected;
    for (size_t s = 1; s < samples->count; s++) {
        const Pair *own = all->pairs[s].items ? &all->pairs[s].items[nodes[0]->position] : NULL;
        present += own && (nodes[s] = own->actual);
        is_missed |= own && !own->actual;
        is_sure &= !own || (own->actual && (own->is_sure || !pair_list(own)));
    }
    if (by_shape && !is_sure)
        return;
    if (by_shape)
        learn_treatment(learner, &pair->location, TREAT_STEADY);
    if (is_missed && !samples_are_few(samples))
        learn_treatment(learner, &pair->location,
                        TREAT_OPTIONAL | (present < FEWEST_TO_LEARN_FROM ? TREAT_UNCHECKED : 0));
    if (is_missed && present < FEWEST_TO_LEARN_FROM)
        return;
    if (pair->location.kind == LOCATION_ENTRY)
        learn_key(learner, &pair->location, nodes);
    learn_node(learner, &pair->location, nodes);
}

static void learn_children(Learner *learner, const Location *location, const Node **nodes) {
    const Samples *samples = learner->samples;
    Containers *all = arena_alloc(&learner->step.arena,
                                  offsetof(Containers, pairs) + samples->count * sizeof(Pairs));
    all->location = location;
    all->nodes = nodes;
    const Pair *own = NULL;
    for (size_t s = 1; s < samples->count; s++) {
        Diff diff = {&learner->step.arena,
                     learner->ids[s].forward,
                     learner->path,
                     samples->runs[0]->results[learner->position].time.from_us,
                     INSERTIONS_IN_TEXT,
                     .keys_may_be_fresh = true,
                     .needs_sure = !samples_are_few(samples)};
        if (nodes[s])
            own = (all->pairs[s] = diff_children(&diff, location, nodes[0], nodes[s])).items;
    }
    bool has_lines = nodes[0]->kind == NODE_LIST && content_has_lines(nodes[0]->content);
    learn_lists(learner, all, has_lines);
    bool has_drawing = has_lines && learn_lines(learner, all);
    FOR_EACH_PAIR(pair, learner, all) {
        if (!pair->expected && !pair_list(pair) && !samples_are_few(samples))
            learn_treatment(learner, &pair->location, TREAT_OPTIONAL | TREAT_UNCHECKED);
    }
    for (uint32_t i = 0; own && i < nodes[0]->count; i++) {
        if (!(has_drawing && is_drawn(own[i].expected)))
            learn_child(learner, all, &own[i], shape_of_list(learner, &own[i]) != NULL);
    }
}

// Drops the samples that have something of another kind here. Returns whether there is more to
// learn.
static bool learn_kinds(Learner *learner, const Location *location, const Node **nodes) {
    const Node *first = nodes[0];
    g_assert(first);
    unsigned kinds = 0;
    size_t alike = 0;
    for (size_t s = 0; s < learner->samples->count; s++) {
        if (nodes[s] && nodes_are_bytes(first, nodes[s]) &&
            !span_equal(first->raw, nodes[s]->raw)) {
            learn_treatment(learner, location, TREAT_ANY_BYTES);
            return false;
        }
        if (nodes[s] && !nodes_are_alike(first, nodes[s])) {
            kinds |= 1U << nodes[s]->kind;
            nodes[s] = NULL;
        }
        alike += nodes[s] != NULL;
    }
    if (!kinds || samples_are_few(learner->samples))
        return alike > 1;
    learn_treatment(learner, location, alike < FEWEST_TO_LEARN_FROM ? TREAT_UNCHECKED : 0)->kinds =
        kinds;
    return alike >= FEWEST_TO_LEARN_FROM;
}

static void learn_node(Learner *learner, const Location *location, const Node **nodes) {
    size_t count = learner->samples->count;
    if (!learn_kinds(learner, location, nodes))
        return;
    if (node_is_container(nodes[0])) {
        learn_children(learner, location, nodes);
        return;
    }
    Span *texts = arena_new(&learner->step.arena, Span, count);
    bool all_equal = true;
    bool all_hold_json = true;
    for (size_t s = 0; s < count; s++) {
        texts[s] = !nodes[s] ? SPAN_ABSENT : nodes[s]->text.ptr ? nodes[s]->text : SPAN("");
        if (nodes[s] && !nodes_are_equal(nodes[0], nodes[s])) {
            texts[s] = query_respell(&learner->step.arena, texts[0], texts[s]);
            all_equal &= span_equal(texts[0], texts[s]);
        }
        all_hold_json &= !nodes[s] || nodes[s]->first;
    }
    if (all_equal)
        return;
    if (!all_hold_json) {
        learn_text(learner, location, (Observed){texts, count}, nodes[0]->kind >= NODE_STRING);
        return;
    }
    for (size_t s = 0; s < count; s++)
        nodes[s] = nodes[s] ? nodes[s]->first : NULL;
    learn_node(learner, location, nodes);
}

static void learn_part(Learner *learner, Transaction *const *answers, size_t part, size_t lines) {
    Arena *arena = &learner->step.arena;
    size_t count = learner->samples->count;
    bool all_agree = true;
    for (size_t s = 1; s < count; s++)
        all_agree &= !answers[s] || answers_agree(answers[0], answers[s], part);
    if (all_agree)
        return;
    const Node **roots = arena_new(arena, const Node *, count);
    for (size_t s = 0; s < count; s++)
        roots[s] = answers[s]
                       ? answer_parse(arena, answers[s], part, lines, learner->reference->limit)
                       : NULL;
    Location *location = arena_new(arena, Location, 1);
    *location = location_of_part(answer_where(arena, part), roots[0]);
    if (roots[0])
        learn_node(learner, location, roots);
}

static int status_of(const Transaction *transaction) {
    return transaction && transaction->response ? message_status(transaction->response) : 0;
}

// A host that was kept waiting may have timed a session out, which is no licence for the rewrite.
static bool is_refused_for_waiting(const Samples *samples, Transaction *const *answers, size_t s) {
    return samples->runs[s]->host.was_kept_waiting &&
           status_is_error_or_none(status_of(answers[s]));
}

// An answer with another status says nothing of this one, but that the status may be that too. A
// run that has failed does not even say that, or a rewrite that logs nobody in would pass.
static void learn_statuses(Learner *learner, Transaction **answers) {
    Arena *arena = &learner->step.arena;
    const Samples *samples = learner->samples;
    Invariant *others = arena_new(arena, Invariant, 1);
    *others = (Invariant){INVARIANT_ONE_OF, .values = arena_new(arena, Span, samples->count)};
    bool was_answered = status_of(answers[samples->recorded]) != 0;
    size_t as_recorded = 0;
    for (size_t s = 0; s < samples->count; s++)
        as_recorded += status_of(answers[s]) == status_of(answers[samples->recorded]);
    for (size_t s = 1; s < samples->count; s++) {
        if (learner->position >= learner->failed_at[s] &&
            learner->position < learner->failed_at[0]) {
            answers[s] = NULL;
            continue;
        }
        if (status_of(answers[s]) == status_of(answers[0]))
            continue;
        Span status = arena_printf(arena, "%d", status_of(answers[s]));
        if (!observed_times((Observed){others->values, others->value_count}, status) &&
            (was_answered || s != samples->recorded) &&
            !is_refused_for_waiting(samples, answers, s))
            others->values[others->value_count++] = status;
        answers[s] = NULL;
    }
    if (others->value_count && as_recorded > 1)
        step_baseline_enter_key(&learner->step, STATUS_KEY)->invariants = others;
}

static void learn_step(Learner *learner, Transaction *const *all) {
    const Samples *samples = learner->samples;
    const Step *step = &learner->reference->recording->steps[learner->position];
    const Transaction *recorded = all[samples->recorded];
    Transaction *answers[MOST_SAMPLES];
    memcpy(answers, all, samples->count * sizeof(Transaction *));
    learn_statuses(learner, answers);
    if (!status_of(answers[0]))
        return;
    learner->operation = span_of_string(step->operation);
    learner->path = span_from(span_of_string(step->endpoint), strcspn(step->endpoint, " "));
    compare_rules_select(learner->reference->rules, recorded->request, step_action(step),
                         answers[0]->response);
    learner->bodies_differ = false;
    bool has_surplus = false;
    for (size_t s = 0; s < samples->count; s++) {
        learner->bodies_differ |= answers[s] && !answers_agree(answers[0], answers[s], ANSWER_BODY);
        has_surplus |=
            s != samples->recorded && samples->runs[s]->results[learner->position].surplus;
    }
    size_t lines = answer_lines_heard(recorded, answers, samples->count);
    for (size_t part = 0; part < ANSWER_INTERIM + answers[0]->interim_count; part++) {
        if (part != ANSWER_BODY || !body_is_conversation(recorded))
            learn_part(learner, answers, part, lines);
    }
    if (step->is_conversation)
        learn_messages(learner, recorded, answers, learn_node);
    if (has_surplus && !samples->runs[samples->recorded]->results[learner->position].surplus)
        learn_treatment(learner, location_of_surplus(), TREAT_VOLATILE);
    inference_end_step(learner->inference);
    learn_shared_words(learner);
}

Baseline *baseline_learn(const Reference *reference) {
    const Samples *samples = reference->timeline->samples;
    Samples recording = {{reference->recording->answers}, 1, 0};
    g_autoptr(Timeline) lone = timeline_new(&recording, reference->timeline->tolerance_s / 2);
    g_autoptr(Inference) inference = inference_new(reference->timeline);
    Learner learner = {reference, samples, baseline_new(), inference, .lone = lone};
    learner.baseline->sample_count = samples->count;
    for (size_t s = 0; s < samples->count; s++) {
        learner.ids[s] = id_map_new();
        learner.failed_at[s] = run_failure_position(reference->recording, samples->runs[s]);
    }
    for (; samples->count > 1 && learner.position < samples->runs[0]->count; learner.position++) {
        Transaction *answers[MOST_SAMPLES];
        for (size_t s = 0; s < samples->count; s++)
            answers[s] = run_transaction(samples->runs[s], learner.position);
        learn_step(&learner, answers);
        terminal_progress("learning what varies", learner.position, samples->runs[0]->count);
        baseline_put(learner.baseline, learner.position, &learner.step);
        step_baseline_clear(&learner.step);
        for (size_t s = 0; s < samples->count; s++)
            transaction_free(answers[s]);
    }
    for (size_t s = 0; s < samples->count; s++)
        id_map_clear(&learner.ids[s]);
    return learner.baseline;
}
