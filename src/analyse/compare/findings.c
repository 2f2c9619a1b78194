#include "analyse/compare/findings.h"

enum {
    MOST_DIFFERENCES = 1000, // of one transaction
    REACH = 16 * 1024        // to each side of a difference: more than any secret that it cuts
};

struct Findings {
    Verdict *verdict;
    Span capture;
    bool keep_details;
    Outcome *outcome;
    GHashTable *positions; // by key: of the minor differences, masks and unchecked places
    GArray *minor_indexes; // the last transaction that each minor difference was counted in
    GString *key;
    uint64_t count;
};

Findings *findings_new(Verdict *verdict, const Recording *recording, bool keep_details) {
    Findings *findings = g_new(Findings, 1);
    *findings = (Findings){verdict,
                           arena_copy(&verdict->arena, span_of_string(recording->name)),
                           keep_details,
                           .positions = span_table_new(g_free, NULL),
                           .minor_indexes = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                           .key = g_string_new(NULL)};
    return findings;
}

void findings_free(Findings *findings) {
    g_hash_table_unref(findings->positions);
    g_array_unref(findings->minor_indexes);
    g_string_free(findings->key, TRUE);
    g_free(findings);
}

Outcome *findings_begin(Findings *findings, const Step *step, StepRole role,
                        const Message *request) {
    Verdict *verdict = findings->verdict;
    GString *line = g_string_truncate(findings->key, 0);
    span_append(line, request->method);
    message_append_target(g_string_append_c(line, ' '), request);
    Outcome outcome = {step->index,
                       span_of_string(step->endpoint),
                       arena_copy(&verdict->arena, span_of_buffer(line)),
                       .first_difference = verdict->differences->len,
                       .operation = span_of_string(step->operation),
                       .role = role};
    if (findings->keep_details) {
        outcome.minor = g_array_new(FALSE, FALSE, sizeof(Difference));
        outcome.trace = trace_new(&verdict->arena);
    }
    g_array_append_val(verdict->outcomes, outcome);

    return findings->outcome = verdict_outcome(verdict, verdict->outcomes->len - 1);
}

static Span at_of(Findings *findings, const Location *location, bool general) {
    if (!location->parent && !span_ends_with(location->name, SPAN(".body")))
        return SPAN_ABSENT;
    g_autoptr(GString) at = g_string_new(NULL);
    location_append(at, location, STYLE_OF_REPORT, general);
    return arena_copy(&findings->verdict->arena, span_of_buffer(at));
}

static Span copy_around(Arena *arena, Span text, size_t *focus) {
    size_t start = *focus - MIN(*focus, REACH);
    *focus -= start;
    return arena_copy(arena, span_slice(text, start, MIN(text.len, start + *focus + REACH)));
}

static Difference placed(Findings *findings, const Location *location, Difference difference) {
    Arena *arena = &findings->verdict->arena;
    difference.index = findings->outcome->index;
    difference.capture = findings->capture;
    difference.endpoint = findings->outcome->endpoint;
    difference.operation = findings->outcome->operation;
    difference.where = arena_copy(arena, location_where(location));
    difference.at =
        difference.at.ptr ? arena_copy(arena, difference.at) : at_of(findings, location, false);
    difference.expected = copy_around(arena, difference.expected, &difference.focus[0]);
    difference.actual = copy_around(arena, difference.actual, &difference.focus[1]);
    difference.note = arena_copy(arena, difference.note);
    difference.rule = arena_copy(arena, difference.rule);
    difference.cookie = arena_copy(arena, difference.cookie);
    difference.attribute = arena_copy(arena, difference.attribute);
    difference.count = 1;
    return difference;
}

// One mistake shows in many messages.
static Span general_where(const Location *location) {
    Span where = location_where(location);
    return !span_starts_with(where, SPAN("messages.")) ? where
           : span_ends_with(where, SPAN(".body"))      ? SPAN("messages.*.body")
                                                       : SPAN("messages.*");
}

static GString *begin_key(Findings *findings, const Location *location, const char *kind) {
    GString *key = g_string_assign(findings->key, kind);
    span_append(g_string_append_c(key, ' '), general_where(location));
    location_append(g_string_append_c(key, ' '), location, STYLE_OF_REPORT, true);
    return g_string_append_c(key, '\0');
}

// A hash, since the key is not sanitised.
static Span cause_of_key(Findings *findings, const GString *key) {
    return arena_printf(&findings->verdict->arena, "%" G_GINT64_MODIFIER "x",
                        span_hash(span_of_buffer(key)));
}

// A header, or a status in place of another, is wrong in the same way on any endpoint.
static Span cause_of(Findings *findings, const Location *location, const Difference *difference) {
    GString *key = begin_key(findings, location, difference->kind);
    if (location->in_head) {
        location_append_detail(key, location, 0);
    } else if (difference->at.ptr) {
        span_append(key, difference->operation);
    } else {
        span_append(key, difference->expected);
        span_append(key, difference->actual);
        // How long an answer was waited for is no part of why it did not come.
        Span note = difference->note;
        bool is_timeout = note.len && span_starts_with(note, SPAN(TIMED_OUT_NOTE));
        span_append(key, is_timeout ? SPAN(TIMED_OUT_NOTE) : note);
    }
    return cause_of_key(findings, key);
}

// Where something was added depends on the run, and so may its key.
static uint64_t identity_of(Findings *findings, const Location *location, bool was_added) {
    bool is_placed = !was_added || location->kind == LOCATION_MEMBER || !location->parent;
    g_string_printf(findings->key, "%" G_GUINT64_FORMAT "%c", findings->outcome->index,
                    is_placed ? ' ' : '+');
    location_append_key(findings->key, is_placed ? location : location->parent);
    return span_hash(span_of_buffer(findings->key));
}

