#include "drive/explore/ranking.h"

static int worst_first(const void *a, const void *b) {
    const Suspect *left = *(Suspect *const *)a;
    const Suspect *right = *(Suspect *const *)b;
    return (left->state == SUSPECT_UNSTABLE) - (right->state == SUSPECT_UNSTABLE) ?: (int)left->cause->severity - (int)right->cause->severity
           ?: (left->cause->number > right->cause->number) - (left->cause->number < right->cause->number)
           ?: (int)left->severity - (int)right->severity ?: right->leads - left->leads ?: (int)left->sequence->steps->len - (int)right->sequence->steps->len;
}

// NULL if no request of its sequence is varied.
static const Variation *variation_of(const Suspect *suspect) {
    const GArray *steps = suspect->sequence->steps;
    for (guint i = steps->len; i-- > 0;) {
        if (plan_step(steps, i)->purpose == PURPOSE_VARIED)
            return plan_step(steps, i)->variation;
    }
    return NULL;
}

static const SurveyStep *step_of(const Suspect *suspect, guint from_end) {
    return plan_step(suspect->sequence->steps, suspect->sequence->steps->len - 1 - from_end)->step;
}

static bool is_of_whole_body(const Variation *variation) {
    return variation->edit_count == 1 && variation->edits->part == PART_BODY &&
           (!variation->place || !variation->place->member.end) && !variation->edits->is_typed;
}

static bool is_unedited(const Variation *variation) {
    return !variation || !variation->edit_count;
}

static bool needs_logout(const Suspect *suspect) {
    for (guint i = 1; suspect->state == SUSPECT_SHRUNK && i < suspect->sequence->steps->len; i++) {
        if (step_of(suspect, i)->is_logout)
            return true;
    }
    return false;
}

// Shrinking may show that two suspects were one. And if a field is not asked for, nor is the body.
static bool have_one_cause(const Suspect *a, const Suspect *b) {
    const Variation *left = variation_of(a);
    const Variation *right = variation_of(b);
    bool end_alike = a->statuses[0] == b->statuses[0] && a->statuses[0] != a->statuses[1] &&
                     step_of(a, 0)->step->operation == step_of(b, 0)->step->operation;
    if ((a->state == SUSPECT_UNSTABLE) != (b->state == SUSPECT_UNSTABLE))
        return false;
    if ((left && left == right) || (needs_logout(a) && needs_logout(b)))
        return true;
    if (is_unedited(left) || is_unedited(right))
        return end_alike && a->statuses[1] == b->statuses[1] &&
               is_unedited(left) == is_unedited(right) && (!left || !right);
    return end_alike && a->severity == SEVERITY_ALLOWS && right->edits->part == PART_BODY &&
           is_of_whole_body(left);
}

static bool have_same_steps(const Suspect *a, const Suspect *b) {
    bool are_same = a->sequence->steps->len == b->sequence->steps->len &&
                    variation_of(a) == variation_of(b) && a->severity == b->severity &&
                    a->statuses[0] != a->statuses[1];
    for (guint i = 0; are_same && i < a->sequence->steps->len; i++)
        are_same = step_of(a, i) == step_of(b, i);
    return are_same;
}

static void join_cause(const GPtrArray *suspects, SuspectedCause *from, SuspectedCause *to) {
    to->occurrences += from->occurrences;
    for (guint i = 0; i < from->operations->len; i++) {
        if (!g_ptr_array_find(to->operations, from->operations->pdata[i], NULL))
            g_ptr_array_add(to->operations, from->operations->pdata[i]);
    }
    for (guint i = 0; i < suspects->len; i++) {
        Suspect *suspect = suspects->pdata[i];
        suspect->leads &= suspect->cause != from;
        suspect->cause = suspect->cause == from ? to : suspect->cause;
    }
}

GPtrArray *ranking_order(const Suspects *suspects) {
    GPtrArray *ordered = g_ptr_array_new();
    for (guint i = 0; i < suspects->all->len; i++) {
        Suspect *suspect = suspects->all->pdata[i];
        bool is_repeat = false;
        for (guint k = 0; suspect->verdict && k < ordered->len; k++) {
            Suspect *earlier = ordered->pdata[k];
            is_repeat |= have_same_steps(suspect, earlier);
            if (earlier->cause != suspect->cause && have_one_cause(suspect, earlier))
                join_cause(suspects->all, suspect->cause, earlier->cause);
            else if (earlier->cause != suspect->cause && have_one_cause(earlier, suspect))
                join_cause(suspects->all, earlier->cause, suspect->cause);
        }
        if (suspect->verdict && !is_repeat)
            g_ptr_array_add(ordered, suspect);
    }
    for (guint i = 0; i < ordered->len; i++) {
        const Suspect *suspect = ordered->pdata[i];
        suspect->cause->severity = MIN(suspect->cause->severity, suspect->severity);
    }
    g_ptr_array_sort(ordered, worst_first);
    return ordered;
}
