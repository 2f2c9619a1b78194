#include "report/verdict_causes.h"

#include "analyse/compare/unwritten.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"

enum {
    SHORTEST_TELLING = 4
};

static DifferenceCause *cause_new(Difference *first) {
    DifferenceCause *cause = g_new(DifferenceCause, 1);
    *cause = (DifferenceCause){g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                               g_ptr_array_new(), .capture = first->capture};
    g_ptr_array_add(cause->places, first);
    return cause;
}

void cause_free(DifferenceCause *cause) {
    g_ptr_array_unref(cause->all);
    g_ptr_array_unref(cause->places);
    g_ptr_array_unref(cause->elsewhere);
    g_ptr_array_unref(cause->following);
    g_free(cause);
}

static void add_step(StepList *steps, uint64_t index) {
    if (index == steps->last)
        return;
    if (steps->count < MOST_LISTED_STEPS)
        steps->first[steps->count] = index;
    steps->count++;
    steps->last = index;
}

// Two small numbers or two truth values are the same by chance.
static bool is_telling(Span value) {
    return value.len >= SHORTEST_TELLING && !word_is_among(value, "true false null " HIDDEN);
}

Span difference_key_across_operations(Arena *arena, const Difference *difference) {
    GString *key = g_string_new(difference->kind);
    bool is_value = strcmp(difference->kind, "value") == 0;
    if (!is_value || !is_telling(difference->expected) || !is_telling(difference->actual))
        span_append(g_string_append_c(key, ' '), difference->place);
    bool is_member =
        span_at(difference->at, 0) == '/' && !span_ends_with(difference->place, SPAN("*"));
    if (!is_member || is_value) {
        span_append(g_string_append_c(key, '\0'), difference->expected);
        span_append(g_string_append_c(key, '\0'), difference->actual);
        span_append(g_string_append_c(key, '\0'), difference->note);
    }
    return arena_adopt(arena, key);
}

static gboolean is_same_place(const void *a, const void *b) {
    return span_equal(((const Difference *)a)->place, ((const Difference *)b)->place);
}

static void note_place(DifferenceCause *cause, Difference *difference) {
    if (!is_same_place(cause->places->pdata[0], difference) &&
        !g_ptr_array_find_with_equal_func(cause->elsewhere, difference, is_same_place, NULL))
        g_ptr_array_add(cause->elsewhere, difference);
}

static bool touch_same_steps(const DifferenceCause *a, const DifferenceCause *b) {
    return !a->is_unwritten && !b->is_unwritten &&
           memcmp(&a->steps, &b->steps, sizeof a->steps) == 0;
}

// Places that always go wrong together, as a renamed member's two do, are one cause.
static void join_neighbours(GPtrArray *causes) {
    guint kept = 0;
    for (guint i = 0; i < causes->len; i++) {
        DifferenceCause *cause = causes->pdata[i];
        guint same = kept;
        while (same > 0 &&
               ((DifferenceCause *)causes->pdata[same - 1])->steps.first[0] ==
                   cause->steps.first[0] &&
               !touch_same_steps(causes->pdata[same - 1], cause))
            same--;
        DifferenceCause *earlier = same && touch_same_steps(causes->pdata[same - 1], cause)
                                       ? causes->pdata[same - 1]
                                       : NULL;
        if (earlier) {
            g_ptr_array_add(earlier->places, cause->places->pdata[0]);
            g_ptr_array_extend(earlier->all, cause->all, NULL, NULL);
            g_ptr_array_extend(earlier->elsewhere, cause->elsewhere, NULL, NULL);
            g_ptr_array_extend(earlier->following, cause->following, NULL, NULL);
            earlier->blocked = earlier->blocked.count ? earlier->blocked : cause->blocked;
            cause_free(cause);
        } else {
            causes->pdata[kept++] = cause;
        }
    }
    g_ptr_array_set_size(causes, (gint)kept);
}

