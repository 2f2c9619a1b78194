#include "analyse/compare/verdict.h"

#include <stdlib.h>

static void outcome_clear(void *item) {
    Outcome *outcome = item;
    g_clear_pointer(&outcome->expected, transaction_free);
    g_clear_pointer(&outcome->actual, transaction_free);
    g_clear_pointer(&outcome->minor, g_array_unref);
    g_clear_pointer(&outcome->trace, trace_free);
}

Verdict *verdict_new(const char *expected_name, const char *actual_name) {
    Verdict *verdict = g_new0(Verdict, 1);
    verdict->expected_name = arena_copy(&verdict->arena, span_of_string(expected_name)).ptr;
    verdict->actual_name = arena_copy(&verdict->arena, span_of_string(actual_name)).ptr;
    verdict->outcomes = g_array_new(FALSE, TRUE, sizeof(Outcome));
    g_array_set_clear_func(verdict->outcomes, outcome_clear);
    verdict->differences = g_array_new(FALSE, FALSE, sizeof(Difference));
    verdict->parts = g_ptr_array_new_with_free_func((GDestroyNotify)verdict_free);
    verdict->unstable = g_array_new(FALSE, FALSE, sizeof(Difference));
    verdict->unchecked = g_array_new(FALSE, FALSE, sizeof(Mask));
    verdict->minor = g_array_new(FALSE, FALSE, sizeof(Difference));
    verdict->masks = g_array_new(FALSE, FALSE, sizeof(Mask));
    verdict->substitutions = g_array_new(FALSE, FALSE, sizeof(Substitution));
    verdict->drift = g_array_new(FALSE, FALSE, sizeof(Difference));
    verdict->accepted = g_array_new(FALSE, FALSE, sizeof(Difference));
    verdict->unused_rules = g_ptr_array_new_with_free_func(g_free);
    verdict->unused_entries = g_ptr_array_new_with_free_func(g_free);
    verdict->traffic = g_ptr_array_new_with_free_func(g_free);
    return verdict;
}

void verdict_free(Verdict *verdict) {
    g_array_unref(verdict->outcomes);
    g_array_unref(verdict->differences);
    g_array_unref(verdict->minor);
    g_array_unref(verdict->masks);
    g_array_unref(verdict->substitutions);
    g_array_unref(verdict->drift);
    g_ptr_array_unref(verdict->unused_rules);
    g_ptr_array_unref(verdict->unused_entries);
    g_ptr_array_unref(verdict->traffic);
    g_array_unref(verdict->accepted);
    g_array_unref(verdict->unstable);
    g_array_unref(verdict->unchecked);
    g_clear_pointer(&verdict->exploration, exploration_free);
    g_ptr_array_unref(verdict->parts);
    arena_clear(&verdict->arena);
    g_free(verdict);
}

static void move_items(GArray *to, GArray *from) {
    gsize count = 0;
    g_autofree void *items = g_array_steal(from, &count);
    g_array_append_vals(to, items, (guint)count);
}

static Span key_of_mask(Arena *arena, const void *item) {
    const Mask *mask = item;
    GString *key = g_string_new(mask->why);
    span_append(key, mask->where);
    span_append(key, mask->at);
    span_append(g_string_append_c(key, ' '), mask->operation);
    return arena_adopt(arena, key);
}

static Span key_of_minor(Arena *arena, const void *item) {
    const Difference *minor = item;
    GString *key = g_string_new_len(minor->cause.ptr, (gssize)minor->cause.len);
    span_append(key, minor->endpoint);
    return arena_adopt(arena, key);
}

// Items with one key become one, whose count, at `count_offset`, is their sum.
static void merge_items(GArray *to, GArray *from, Span (*key_of)(Arena *, const void *),
                        glong count_offset) {
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) first = span_table_new(g_free, NULL);
    size_t size = g_array_get_element_size(to);
    guint kept = 0;
    move_items(to, from);
    for (guint i = 0; i < to->len; i++) {
        char *item = to->data + i * size;
        Span key = key_of(&arena, item);
        char *same = g_hash_table_lookup(first, &key);
        if (same)
            G_STRUCT_MEMBER(uint64_t, same, count_offset) +=
                G_STRUCT_MEMBER(uint64_t, item, count_offset);
        else
            g_hash_table_insert(first, span_dup(key),
                                memmove(to->data + kept++ * size, item, size));
    }
    g_array_set_size(to, kept);
}

void verdict_add(Verdict *verdict, Verdict *part) {
    for (guint i = 0; i < part->outcomes->len; i++)
        verdict_outcome(part, i)->first_difference += verdict->differences->len;
    // There may be a million, so the first part's are not copied.
    if (!verdict->outcomes->len) {
        GArray *empty = verdict->outcomes;
        verdict->outcomes = part->outcomes;
        part->outcomes = empty;
    }
    move_items(verdict->outcomes, part->outcomes);
    move_items(verdict->differences, part->differences);
    move_items(verdict->unstable, part->unstable);
    move_items(verdict->accepted, part->accepted);
    move_items(verdict->substitutions, part->substitutions);
    move_items(verdict->drift, part->drift);
    merge_items(verdict->minor, part->minor, key_of_minor, offsetof(Difference, count));
    merge_items(verdict->masks, part->masks, key_of_mask, offsetof(Mask, count));
    merge_items(verdict->unchecked, part->unchecked, key_of_mask, offsetof(Mask, count));
    while (part->traffic->len)
        g_ptr_array_add(verdict->traffic, g_ptr_array_steal_index(part->traffic, 0));
    verdict->compared += part->compared;
    verdict->checked_values += part->checked_values;
    verdict->unchecked_values += part->unchecked_values;
    g_ptr_array_add(verdict->parts, part);
}

