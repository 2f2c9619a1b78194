#include "drive/shadow/tally.h"

enum {
    FIRST_LISTED = 1000,
    LISTED_OF_A_CAUSE = 8,
    MOST_CAUSES = 1000,
    MOST_BYTES = 32 << 20 // past which nothing is listed but a new cause
};

typedef struct {
    uint64_t count; // of the transactions that are listed
    uint64_t last_index;
    guint position; // of its last difference, in its list
} ListedCause;

enum {
    CAUSE_LISTS = 3
};

struct Tally {
    Verdict *verdict;
    GHashTable *causes[CAUSE_LISTS]; // of ListedCause
    GHashTable *minor;               // hashes
    GHashTable *stand_ins;           // by operation and kind: an outcome's position, plus one
    GHashTable *root_failures;       // by index, for each listed failure
    size_t bytes;
};

static GArray *cause_list(const Verdict *verdict, size_t number) {
    GArray *lists[CAUSE_LISTS] = {verdict->differences, verdict->drift, verdict->accepted};
    return lists[number];
}

Tally *tally_new(Verdict *verdict) {
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){verdict, .minor = g_hash_table_new(NULL, NULL),
                     .stand_ins = g_hash_table_new(NULL, NULL),
                     .root_failures = g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < CAUSE_LISTS; i++)
        tally->causes[i] = span_table_new(g_free, g_free);
    return tally;
}

void tally_free(Tally *tally) {
    g_clear_pointer(&tally->verdict, verdict_free);
    for (size_t i = 0; i < CAUSE_LISTS; i++)
        g_hash_table_unref(tally->causes[i]);
    g_hash_table_unref(tally->minor);
    g_hash_table_unref(tally->stand_ins);
    g_hash_table_unref(tally->root_failures);
    g_free(tally);
}

uint64_t tally_root_failure(const Tally *tally, uint64_t index) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(tally->root_failures, GSIZE_TO_POINTER(index)));
}

static bool has_room(const Tally *tally) {
    return tally->bytes < MOST_BYTES;
}

static void choose_by_causes(Tally *tally, size_t list, const Verdict *part, GHashTable *chosen) {
    GHashTable *causes = tally->causes[list];
    const GArray *differences = cause_list(part, list);
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = difference_at(differences, i);
        ListedCause *cause = g_hash_table_lookup(causes, &difference->cause);
        if (!cause && g_hash_table_size(causes) < MOST_CAUSES)
            g_hash_table_insert(causes, span_dup(difference->cause),
                                cause = g_new0(ListedCause, 1));
        if (!cause || cause->last_index == difference->index || cause->count >= LISTED_OF_A_CAUSE ||
            (cause->count && !has_room(tally)))
            continue;
        cause->count++;
        cause->last_index = difference->index;
        g_hash_table_add(chosen, GSIZE_TO_POINTER(difference->index));
    }
}

static void choose_by_minor(Tally *tally, const Verdict *part, GHashTable *chosen) {
    for (guint i = 0; has_room(tally) && i < part->minor->len; i++) {
        const Difference *minor = difference_at(part->minor, i);
        if (g_hash_table_add(tally->minor, GSIZE_TO_POINTER(span_hash(minor->cause) ^
                                                            span_hash(minor->endpoint))))
            g_hash_table_add(chosen, GSIZE_TO_POINTER(minor->index));
    }
}

// An operation's name is interned. NULL stands for any.
static void *stand_in_key(const char *operation, OutcomeKind kind) {
    return GSIZE_TO_POINTER(GPOINTER_TO_SIZE(operation) * OUTCOME_KINDS + kind);
}

static guint stand_in_of(const Tally *tally, const Outcome *outcome) {
    void *own =
        g_hash_table_lookup(tally->stand_ins, stand_in_key(outcome->operation.ptr, outcome->kind));
    return GPOINTER_TO_UINT(
        own || has_room(tally)
            ? own
            : g_hash_table_lookup(tally->stand_ins, stand_in_key(NULL, outcome->kind)));
}

static void choose_by_outcomes(Tally *tally, const Verdict *part, GHashTable *chosen) {
    guint count = tally->verdict->outcomes->len;
    for (guint i = 0; i < part->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(part, i);
        void *index = GSIZE_TO_POINTER(outcome->index);
        if (!(count < FIRST_LISTED && tally->bytes < MOST_BYTES / 2) &&
            stand_in_of(tally, outcome) && !g_hash_table_contains(chosen, index))
            continue;
        g_hash_table_add(chosen, index);
        void *position = GUINT_TO_POINTER(++count);
        g_hash_table_insert(tally->stand_ins, stand_in_key(outcome->operation.ptr, outcome->kind),
                            position);
        g_hash_table_insert(tally->stand_ins, stand_in_key(NULL, outcome->kind), position);
        if (outcome->difference_count)
            g_hash_table_insert(tally->root_failures, index,
                                GSIZE_TO_POINTER(outcome->follows ?: outcome->index));
        tally->bytes += (outcome->expected ? outcome->expected->arena.size : 0) +
                        (outcome->actual ? outcome->actual->arena.size : 0);
    }
}