static void note_shared_steps(const GPtrArray *causes) {
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < causes->len; i++) {
        DifferenceCause *cause = causes->pdata[i];
        for (guint k = 0; k < cause->all->len; k++) {
            void *index = GSIZE_TO_POINTER(((const Difference *)cause->all->pdata[k])->index);
            DifferenceCause *owner = g_hash_table_lookup(owners, index);
            if (owner && owner != cause)
                owner->shares_steps = cause->shares_steps = true;
            g_hash_table_insert(owners, index, cause);
        }
    }
}

static int by_first_step(const void *a, const void *b) {
    const DifferenceCause *left = *(DifferenceCause *const *)a;
    const DifferenceCause *right = *(DifferenceCause *const *)b;
    return (left->steps.first[0] > right->steps.first[0]) -
                   (left->steps.first[0] < right->steps.first[0])
               ?: differences_headers_last(left->places->pdata, right->places->pdata);
}

GPtrArray *verdict_causes(const Verdict *verdict, const GArray *differences) {
    g_auto(Arena) arena = {0};
    GPtrArray *causes = g_ptr_array_new();
    g_autoptr(GArray) unwritten = unwritten_operations(verdict);
    g_autoptr(GHashTable) by_key = span_table_new(g_free, NULL);
    g_autoptr(GHashTable) by_index = g_hash_table_new(g_int64_hash, g_int64_equal);
    bool names_unwritten =
        verdict->is_check && differences != verdict->drift && differences != verdict->unstable;
    for (guint i = 0; i < differences->len; i++) {
        Difference *difference = difference_at(differences, i);
        const UnwrittenOperation *operation =
            names_unwritten ? unwritten_find(unwritten, difference->operation) : NULL;
        bool is_unwritten = operation && !operation->may_be_blocked;
        DifferenceCause *cause = is_unwritten || !difference->follows
                                     ? NULL
                                     : g_hash_table_lookup(by_index, &difference->follows);
        if (cause) {
            add_step(&cause->blocked, difference->index);
            g_ptr_array_add(cause->following, difference);
            continue;
        }
        Span keys[] = {is_unwritten ? difference->operation : difference->cause,
                       is_unwritten ? difference->operation
                                    : difference_key_across_operations(&arena, difference)};
        if (!(cause =
                  g_hash_table_lookup(by_key, &keys[0]) ?: g_hash_table_lookup(by_key, &keys[1]))) {
            g_ptr_array_add(causes, cause = cause_new(difference));
            cause->is_unwritten = is_unwritten;
            g_hash_table_insert(by_key, span_dup(keys[1]), cause);
        }
        if (g_hash_table_insert(by_key, span_dup(keys[0]), cause) && !is_unwritten)
            note_place(cause, difference);
        cause->count += MAX(difference->count, 1);
        g_ptr_array_add(cause->all, difference);
        cause->capture =
            span_equal(cause->capture, difference->capture) ? cause->capture : SPAN_ABSENT;
        add_step(&cause->steps, difference->index);
        cause->steps.count += cause->steps.count >= MOST_LISTED_STEPS ? difference->more_steps : 0;
        // What is missing blocks others, and a wrong value does not.
        if (!difference->actual.ptr || !g_hash_table_contains(by_index, &difference->index))
            g_hash_table_insert(by_index, &difference->index, cause);
    }
    join_neighbours(causes);
    note_shared_steps(causes);
    for (guint i = 0; i < causes->len; i++) {
        g_ptr_array_sort(((DifferenceCause *)causes->pdata[i])->places, differences_headers_last);
        g_ptr_array_sort(((DifferenceCause *)causes->pdata[i])->all, differences_headers_last);
    }
    g_ptr_array_sort(causes, by_first_step);
    g_ptr_array_set_free_func(causes, (GDestroyNotify)cause_free);
    return causes;
}

DifferenceCause *cause_of_differences(Difference *first, size_t count) {
    DifferenceCause *cause = cause_new(first);
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(cause->all, &first[i]);
        if (i)
            g_ptr_array_add(cause->places, &first[i]);
    }
    g_ptr_array_sort(cause->places, differences_headers_last);
    cause->count = 1;
    add_step(&cause->steps, first->index);
    return cause;
}
