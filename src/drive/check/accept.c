#include "drive/check/accept.h"

#include "analyse/compare/unwritten.h"
#include "core/base/terminal.h"
#include "drive/check/hide.h"
#include "drive/check/value_pattern.h"

enum {
    MOST_OTHERS = 4
};

// A comment could begin in the name of an action.
static Span section_of(Arena *arena, Span operation) {
    GString *name = g_string_new_len(operation.ptr, (gssize)operation.len);
    g_string_replace(name, "#", "%23", 0);
    g_string_replace(name, ";", "%3B", 0);
    return arena_adopt(arena, name);
}

// The difference as an entry without holes.
static AcceptedEntry entry_of(Arena *arena, Redactor *redactor, Difference difference) {
    hide_in_values(arena, redactor, &difference);
    return (AcceptedEntry){section_of(arena, difference.operation), span_of_string(difference.kind),
                           accepted_escape(arena, hide_in_text(arena, redactor, difference.place)),
                           .values = {accepted_escape(arena, difference.expected),
                                      accepted_escape(arena, difference.actual)}};
}

static bool is_unwritten(const AcceptedEntry *entry) {
    return span_equal(entry->kind, SPAN(UNWRITTEN_KIND));
}

static bool is_at_same_place(const AcceptedEntry *entry, const AcceptedEntry *other) {
    return span_equal(entry->at, other->at) && (span_equal(entry->operation, other->operation) ||
                                                span_equal(entry->operation, SPAN(ANY_OPERATION)));
}

// An entry without an old value takes any, and one without a new value takes none.
static bool holds(const AcceptedEntry *entry, const AcceptedEntry *found) {
    const Span *patterns = entry->values;
    return is_at_same_place(entry, found) && span_equal(entry->kind, found->kind) &&
           (!patterns[0].ptr || value_pattern_matches(patterns[0], found->values[0])) &&
           !patterns[1].ptr == !found->values[1].ptr &&
           value_pattern_matches(patterns[1], found->values[1]);
}

typedef struct {
    AcceptedFile *file;
    Verdict *verdict;
    Redactor *redactor;
} Acceptance;

static bool is_accepted_unwritten(const Acceptance *acceptance, const Outcome *outcome) {
    g_auto(Arena) arena = {0};
    Span section = section_of(&arena, outcome->operation);
    for (guint i = 0; outcome->is_refused && i < acceptance->file->entries->len; i++) {
        AcceptedEntry *entry = accepted_entry(acceptance->file, i);
        if (is_unwritten(entry) && span_equal(entry->operation, section))
            return true;
    }
    return false;
}

// What an operation that is not written yet has blocked cannot be judged, and is no failure.
static bool is_accepted(const Difference *difference, void *context) {
    const Acceptance *acceptance = context;
    if (is_accepted_unwritten(acceptance, verdict_find(acceptance->verdict, difference->index)) ||
        (difference->follows &&
         is_accepted_unwritten(acceptance, verdict_find(acceptance->verdict, difference->follows))))
        return true;
    g_auto(Arena) arena = {0};
    AcceptedEntry found = entry_of(&arena, acceptance->redactor, *difference);
    for (guint i = 0; i < acceptance->file->entries->len; i++) {
        AcceptedEntry *entry = accepted_entry(acceptance->file, i);
        if (holds(entry, &found))
            return entry->has_fired = true;
    }
    return false;
}

static void take_accepted(Verdict *verdict, bool (*is_taken)(const Difference *, void *),
                          void *context) {
    verdict_take_differences(verdict, verdict->accepted, is_taken, context);
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        if (!outcome->difference_count && outcome->kind == OUTCOME_DIFFERENT)
            outcome->kind = OUTCOME_ACCEPTED;
        // With its cause accepted, it stands for itself.
        if (outcome->difference_count && outcome->follows &&
            !verdict_find(verdict, outcome->follows)->difference_count) {
            outcome->kind = OUTCOME_DIFFERENT;
            outcome->follows = 0;
            for (size_t k = 0; k < outcome->difference_count; k++)
                difference_at(verdict->differences, outcome->first_difference + k)->follows = 0;
        }
    }
}