static Span place_of(Findings *findings, const Location *location, bool general) {
    GString *place = g_string_truncate(findings->key, 0);
    span_append(place, general ? general_where(location) : location_where(location));
    location_append(g_string_append_c(place, ' '), location, STYLE_OF_RULE, general);
    if (location_is_in_cookie(location))
        location_append_detail(g_string_append(place, ": "), location, 0);
    return arena_copy(&findings->verdict->arena, span_trim(span_of_buffer(place)));
}

void findings_differ(Findings *findings, const Location *location, Difference difference,
                     bool has_steady_position) {
    Verdict *verdict = findings->verdict;
    findings->outcome->kind = OUTCOME_DIFFERENT;
    findings->count++;
    difference.mark =
        trace_mark(findings->outcome->trace, location, MARK_DIFFERENT, difference.kind);
    if (findings->outcome->difference_count == MOST_DIFFERENCES) {
        difference_at(verdict->differences, verdict->differences->len - 1)->note =
            SPAN("this transaction has more differences, which are not listed");
        return;
    }
    difference = placed(findings, location, difference);
    difference.place = place_of(findings, location, true);
    difference.exact_place =
        has_steady_position ? place_of(findings, location, false) : difference.place;
    difference.general_rule = arena_copy(&verdict->arena, difference.general_rule);
    difference.whole_actual = copy_around(&verdict->arena, difference.whole_actual, &(size_t){0});
    difference.varying_words = copy_around(&verdict->arena, difference.varying_words, &(size_t){0});
    difference.cause = cause_of(findings, location, &difference);
    difference.identity = identity_of(findings, location, !difference.expected.ptr);
    g_array_append_val(verdict->differences, difference);
    findings->outcome->difference_count++;
}

// The position under the key at hand; a new key takes `count`.
static guint position_of(Findings *findings, char list, guint count) {
    Span key = span_of_buffer(g_string_append_c(findings->key, list));
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(findings->positions, &key));
    if (!found)
        g_hash_table_insert(findings->positions, span_dup(key), GUINT_TO_POINTER(count + 1));
    return found ? found - 1 : count;
}

void findings_minor(Findings *findings, const Location *location, Difference difference) {
    Verdict *verdict = findings->verdict;
    uint64_t index = findings->outcome->index;
    findings->count++;
    difference.mark = trace_mark(findings->outcome->trace, location, MARK_MINOR, difference.kind);
    if (findings->outcome->role != STEP_CHOSEN)
        return;
    span_append(begin_key(findings, location, difference.kind), findings->outcome->endpoint);
    guint position = position_of(findings, 'd', verdict->minor->len);
    bool is_new = position == verdict->minor->len;
    if (!is_new) {
        uint64_t *last = &g_array_index(findings->minor_indexes, uint64_t, position);
        if (*last == index)
            return;
        *last = index;
        difference_at(verdict->minor, position)->count++;
    }
    if (!is_new && !findings->keep_details)
        return;
    Difference minor = placed(findings, location, difference);
    minor.cause = cause_of_key(findings, begin_key(findings, location, minor.kind));
    if (findings->keep_details)
        g_array_append_val(findings->outcome->minor, minor);
    if (is_new) {
        g_array_append_val(verdict->minor, minor);
        g_array_append_val(findings->minor_indexes, index);
    }
}

static void count_mask(Findings *findings, GArray *masks, const Location *location, const char *why,
                       Span operation, const Mark *mark) {
    span_append(begin_key(findings, location, why), operation);
    guint position = position_of(findings, operation.ptr ? 'u' : 'm', masks->len);
    if (position == masks->len) {
        Mask mask = {arena_copy(&findings->verdict->arena, general_where(location)),
                     at_of(findings, location, true),
                     why,
                     0,
                     operation,
                     findings->outcome->index,
                     mark};
        g_array_append_val(masks, mask);
    }
    g_array_index(masks, Mask, position).count++;
}

void findings_mask(Findings *findings, const Location *location, const char *why) {
    const Mark *mark = trace_mark(findings->outcome->trace, location, MARK_MASKED, why);
    findings->count++;
    if (findings->outcome->role == STEP_CHOSEN)
        count_mask(findings, findings->verdict->masks, location, why, SPAN_ABSENT, mark);
}

void findings_unchecked(Findings *findings, const Location *location, const char *why) {
    const Mark *mark = trace_mark(findings->outcome->trace, location, MARK_UNCHECKED, why);
    if (findings->outcome->role != STEP_CHOSEN)
        return;
    count_mask(findings, findings->verdict->unchecked, location, why, findings->outcome->operation,
               mark);
    findings->verdict->unchecked_values++;
}

uint64_t findings_count(const Findings *findings) {
    return findings->count;
}

// A blocked request that is answered well enough has differences of its own.
void findings_trace_cause(Findings *findings, uint64_t blocked_by, bool was_replaced) {
    Outcome *outcome = findings->outcome;
    if (!blocked_by || blocked_by >= outcome->index || !outcome->difference_count)
        return;
    Difference *own = difference_at(findings->verdict->differences, outcome->first_difference);
    const Outcome *cause = verdict_find(findings->verdict, blocked_by);
    if (!cause->difference_count || !(was_replaced || difference_is_about_status(own)))
        return;
    outcome->kind = OUTCOME_NOT_REACHED;
    outcome->follows = cause->follows ?: cause->index;
    for (size_t i = 0; i < outcome->difference_count; i++)
        own[i].follows = outcome->follows;
}
