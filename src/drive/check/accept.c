#include "drive/check/accept.h"

#include "analyse/baseline/form.h"
#include "analyse/compare/unwritten.h"
#include "core/base/shorten.h"
#include "drive/check/hide.h"
#include "drive/check/value_pattern.h"

enum {
    LONGEST_QUOTED = 60
};

// A comment could begin in the name of an action.
Span accept_operation(Arena *arena, Span operation) {
    GString *name = g_string_new_len(operation.ptr, (gssize)operation.len);
    g_string_replace(name, "#", "%23", 0);
    g_string_replace(name, ";", "%3B", 0);
    return arena_adopt(arena, name);
}

void accept_values(Arena *arena, const Verdict *verdict, Redactor *redactor, Difference difference,
                   Span values[2]) {
    if (difference.whole_actual.ptr) {
        difference.actual = difference.whole_actual;
        difference.focus[1] = 0;
    }
    // The redactor takes even "undefined" for a secret, where a secret should have stood.
    Span actual = difference.actual;
    bool is_quoted = actual.len > 1 && actual.ptr[0] == '"';
    hide_in_values(arena, redactor, &difference);
    if (text_is_blank(is_quoted ? span_slice(actual, 1, actual.len - 1) : actual))
        difference.actual = actual;
    values[0] =
        value_without_host(arena, accepted_escape(arena, difference.expected), &verdict->hosts[0]);
    values[1] =
        value_without_host(arena, accepted_escape(arena, difference.actual), &verdict->hosts[1]);
}

// How many differences an entry has taken of the latest answer that it took any of.
typedef struct {
    uint64_t index;
    uint64_t count;
} EntryUse;

typedef struct {
    AcceptedFile *file;
    Verdict *verdict;
    Redactor *redactor;
    EntryUse *uses;
} Acceptance;

static bool is_accepted_unwritten(const Acceptance *acceptance, uint64_t index) {
    const Outcome *outcome = verdict_find(acceptance->verdict, index);
    g_auto(Arena) arena = {0};
    Span operation = accept_operation(&arena, outcome->operation);
    for (guint i = 0; outcome->is_refused && i < acceptance->file->entries->len; i++) {
        const AcceptedEntry *entry = accepted_entry(acceptance->file, i);
        if (entry_is_unwritten(entry) && span_equal(entry->operation, operation))
            return true;
    }
    return false;
}

static void note_outgrown(Verdict *verdict, Difference *difference, AcceptedEntry *entry) {
    Span value = span_shorten(&verdict->arena, entry->values[1], &(size_t){0}, 0, LONGEST_QUOTED);
    entry->is_outgrown = true;
    difference->note =
        arena_printf(&verdict->arena, "%.*s%saccepted.ini, line %u, takes %.*s",
                     (int)difference->note.len, difference->note.ptr ?: "",
                     difference->note.len ? "; " : "", entry->line, (int)value.len, value.ptr);
}

// What an operation that is not written yet has blocked cannot be judged, and is no failure.
static bool is_accepted(Difference *difference, void *context) {
    const Acceptance *acceptance = context;
    if (is_accepted_unwritten(acceptance, difference->index) ||
        (difference->follows && is_accepted_unwritten(acceptance, difference->follows)))
        return true;
    g_auto(Arena) arena = {0};
    Span operation = accept_operation(&arena, difference->operation);
    Span places[] = {difference->place, difference->exact_place};
    Span values[2];
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        places[i] = accepted_escape(&arena, hide_in_text(&arena, acceptance->redactor, places[i]));
    accept_values(&arena, acceptance->verdict, acceptance->redactor, *difference, values);
    AcceptedEntry *nearest = NULL;
    for (guint i = 0; i < acceptance->file->entries->len; i++) {
        AcceptedEntry *entry = accepted_entry(acceptance->file, i);
        EntryUse *use = &acceptance->uses[i];
        if (!(span_equal(entry->at, places[0]) || span_equal(entry->at, places[1])) ||
            !(span_equal(entry->operation, operation) ||
              span_equal(entry->operation, SPAN(ANY_OPERATION))) ||
            !span_equal(entry->kind, span_of_string(difference->kind)) ||
            (entry->values[0].ptr && !value_pattern_matches(entry->values[0], values[0])))
            continue;
        *use = (EntryUse){difference->index, use->index == difference->index ? use->count : 0};
        if (!entry->values[1].ptr != !values[1].ptr ||
            !value_pattern_matches(entry->values[1], values[1]))
            nearest = entry->values[1].ptr ? entry : nearest;
        else if (use->count++ < entry->times)
            return entry->has_fired = true;
    }
    if (nearest)
        note_outgrown(acceptance->verdict, difference, nearest);
    return false;
}

static void take_accepted(Verdict *verdict, bool (*is_taken)(Difference *, void *), void *context) {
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
    g_autofree EntryUse *uses = g_new0(EntryUse, file->entries->len);
    take_accepted(verdict, is_accepted, &(Acceptance){file, verdict, redactor, uses});
}

static bool is_any(Difference *difference G_GNUC_UNUSED, void *context G_GNUC_UNUSED) {
    return true;
}

void accept_the_rest(Verdict *verdict) {
    take_accepted(verdict, is_any, NULL);
}

void accept_note_unwritten(const AcceptedFile *file, const Verdict *verdict) {
    g_autoptr(GArray) unwritten = unwritten_operations(verdict);
    g_auto(Arena) arena = {0};
    for (guint k = 0; k < unwritten->len; k++) {
        Span operation =
            accept_operation(&arena, g_array_index(unwritten, UnwrittenOperation, k).operation);
        for (guint i = 0; i < file->entries->len; i++) {
            AcceptedEntry *entry = accepted_entry(file, i);
            entry->has_fired |=
                entry_is_unwritten(entry) && span_equal(entry->operation, operation);
        }
    }
}

// An operation that was never reached may well have the difference still.
static bool was_kept_from_firing(const Verdict *verdict, const AcceptedEntry *entry) {
    g_auto(Arena) arena = {0};
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        if ((outcome->kind == OUTCOME_NOT_REACHED || !outcome->status) &&
            span_equal(entry->operation, accept_operation(&arena, outcome->operation)))
            return !entry_is_unwritten(entry) || !outcome->status;
    }
    return false;
}

void accept_list_unused(const AcceptedFile *file, Verdict *verdict) {
    accept_note_unwritten(file, verdict);
    for (guint i = 0; i < file->entries->len; i++) {
        const AcceptedEntry *entry = accepted_entry(file, i);
        if (!entry->has_fired && !entry->is_outgrown && !entry->is_dropped &&
            !was_kept_from_firing(verdict, entry))
            g_ptr_array_add(verdict->unused_entries,
                            g_strdup_printf("accepted.ini, line %u: [%s] %s", entry->line,
                                            entry->operation.ptr,
                                            entry->at.len ? entry->at.ptr : entry->kind.ptr));
    }
}