void accept_known(AcceptedFile *file, Verdict *verdict, Redactor *redactor) {
    take_accepted(verdict, is_accepted, &(Acceptance){file, verdict, redactor});
}

// Several items that were added to one list have one identity, so they go by their order.
static const Difference *counterpart(const Verdict *verdict, const Verdict *other, guint position) {
    const Difference *own = difference_at(verdict->differences, position);
    size_t before = 0;
    for (size_t i = verdict_find(verdict, own->index)->first_difference; i < position; i++)
        before += difference_at(verdict->differences, i)->identity == own->identity;
    const Outcome *outcome = verdict_find(other, own->index);
    for (size_t k = 0; k < outcome->difference_count; k++) {
        const Difference *theirs = difference_at(other->differences, outcome->first_difference + k);
        if (theirs->identity == own->identity && !before--)
            return theirs;
    }
    return NULL;
}

void accept_prepare(Verdict *verdict, Verdict *const *others, size_t count, Redactor *redactor) {
    Arena *arena = &verdict->arena;
    for (guint i = 0; i < verdict->differences->len; i++) {
        Difference *difference = difference_at(verdict->differences, i);
        AcceptedEntry own = entry_of(arena, redactor, *difference);
        Span values[MOST_OTHERS];
        ValueVariation variation = {values, .now_us = g_get_real_time()};
        for (size_t v = 0; v < MIN(count, MOST_OTHERS); v++) {
            const Difference *theirs = counterpart(verdict, others[v], i);
            if (theirs && theirs->actual.ptr)
                values[variation.other_count++] = entry_of(arena, redactor, *theirs).values[1];
        }
        difference->patterns[1] = value_pattern_make(arena, own.values[1], variation);
        // A member that is gone is gone whatever it held, but a line or an item is known by its
        // text.
        bool is_named = !difference->actual.ptr && !span_ends_with(difference->place, SPAN("*")) &&
                        span_find(difference->at.ptr ? difference->at : SPAN(""), SPAN("line ")) ==
                            SPAN_NOT_FOUND;
        if (!is_named)
            difference->patterns[0] = value_pattern_make(
                arena, own.values[0],
                (ValueVariation){.may_vary = difference->expected_varies, .now_us = ANY_TIME});
    }
}

static bool have_same_values(const AcceptedEntry *a, const AcceptedEntry *b) {
    return span_equal(a->at, b->at) && span_equal(a->kind, b->kind) &&
           span_equal(a->values[0], b->values[0]) && span_equal(a->values[1], b->values[1]);
}

// It takes the place, and the reason, of one that the same place has outgrown.
static void add_entry(AcceptedFile *file, AcceptedEntry added, bool is_whole) {
    for (guint i = 0; i < file->entries->len; i++) {
        AcceptedEntry *entry = accepted_entry(file, i);
        if (!span_equal(entry->operation, added.operation))
            continue;
        if (have_same_values(entry, &added)) {
            entry->has_fired = true;
            entry->is_dropped = false;
            return;
        }
        if (is_whole && !entry->has_fired && !is_unwritten(entry) &&
            is_at_same_place(entry, &added)) {
            entry->is_dropped = true;
            added.reason = added.reason.len ? added.reason : entry->reason;
        }
    }
    added.has_fired = true;
    g_array_append_val(file->entries, added);
}

static guint count_judged_operations(const Verdict *verdict) {
    g_autoptr(GHashTable) operations = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        if (!outcome->is_refused && outcome->kind != OUTCOME_NOT_REACHED)
            g_hash_table_add(operations, (void *)outcome->operation.ptr);
    }
    return g_hash_table_size(operations);
}

// A header that every operation has changed in the same way is one entry.
static void merge_headers(AcceptedFile *file, guint first, guint operations) {
    for (guint i = first; operations > 1 && i < file->entries->len; i++) {
        AcceptedEntry *entry = accepted_entry(file, i);
        guint alike = 0;
        for (guint k = i; k < file->entries->len; k++)
            alike += have_same_values(entry, accepted_entry(file, k));
        if (alike < operations || !span_starts_with(entry->at, SPAN("response.headers")))
            continue;
        entry->operation = SPAN(ANY_OPERATION);
        for (guint k = i + 1; k < file->entries->len; k++)
            accepted_entry(file, k)->is_dropped |= have_same_values(entry, accepted_entry(file, k));
    }
}

