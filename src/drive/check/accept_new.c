#include "drive/check/accept_new.h"

#include "analyse/compare/unwritten.h"
#include "core/base/shorten.h"
#include "core/base/terminal.h"
#include "core/message/placeholder.h"
#include "drive/check/accept.h"
#include "drive/check/value_pattern.h"

enum {
    MOST_OTHERS = 4,
    MOST_TOLD = 12,
    LONGEST_TOLD = 40
};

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

// A member that is gone is gone whatever it held, but a line or an item is known by its text.
static bool is_lost_member(const Difference *difference) {
    return strcmp(difference->kind, "removed") == 0 &&
           !span_ends_with(difference->place, SPAN("*")) &&
           span_find(difference->at.ptr ? difference->at : SPAN(""), SPAN("line ")) ==
               SPAN_NOT_FOUND;
}

void accept_prepare(Verdict *verdict, Verdict *const *others, size_t count, Redactor *redactor) {
    Arena *arena = &verdict->arena;
    for (guint i = 0; i < verdict->differences->len; i++) {
        Difference *difference = difference_at(verdict->differences, i);
        Span values[2];
        Span repeats[MOST_OTHERS];
        ValueVariation variation = {repeats, .now_us = g_get_real_time()};
        for (size_t v = 0; v < MIN(count, MOST_OTHERS); v++) {
            const Difference *theirs = counterpart(verdict, others[v], i);
            if (!theirs || !theirs->actual.ptr)
                continue;
            accept_values(arena, others[v], redactor, *theirs, values);
            repeats[variation.other_count++] = values[1];
        }
        accept_values(arena, verdict, redactor, *difference, values);
        difference->patterns[1] = value_pattern_make(arena, values[1], variation);
        if (!is_lost_member(difference))
            difference->patterns[0] =
                value_pattern_make(arena, values[0],
                                   (ValueVariation){.words = difference->varying_words,
                                                    .may_vary = difference->expected_varies,
                                                    .now_us = ANY_TIME});
    }
}

// The differences that become one entry.
typedef struct {
    guint entry;
    Span place;
    uint64_t index; // of the latest
    uint64_t count; // in that answer
} EntryGroup;

static bool is_unwritten(const GArray *unwritten, Span operation) {
    const UnwrittenOperation *found = unwritten_find(unwritten, operation);
    return found && !found->may_be_blocked;
}

static AcceptedEntry entry_for(Arena *arena, const Difference *difference,
                               const GArray *unwritten) {
    Span operation = accept_operation(arena, difference->operation);
    if (is_unwritten(unwritten, difference->operation))
        return (AcceptedEntry){operation, SPAN(UNWRITTEN_KIND), .times = 1};
    return (AcceptedEntry){
        operation,
        span_of_string(difference->kind),
        accepted_escape(arena, difference->place),
        {arena_copy(arena, difference->patterns[0]), arena_copy(arena, difference->patterns[1])},
        .times = 1};
}

// An entry names a position if it has just one. Otherwise it has * and a count. Returns its own
// position in the file.
static guint add_difference(AcceptedFile *file, GHashTable *groups, const Difference *difference,
                            AcceptedEntry entry) {
    Arena *arena = &file->arena;
    Span key =
        arena_printf(arena, "%s\n%s\n%s\n%s\n%s", entry.operation.ptr, entry.kind.ptr,
                     entry.at.ptr ?: "", entry.values[0].ptr ?: "", entry.values[1].ptr ?: "");
    Span exact = entry.at.ptr ? accepted_escape(arena, difference->exact_place) : SPAN_ABSENT;
    EntryGroup *group = g_hash_table_lookup(groups, &key);
    if (!group) {
        *(group = arena_new(arena, EntryGroup, 1)) =
            (EntryGroup){file->entries->len, .place = entry.at};
        g_hash_table_insert(groups, span_dup(key), group);
        entry.at = exact;
        entry.has_fired = true;
        g_array_append_val(file->entries, entry);
    }
    AcceptedEntry *kept = accepted_entry(file, group->entry);
    group->count = group->index == difference->index ? group->count + 1 : 1;
    group->index = difference->index;
    if (!exact.ptr)
        return group->entry;
    kept->times = MAX(kept->times, group->count);
    kept->at = span_equal(kept->at, exact) ? exact : group->place;
    return group->entry;
}

// Sets `positions`, unless that is NULL, to the entry of each difference that has one, from 1.
static void add_entries(AcceptedFile *file, const Verdict *verdict, guint *positions) {
    g_autoptr(GArray) unwritten = unwritten_operations(verdict);
    g_autoptr(GHashTable) groups = span_table_new(g_free, NULL);
    for (guint i = 0; i < verdict->differences->len; i++) {
        const Difference *difference = difference_at(verdict->differences, i);
        AcceptedEntry entry = entry_for(&file->arena, difference, unwritten);
        bool is_blocked =
            difference->follows &&
            is_unwritten(unwritten, verdict_find(verdict, difference->follows)->operation);
        if (is_blocked && !entry_is_unwritten(&entry))
            continue;
        guint position = add_difference(file, groups, difference, entry);
        if (positions)
            positions[i] = position + 1;
    }
}

