#include "analyse/baseline/learn_messages.h"

#include "analyse/diff/message_view.h"
#include "model/flow/message_kind.h"

typedef struct {
    Learner *learner;
    const Transaction *recorded;
    MessageView *views[MOST_SAMPLES];
    NodeLearner learn_node;
} SampledMessages;

static const Location *locate(const SampledMessages *all, size_t position) {
    return location_of_message(&all->learner->step.arena, position,
                               &all->recorded->messages[position]);
}

// An answer that ends by itself, with more or fewer messages of a kind, is a list of any length.
static void learn_length(const SampledMessages *all, const StreamMessage *message) {
    if (!conversation_is_endless(all->recorded))
        learn_treatment(all->learner,
                        location_of_message(&all->learner->step.arena, NO_MESSAGE, message),
                        TREAT_ANY_LENGTH)
            ->treatment |= TREAT_OPTIONAL | TREAT_UNCHECKED;
}

static void learn_unasked(const SampledMessages *all, const MessageView *view) {
    Learner *learner = all->learner;
    bool are_few = samples_are_few(learner->samples);
    bool forgives_tail = are_few && was_left_in_mid_flow(all->recorded);
    for (size_t i = 0; i < view->transaction->message_count; i++) {
        const StreamMessage *message = &view->transaction->messages[i];
        bool is_in_tail = i >= view->tail;
        if (message->counterpart || !message_is_compared(message) ||
            (are_few && message->recurrence) || (is_in_tail && forgives_tail))
            continue;
        // Its kind comes from a run, and must be searched for secrets as all that is unchecked is.
        learn_treatment(learner, location_of_message(&learner->step.arena, NO_MESSAGE, message),
                        is_in_tail && !are_few && !message->recurrence ? TREAT_MORE_AFTER
                                                                       : TREAT_ANY_LENGTH)
            ->treatment |= TREAT_UNCHECKED;
        learn_length(all, message);
    }
}

// Those that have passed another, or have been passed.
static void learn_order(const SampledMessages *all, const MessageView *view) {
    const StreamMessage *messages = view->transaction->messages;
    size_t count = view->transaction->message_count;
    bool are_few = samples_are_few(all->learner->samples);
    for (int backwards = 0; backwards < 2; backwards++) {
        uint32_t furthest = backwards ? UINT32_MAX : 0;
        for (size_t i = 0; i < count; i++) {
            const StreamMessage *message = &messages[backwards ? count - 1 - i : i];
            uint32_t own = message->counterpart;
            if (!own || !message_is_compared(message) || (are_few && message->recurrence))
                continue;
            if (backwards ? own > furthest : own < furthest)
                learn_treatment(all->learner, locate(all, own - 1), TREAT_UNORDERED);
            else
                furthest = own;
        }
    }
}

// A host that was kept waiting may have timed a client out. What it then fails to say, or says
// instead, is no licence for the rewrite.
static bool is_spoilt_by_waiting(const SampledMessages *all, size_t sample, size_t position) {
    const MessageView *view = all->views[sample];
    const StreamMessage *recorded = &all->recorded->messages[position];
    size_t own = view->positions[position];
    Arena *arena = &all->learner->step.arena;
    return sample && all->learner->samples->runs[sample]->host.was_kept_waiting &&
           (own == NO_MESSAGE || recorded->type == MESSAGE_CLOSE ||
            !span_equal(message_kind_of(arena, recorded),
                        message_kind_of(arena, &view->transaction->messages[own])));
}

static void learn_message(const SampledMessages *all, size_t position) {
    Learner *learner = all->learner;
    Arena *arena = &learner->step.arena;
    size_t count = learner->samples->count;
    size_t positions[MOST_SAMPLES];
    const StreamMessage *first = NULL;
    size_t present = 0;
    bool is_missed = false;
    bool all_agree = true;
    for (size_t s = 0; s < count; s++) {
        const MessageView *view = all->views[s];
        bool counts = view->transaction && !is_spoilt_by_waiting(all, s, position);
        size_t own = positions[s] = counts ? view->positions[position] : NO_MESSAGE;
        is_missed |= counts && own == NO_MESSAGE;
        if (own == NO_MESSAGE)
            continue;
        present++;
        first = first ?: &view->transaction->messages[own];
        all_agree &= span_equal(first->body, view->transaction->messages[own].body);
    }
    bool is_rare = is_missed && present < FEWEST_TO_LEARN_FROM;
    if (is_missed)
        learn_treatment(learner, locate(all, position), TREAT_OPTIONAL)->treatment |=
            is_rare ? TREAT_UNCHECKED : 0;
    if (is_missed)
        learn_length(all, &all->recorded->messages[position]);
    if (all_agree || is_rare)
        return;
    const Node **roots = arena_new(arena, const Node *, count);
    const Node **prefixes = arena_new(arena, const Node *, count);
    for (size_t s = 0; s < count; s++) {
        MessageDocument document = message_view_parse(all->views[s], positions[s]);
        roots[s] = document.root;
        prefixes[s] = document.root ? prefix_node(arena, document.prefix) : NULL;
    }
    if (!roots[0])
        return;
    all->learn_node(learner, location_of_prefix(arena, locate(all, position), prefixes[0]),
                    prefixes);
    all->learn_node(learner, message_view_locate(all->views[0], position, roots[0]), roots);
}

void learn_messages(Learner *learner, const Transaction *recorded, Transaction *const *answers,
                    NodeLearner learn_node) {
    SampledMessages all = {learner, recorded, .learn_node = learn_node};
    for (size_t s = 0; s < learner->samples->count; s++) {
        all.views[s] =
            message_view_new(&learner->step.arena, answers[s], recorded, learner->reference->limit);
        if (answers[s]) {
            learn_unasked(&all, all.views[s]);
            learn_order(&all, all.views[s]);
        }
        if (answers[s] && !learner->samples->runs[s]->host.was_kept_waiting &&
            was_dropped_by_host(recorded, answers[s]))
            learn_treatment(learner, location_of_ending(), TREAT_VOLATILE);
    }
    for (size_t i = 0; i < recorded->message_count; i++) {
        if (message_is_compared(&recorded->messages[i]))
            learn_message(&all, i);
    }
}
