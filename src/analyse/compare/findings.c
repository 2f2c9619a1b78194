#include "analyse/compare/findings.h"

#include "analyse/compare/secrecy.h"
#include "core/message/placeholder.h"

enum {
    MOST_DIFFERENCES = 1000, // that are listed for one transaction
    LONGEST_SHOWN = 400,
    SHOWN_BEFORE_CHANGE = 80
};

struct Findings {
    Verdict *verdict;
    bool keep_details;
    Outcome *outcome;
    GHashTable *minor; // these give a position in the verdict's list, plus one
    GHashTable *masks;
    GArray *minor_indexes; // beside the verdict's list: where each was last seen
    GString *key;
};

Findings *findings_new(Verdict *verdict, bool keep_details) {
    Findings *findings = g_new(Findings, 1);
    *findings = (Findings){.verdict = verdict,
                           .keep_details = keep_details,
                           .minor = span_table_new(g_free, NULL),
                           .masks = span_table_new(g_free, NULL),
                           .minor_indexes = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                           .key = g_string_new(NULL)};
    return findings;
}

void findings_free(Findings *findings) {
    g_hash_table_unref(findings->minor);
    g_hash_table_unref(findings->masks);
    g_array_unref(findings->minor_indexes);
    g_string_free(findings->key, TRUE);
    g_free(findings);
}

Outcome *findings_begin(Findings *findings, uint64_t index, Span endpoint) {
    Verdict *verdict = findings->verdict;
    Outcome outcome = {
        .index = index, .endpoint = endpoint, .first_difference = verdict->differences->len};
    if (findings->keep_details) {
        outcome.minor = g_array_new(FALSE, FALSE, sizeof(Difference));
        outcome.masks = g_array_new(FALSE, FALSE, sizeof(Mask));
    }
    g_array_append_val(verdict->outcomes, outcome);
    return findings->outcome = verdict_outcome(verdict, verdict->outcomes->len - 1);
}

static Span at_of(Findings *findings, const Place *place, bool general) {
    g_autoptr(GString) at = g_string_new(NULL);
    return place_append_at(at, place, general)
               ? arena_copy(&findings->verdict->arena, span_of_buffer(at))
               : SPAN_ABSENT;
}

static Difference placed(Findings *findings, const Place *place, Difference difference) {
    difference.index = findings->outcome->index;
    difference.endpoint = findings->outcome->endpoint;
    difference.where = arena_copy(&findings->verdict->arena, place_where(place));
    difference.at = at_of(findings, place, false);
    difference.count = 1;
    return difference;
}

static GString *begin_key(Findings *findings, const Place *place, const char *kind) {
    GString *key = g_string_assign(findings->key, kind);
    span_append(g_string_append_c(key, ' '), place_where(place));
    place_append_at(g_string_append_c(key, ' '), place, true);
    return g_string_append_c(key, '\0');
}

// A hash, since the key is not sanitised.
static Span cause_of_key(Findings *findings, const GString *key) {
    return arena_printf(&findings->verdict->arena, "%" G_GINT64_MODIFIER "x",
                        span_hash(span_of_buffer(key)));
}

// A header, or a status in place of another, is wrong in the same way on any endpoint.
static Span cause_of(Findings *findings, const Place *place, const Difference *difference) {
    GString *key = begin_key(findings, place, difference->kind);
    if (place->in_head) {
        place_append_detail(key, place, 0);
    } else if (difference->at.ptr) {
        span_append(key, difference->endpoint);
    } else {
        span_append(key, difference->expected);
        span_append(key, difference->actual);
        span_append(key, difference->note);
    }
    return cause_of_key(findings, key);
}

void findings_differ(Findings *findings, const Place *place, Difference difference) {
    Verdict *verdict = findings->verdict;
    findings->outcome->kind = OUTCOME_DIFFERENT;
    if (findings->outcome->difference_count == MOST_DIFFERENCES) {
        difference_at(verdict->differences, verdict->differences->len - 1)->note =
            SPAN("this transaction has more differences, which are not listed");
        return;
    }
    difference = placed(findings, place, difference);
    difference.cause = cause_of(findings, place, &difference);
    g_array_append_val(verdict->differences, difference);
    findings->outcome->difference_count++;
}

// The position under the key; a new key takes `count`.
static guint position_of(GHashTable *positions, const GString *key, guint count) {
    Span text = span_of_buffer(key);
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(positions, &text));
    if (!found)
        g_hash_table_insert(positions, span_dup(text), GUINT_TO_POINTER(count + 1));
    return found ? found - 1 : count;
}