// Each index that is not 0 becomes `shift` more than `factor` times itself.
static void map_index(uint64_t *index, uint64_t factor, uint64_t shift) {
    *index = *index ? *index * factor + shift : 0;
}

static void map_differences(GArray *differences, uint64_t factor, uint64_t shift) {
    for (guint i = 0; differences && i < differences->len; i++) {
        map_index(&difference_at(differences, i)->index, factor, shift);
        map_index(&difference_at(differences, i)->follows, factor, shift);
    }
}

static void map_indexes(Verdict *verdict, uint64_t factor, uint64_t shift) {
    GArray *lists[] = {verdict->differences, verdict->unstable, verdict->accepted, verdict->minor,
                       verdict->drift};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        map_differences(lists[i], factor, shift);
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        map_index(&verdict_outcome(verdict, i)->index, factor, shift);
        map_index(&verdict_outcome(verdict, i)->follows, factor, shift);
        map_differences(verdict_outcome(verdict, i)->minor, factor, shift);
    }
    for (guint i = 0; i < verdict->masks->len; i++)
        map_index(&g_array_index(verdict->masks, Mask, i).index, factor, shift);
    for (guint i = 0; i < verdict->unchecked->len; i++)
        map_index(&g_array_index(verdict->unchecked, Mask, i).index, factor, shift);
    for (guint i = 0; i < verdict->substitutions->len; i++) {
        map_index(&g_array_index(verdict->substitutions, Substitution, i).index, factor, shift);
        map_index(&g_array_index(verdict->substitutions, Substitution, i).from_index, factor,
                  shift);
    }
}

void verdict_shift_indexes(Verdict *verdict, uint64_t shift) {
    map_indexes(verdict, 1, shift);
}

void verdict_forget_steps(Verdict *verdict) {
    GArray *lists[] = {verdict->outcomes, verdict->differences, verdict->unstable, verdict->drift,
                       verdict->substitutions};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_array_set_size(lists[i], 0);
    map_indexes(verdict, 0, 0);
}

static int by_difference_index(const void *a, const void *b) {
    uint64_t left = ((const Difference *)a)->index;
    uint64_t right = ((const Difference *)b)->index;
    return (left > right) - (left < right);
}

void verdict_take_differences(Verdict *verdict, GArray *to, bool (*is_taken)(Difference *, void *),
                              void *context) {
    guint kept = 0;
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        size_t start = kept;
        for (size_t k = 0; k < outcome->difference_count; k++) {
            Difference found = *difference_at(verdict->differences, outcome->first_difference + k);
            if (!is_taken(&found, context))
                *difference_at(verdict->differences, kept++) = found;
            else if (to)
                g_array_append_val(to, found);
        }
        outcome->first_difference = start;
        outcome->difference_count = kept - start;
    }
    g_array_set_size(verdict->differences, kept);
}

Span difference_place_name(const Difference *difference) {
    Span place = difference->place;
    size_t end = span_until(place, 0, " ");
    return span_from(place, end < place.len
                                ? end + 1
                                : span_starts_with(place, SPAN("response.")) * strlen("response."));
}

typedef struct {
    const Verdict *verdict;
    char *const *places;
    GHashTable *causes; // the indexes that chosen differences follow from
} DifferenceChoice;

static bool is_chosen(const DifferenceChoice *choice, const Difference *difference) {
    bool is_at_place = !choice->places;
    for (char *const *place = choice->places; place && *place; place++)
        is_at_place |=
            span_equal_nocase(span_of_string(*place), difference_place_name(difference)) ||
            span_equal_nocase(span_of_string(*place), difference->at);
    return is_at_place && verdict_find(choice->verdict, difference->index)->role == STEP_CHOSEN;
}

static bool is_left_out(Difference *difference, void *context) {
    const DifferenceChoice *choice = context;
    return !is_chosen(choice, difference) &&
           !g_hash_table_contains(choice->causes, GSIZE_TO_POINTER(difference->index));
}

void verdict_keep_chosen_differences(Verdict *verdict, char *const *places) {
    g_autoptr(GHashTable) causes = g_hash_table_new(NULL, NULL);
    DifferenceChoice choice = {verdict, places, causes};
    for (guint i = 0; i < verdict->differences->len; i++) {
        if (is_chosen(&choice, difference_at(verdict->differences, i)))
            g_hash_table_add(causes,
                             GSIZE_TO_POINTER(difference_at(verdict->differences, i)->follows));
    }
    verdict_take_differences(verdict, NULL, is_left_out, &choice);
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        if (outcome->kind == OUTCOME_DIFFERENT && !outcome->difference_count)
            outcome->kind = OUTCOME_UNCHECKED;
    }
}