void accept_offer(Verdict *verdict) {
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(AcceptedEntry));
    g_autofree guint *positions = g_new0(guint, verdict->differences->len + 1);
    AcceptedFile file = {.entries = entries};
    add_entries(&file, verdict, positions);
    for (guint i = 0; i < verdict->differences->len; i++) {
        if (!positions[i])
            continue;
        GString *text = g_string_new(NULL);
        accepted_append_entry(text, accepted_entry(&file, positions[i] - 1));
        difference_at(verdict->differences, i)->entry = arena_adopt(&verdict->arena, text);
    }
    arena_clear(&file.arena);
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

// A header that every operation has changed in the same way will change in those to come.
static void merge_headers(AcceptedFile *file, guint first, guint operations) {
    for (guint i = first; operations > 1 && i < file->entries->len; i++) {
        AcceptedEntry *entry = accepted_entry(file, i);
        guint alike = 0;
        for (guint k = i;
             span_starts_with(entry->at, SPAN("response.headers")) && k < file->entries->len; k++)
            alike += accepted_are_alike(entry, accepted_entry(file, k));
        if (alike < operations)
            continue;
        entry->operation = SPAN(ANY_OPERATION);
        for (guint k = i + 1; k < file->entries->len; k++)
            accepted_entry(file, k)->is_dropped |=
                accepted_are_alike(entry, accepted_entry(file, k));
    }
}

// An entry whose place has another value now hands its reason on. Returns how many it dropped.
static guint drop_outdated(AcceptedFile *file, guint first) {
    guint dropped = 0;
    for (guint i = 0; i < first; i++) {
        AcceptedEntry *entry = accepted_entry(file, i);
        entry->is_dropped = !entry->has_fired && entry_is_unwritten(entry);
        for (guint k = first; !entry->has_fired && entry->at.ptr && k < file->entries->len; k++) {
            AcceptedEntry *added = accepted_entry(file, k);
            if (!span_equal(entry->operation, added->operation) ||
                !span_equal(entry->at, added->at))
                continue;
            entry->is_dropped = true;
            added->reason = added->reason.len ? added->reason : entry->reason;
        }
        dropped += entry->is_dropped;
    }
    return dropped;
}

static void tell_of_entry(const AcceptedEntry *entry) {
    g_auto(Arena) arena = {0};
    Span value = span_shorten(&arena, entry->values[1], &(size_t){0}, 0, LONGEST_TOLD);
    terminal_say("  [%s] %s%s%s%s%.*s", entry->operation.ptr, entry->at.ptr ?: "",
                 entry->at.ptr ? ": " : "", entry->kind.ptr, value.ptr ? ", " : "", (int)value.len,
                 value.ptr ?: "");
}

// Returns how many there are.
static guint tell_of_entries(const AcceptedFile *file, guint first) {
    guint added = 0;
    guint secrets = 0;
    for (guint i = first; i < file->entries->len; i++) {
        const AcceptedEntry *entry = accepted_entry(file, i);
        if (entry->is_dropped)
            continue;
        if (added++ < MOST_TOLD)
            tell_of_entry(entry);
        secrets +=
            entry->values[1].len && span_find(entry->values[1], SPAN(HIDDEN)) != SPAN_NOT_FOUND;
    }
    if (added > MOST_TOLD)
        terminal_say("  and %u more; where many values change, a rule may serve better",
                     added - MOST_TOLD);
    if (secrets)
        terminal_warn("%u of these cannot hold a secret or a cookie's value, so any other passes "
                      "in its place",
                      secrets);
    return added;
}

bool accept_all(AcceptedFile *file, Verdict *verdict, bool is_whole, GError **error) {
    guint first = file->entries->len;
    accept_note_unwritten(file, verdict);
    add_entries(file, verdict, NULL);
    if (is_whole)
        merge_headers(file, first, count_judged_operations(verdict));
    guint dropped = is_whole ? drop_outdated(file, first) : 0;
    if ((first < file->entries->len || dropped) && !accepted_save(file, error))
        return false;
    guint added = tell_of_entries(file, first);
    if (added)
        terminal_say("Added %s to %s; give the reason%s, and commit it",
                     added == 1 ? "that" : "those", file->path, plural(added));
    if (dropped)
        terminal_say("Took %u that no longer held out of %s", dropped, file->path);
    if (!added && !dropped)
        terminal_say("There is nothing to accept");
    accept_the_rest(verdict);
    return true;
}