void findings_minor(Findings *findings, const Place *place, const char *kind, Span expected,
                    Span actual) {
    Verdict *verdict = findings->verdict;
    uint64_t index = findings->outcome->index;
    GString *key = begin_key(findings, place, kind);
    span_append(key, findings->outcome->endpoint);
    guint position = position_of(findings->minor, key, verdict->minor->len);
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
    Difference minor = placed(findings, place,
                              (Difference){.kind = kind,
                                           .expected = arena_copy(&verdict->arena, expected),
                                           .actual = arena_copy(&verdict->arena, actual)});
    minor.cause = cause_of_key(findings, begin_key(findings, place, kind));
    if (findings->keep_details)
        g_array_append_val(findings->outcome->minor, minor);
    if (is_new) {
        g_array_append_val(verdict->minor, minor);
        g_array_append_val(findings->minor_indexes, index);
    }
}

void findings_mask(Findings *findings, const Place *place, const char *why) {
    Verdict *verdict = findings->verdict;
    guint position =
        position_of(findings->masks, begin_key(findings, place, why), verdict->masks->len);
    if (position == verdict->masks->len) {
        Mask mask = {arena_copy(&verdict->arena, place_where(place)), at_of(findings, place, true),
                     why, 0};
        g_array_append_val(verdict->masks, mask);
    }
    Mask *mask = &g_array_index(verdict->masks, Mask, position);
    mask->count++;
    if (findings->keep_details) {
        Mask own = {mask->where, at_of(findings, place, false), why, 1};
        g_array_append_val(findings->outcome->masks, own);
    }
}

// A placeholder's number means nothing here: the hosts' secrets are not the corpus's.
static void scrub(Verdict *verdict, Redactor *redactor, Span *text) {
    if (!text->len)
        return;
    g_autoptr(GString) scrubbed = g_string_new(NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    secrecy_scrub(redactor, scrubbed, *text);
    Span rest = span_of_buffer(scrubbed);
    for (Span found; (found = placeholder_find(rest)).ptr;) {
        size_t start = (size_t)(found.ptr - rest.ptr);
        span_append(out, span_slice(rest, 0, start));
        g_string_append(out, HIDDEN);
        rest = span_from(rest, start + found.len);
    }
    span_append(out, rest);
    if (!span_equal(*text, span_of_buffer(out)))
        *text = arena_copy(&verdict->arena, span_of_buffer(out));
}

static size_t character_start(Span text, size_t at) {
    for (int i = 0; i < 3 && at > 0 && at < text.len && (text.ptr[at] & 0xc0) == 0x80; i++)
        at--;
    return at;
}

static void shorten(Arena *arena, Span *text, size_t change) {
    if (text->len <= LONGEST_SHOWN)
        return;
    size_t start = character_start(*text, change - MIN(change, SHOWN_BEFORE_CHANGE));
    size_t end = character_start(*text, MIN(text->len, start + LONGEST_SHOWN));
    GString *out = g_string_new(start ? "..." : "");
    span_append(out, span_slice(*text, start, end));
    *text = arena_adopt(arena, g_string_append(out, end < text->len ? "..." : ""));
}

static void sanitise_differences(Verdict *verdict, Redactor *redactor, GArray *differences) {
    for (guint i = 0; differences && i < differences->len; i++) {
        Difference *difference = difference_at(differences, i);
        Span *expected = &difference->expected;
        Span *actual = &difference->actual;
        scrub(verdict, redactor, &difference->at);
        scrub(verdict, redactor, expected);
        scrub(verdict, redactor, actual);
        scrub(verdict, redactor, &difference->note);
        size_t change = 0;
        while (change < MIN(expected->len, actual->len) &&
               expected->ptr[change] == actual->ptr[change])
            change++;
        shorten(&verdict->arena, expected, change);
        shorten(&verdict->arena, actual, change);
    }
}

static void sanitise_masks(Verdict *verdict, Redactor *redactor, GArray *masks) {
    for (guint i = 0; masks && i < masks->len; i++)
        scrub(verdict, redactor, &g_array_index(masks, Mask, i).at);
}

void verdict_sanitise(Verdict *verdict, Redactor *redactor) {
    sanitise_differences(verdict, redactor, verdict->differences);
    sanitise_differences(verdict, redactor, verdict->minor);
    sanitise_differences(verdict, redactor, verdict->drift);
    sanitise_masks(verdict, redactor, verdict->masks);
    for (guint i = 0; i < verdict->substitutions->len; i++) {
        Substitution *substitution = &g_array_index(verdict->substitutions, Substitution, i);
        if (span_at(substitution->at, 0) == '/')
            scrub(verdict, redactor, &substitution->at);
    }
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        sanitise_differences(verdict, redactor, verdict_outcome(verdict, i)->minor);
        sanitise_masks(verdict, redactor, verdict_outcome(verdict, i)->masks);
    }
}