static void note_unwritten_that_fired(const AcceptedFile *file, const GArray *unwritten) {
    g_auto(Arena) arena = {0};
    for (guint k = 0; k < unwritten->len; k++) {
        Span section =
            section_of(&arena, g_array_index(unwritten, UnwrittenOperation, k).operation);
        for (guint i = 0; i < file->entries->len; i++) {
            AcceptedEntry *entry = accepted_entry(file, i);
            entry->has_fired |= is_unwritten(entry) && span_equal(entry->operation, section);
        }
    }
}

static void add_entries(AcceptedFile *file, const Verdict *verdict, const GArray *unwritten,
                        bool is_whole) {
    Arena *arena = &file->arena;
    for (guint i = 0; i < verdict->differences->len; i++) {
        const Difference *difference = difference_at(verdict->differences, i);
        AcceptedEntry entry = {section_of(arena, difference->operation),
                               .kind = SPAN(UNWRITTEN_KIND)};
        if (!unwritten_find(unwritten, difference->operation)) {
            if (difference->follows &&
                unwritten_find(unwritten, verdict_find(verdict, difference->follows)->operation))
                continue;
            entry.kind = span_of_string(difference->kind);
            entry.at = accepted_escape(arena, difference->place);
            memcpy(entry.values, difference->patterns, sizeof entry.values);
        }
        add_entry(file, entry, is_whole);
    }
}

static bool is_any(const Difference *difference G_GNUC_UNUSED, void *context G_GNUC_UNUSED) {
    return true;
}

bool accept_all(AcceptedFile *file, Verdict *verdict, bool is_whole, GError **error) {
    g_autoptr(GArray) unwritten = unwritten_operations(verdict);
    guint first = file->entries->len;
    note_unwritten_that_fired(file, unwritten);
    add_entries(file, verdict, unwritten, is_whole);
    if (is_whole)
        merge_headers(file, first, count_judged_operations(verdict));
    guint added = 0;
    guint dropped = 0;
    for (guint i = 0; i < file->entries->len; i++) {
        AcceptedEntry *entry = accepted_entry(file, i);
        entry->is_dropped |= is_whole && is_unwritten(entry) && !entry->has_fired;
        added += i >= first && !entry->is_dropped;
        dropped += i < first && entry->is_dropped;
    }
    if ((added || dropped) && !accepted_save(file, error))
        return false;
    if (dropped)
        terminal_say("Added %u entr%s to %s, and took out %u that no longer held", added,
                     added == 1 ? "y" : "ies", file->path, dropped);
    else if (added)
        terminal_say("Added %u entr%s to %s; give each its reason, and commit it", added,
                     added == 1 ? "y" : "ies", file->path);
    else
        terminal_say("There is nothing to accept");
    take_accepted(verdict, is_any, NULL);
    return true;
}

// An operation that was never reached may well have the difference still.
static bool was_kept_from_firing(const Verdict *verdict, const AcceptedEntry *entry) {
    g_auto(Arena) arena = {0};
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        if ((outcome->kind == OUTCOME_NOT_REACHED || !outcome->status) &&
            span_equal(entry->operation, section_of(&arena, outcome->operation)))
            return !is_unwritten(entry) || !outcome->status;
    }
    return false;
}

void accept_list_unused(const AcceptedFile *file, Verdict *verdict) {
    g_autoptr(GArray) unwritten = unwritten_operations(verdict);
    note_unwritten_that_fired(file, unwritten);
    for (guint i = 0; i < file->entries->len; i++) {
        const AcceptedEntry *entry = accepted_entry(file, i);
        if (!entry->has_fired && !entry->is_dropped && !was_kept_from_firing(verdict, entry))
            g_ptr_array_add(verdict->unused_entries,
                            g_strdup_printf("%s, line %u: [%s] %s", file->path, entry->first_line,
                                            entry->operation.ptr,
                                            entry->at.len ? entry->at.ptr : entry->kind.ptr));
    }
}