void verdict_keep_chosen_outcomes(Verdict *verdict) {
    g_autoptr(GHashTable) reported = g_hash_table_new(g_int64_hash, g_int64_equal);
    const GArray *lists[] = {verdict->differences, verdict->unstable, verdict->drift};
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++) {
        for (guint i = 0; i < lists[k]->len; i++)
            g_hash_table_add(reported, &difference_at(lists[k], i)->index);
    }
    guint kept = 0;
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome outcome = *verdict_outcome(verdict, i);
        if (outcome.role != STEP_CHOSEN && !g_hash_table_contains(reported, &outcome.index))
            continue;
        *verdict_outcome(verdict, i) = *verdict_outcome(verdict, kept);
        *verdict_outcome(verdict, kept++) = outcome;
    }
    g_array_set_size(verdict->outcomes, kept);
}

typedef struct {
    GHashTable *bits; // for each identity, a bit for each verdict that has it
    size_t verdicts;
} Occurrences;

static bool is_not_in_all(Difference *difference, void *context) {
    const Occurrences *seen = context;
    void *bits = g_hash_table_lookup(seen->bits, GSIZE_TO_POINTER(difference->identity));
    return GPOINTER_TO_SIZE(bits) + 1 != (size_t)1 << seen->verdicts;
}

void verdict_confirm(Verdict *verdict, Verdict **others, size_t count) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t v = 0; v <= count; v++) {
        const GArray *differences = (v ? others[v - 1] : verdict)->differences;
        for (guint i = 0; i < differences->len; i++) {
            void *identity = GSIZE_TO_POINTER(difference_at(differences, i)->identity);
            size_t bits = GPOINTER_TO_SIZE(g_hash_table_lookup(seen, identity));
            g_hash_table_insert(seen, identity, GSIZE_TO_POINTER(bits | (size_t)1 << v));
            if (v && !bits)
                g_array_append_vals(verdict->unstable, difference_at(differences, i), 1);
        }
        if (v)
            g_ptr_array_add(verdict->parts, others[v - 1]);
    }
    verdict_take_differences(verdict, verdict->unstable, is_not_in_all,
                             &(Occurrences){seen, count + 1});
    g_array_sort(verdict->unstable, by_difference_index);
    for (guint i = 0; i < verdict->unstable->len; i++) {
        Outcome *outcome = verdict_find(verdict, difference_at(verdict->unstable, i)->index);
        outcome->kind = outcome->difference_count ? outcome->kind : OUTCOME_UNCHECKED;
    }
}

uint64_t verdict_count_transactions(const Verdict *verdict) {
    uint64_t count = verdict->outcomes->len;
    for (guint i = 0; i < verdict->outcomes->len; i++)
        count += verdict_outcome(verdict, i)->more;
    return count;
}

unsigned verdict_failures(const Verdict *verdict) {
    const Exploration *explored = verdict->exploration;
    unsigned doubts = (verdict->unstable->len ? FAILS_BY_UNSTABLE : 0U) |
                      (verdict->minor->len ? FAILS_BY_MINOR : 0U) |
                      (explored && explored->unconfirmed ? FAILS_BY_UNCONFIRMED : 0U) |
                      (explored && explored->old_failures->len ? FAILS_BY_OLD_FAILURES : 0U);
    return (verdict->drift->len ? FAILS_BY_DRIFT : 0U) |
           (verdict->differences->len ? FAILS_BY_DIFFERENCES : 0U) |
           (verdict->was_damaged ? FAILS_BY_DAMAGE : 0U) |
           (verdict->compared || verdict->is_idle ? 0U : FAILS_BY_NO_ANSWER) |
           (verdict->strict ? doubts : 0U);
}

static int by_index(const void *index, const void *outcome) {
    uint64_t wanted = *(const uint64_t *)index;
    uint64_t found = ((const Outcome *)outcome)->index;
    return (wanted > found) - (wanted < found);
}

Outcome *verdict_look_up(const Verdict *verdict, uint64_t index) {
    const GArray *all = verdict->outcomes;
    return all->len ? bsearch(&index, all->data, all->len, sizeof(Outcome), by_index) : NULL;
}

Outcome *verdict_find(const Verdict *verdict, uint64_t index) {
    Outcome *outcome = verdict_look_up(verdict, index);
    g_assert(outcome);
    return outcome;
}

const char *outcome_kind_name(OutcomeKind kind) {
    static const char *const names[] = {"same", "different", "not reached", "unchecked",
                                        "accepted"};
    return names[kind];
}

int differences_headers_last(const void *a, const void *b) {
    return span_ends_with((*(Difference *const *)a)->where, SPAN(".headers")) -
           span_ends_with((*(Difference *const *)b)->where, SPAN(".headers"));
}

bool verdict_can_be_accepted(const Verdict *verdict) {
    for (guint i = 0; i < verdict->differences->len; i++) {
        if (difference_at(verdict->differences, i)->likely_cause.ptr)
            return false;
    }
    return !verdict->drift->len;
}