static bool is_unlisted(Difference *difference, void *chosen) {
    return !g_hash_table_contains(chosen, GSIZE_TO_POINTER(difference->index));
}

// For items that begin with their index.
static void move_unlisted(GArray *items, GHashTable *chosen, GArray *to) {
    size_t size = g_array_get_element_size(items);
    gsize count = 0;
    g_autofree char *all = g_array_steal(items, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t index = G_STRUCT_MEMBER(uint64_t, all, i * size);
        GArray *list = g_hash_table_contains(chosen, GSIZE_TO_POINTER(index)) ? items : to;
        if (list)
            g_array_append_vals(list, all + i * size, 1);
    }
}

// `first` is where the part's own begin in the tally's list.
static void count_unlisted(Tally *tally, size_t list, guint first, const GArray *unlisted) {
    const GArray *listed = cause_list(tally->verdict, list);
    for (guint i = first; i < listed->len; i++) {
        ListedCause *cause =
            g_hash_table_lookup(tally->causes[list], &difference_at(listed, i)->cause);
        if (cause)
            cause->position = i;
    }
    for (guint i = 0; i < unlisted->len; i++) {
        const Difference *difference = difference_at(unlisted, i);
        ListedCause *cause = g_hash_table_lookup(tally->causes[list], &difference->cause);
        if (!cause)
            continue;
        difference_at(listed, cause->position)->count++;
        difference_at(listed, cause->position)->more_steps +=
            cause->last_index != difference->index;
        cause->last_index = difference->index;
    }
}

static size_t size_of(const Verdict *verdict) {
    size_t size = verdict->arena.size + sizeof(Verdict);
    for (guint i = 0; i < verdict->parts->len; i++)
        size += size_of(verdict->parts->pdata[i]);
    return size;
}

// A part's texts stay only while something that is listed points to them.
static void merge(Tally *tally, Verdict *part) {
    Verdict *verdict = tally->verdict;
    GArray *sums[] = {verdict->minor, verdict->masks, verdict->unchecked};
    guint lengths[] = {sums[0]->len, sums[1]->len, sums[2]->len};
    bool is_needed = part->outcomes->len > 0;
    verdict_add(verdict, part);
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++) {
        if (!has_room(tally))
            g_array_set_size(sums[i], lengths[i]);
        is_needed |= sums[i]->len > lengths[i];
    }
    if (is_needed)
        tally->bytes += size_of(part);
    else
        g_ptr_array_remove_index(verdict->parts, verdict->parts->len - 1);
}

void tally_add(Tally *tally, Verdict *part) {
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (size_t list = 0; list < CAUSE_LISTS; list++)
        choose_by_causes(tally, list, part, chosen);
    choose_by_minor(tally, part, chosen);
    choose_by_outcomes(tally, part, chosen);
    // The part may be gone before the rest has been counted.
    Verdict *rest = verdict_new("", "");
    verdict_take_differences(part, rest->differences, is_unlisted, chosen);
    move_unlisted(part->drift, chosen, rest->drift);
    move_unlisted(part->accepted, chosen, rest->accepted);
    move_unlisted(part->outcomes, chosen, rest->outcomes);
    move_unlisted(part->substitutions, chosen, NULL);
    guint firsts[CAUSE_LISTS];
    for (size_t list = 0; list < CAUSE_LISTS; list++) {
        firsts[list] = cause_list(tally->verdict, list)->len;
        for (guint i = 0; i < cause_list(rest, list)->len; i++) {
            Difference *difference = difference_at(cause_list(rest, list), i);
            difference->cause = arena_copy(&rest->arena, difference->cause);
        }
    }
    merge(tally, part);
    for (size_t list = 0; list < CAUSE_LISTS; list++)
        count_unlisted(tally, list, firsts[list], cause_list(rest, list));
    for (guint i = 0; i < rest->outcomes->len; i++)
        verdict_outcome(tally->verdict, stand_in_of(tally, verdict_outcome(rest, i)) - 1)->more++;
    verdict_free(rest);
}

// Of items that begin with their index.
static int by_index(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

// What was played aside came late.
Verdict *tally_finish(Tally *tally) {
    Verdict *verdict = g_steal_pointer(&tally->verdict);
    GArray *lists[] = {verdict->outcomes, verdict->differences, verdict->drift, verdict->accepted,
                       verdict->substitutions};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_array_sort(lists[i], by_index);
    for (size_t i = 0, count = 0; i < verdict->outcomes->len; i++) {
        verdict_outcome(verdict, i)->first_difference = count;
        count += verdict_outcome(verdict, i)->difference_count;
    }
    return verdict;
}
