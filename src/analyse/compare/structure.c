#include "analyse/compare/structure.h"

#include "analyse/compare/explain.h"
#include "analyse/compare/scalars.h"
#include "analyse/diff/diff.h"
#include "core/base/terminal.h"
#include "core/message/placeholder.h"
#include "decode/document/protobuf.h"
#include "decode/document/words.h"
#include "model/endpoint/endpoint.h"

static Span describe_bytes(Arena *arena, Span bytes, size_t offset) {
    if (offset >= bytes.len)
        return arena_printf(arena, "%zu byte%s", bytes.len, plural(bytes.len));
    return arena_printf(arena, "0x%02x, in %zu byte%s", (unsigned char)bytes.ptr[offset], bytes.len,
                        plural(bytes.len));
}

void compare_bytes(Comparison *comparison, const Location *location, Span expected, Span actual) {
    Arena *arena = &comparison->step.arena;
    size_t offset = 0;
    while (offset < MIN(expected.len, actual.len) && expected.ptr[offset] == actual.ptr[offset])
        offset++;
    bool is_same = span_equal(expected, actual);
    if (comparison_treatment(comparison, location, is_same ? 0 : TREAT_ANY_BYTES) &
        TREAT_ANY_BYTES) {
        comparison_leave_unchecked(comparison, location, "volatile");
        return;
    }
    comparison->verdict->checked_values++;
    if (is_same)
        return;
    g_autofree char *digest = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)(actual.ptr ?: ""), actual.len);
    GString *at = g_string_new(NULL);
    location_append(at, location, STYLE_OF_REPORT, false);
    g_string_append_printf(at, "%soffset %zu", at->len ? " " : "", offset);
    comparison_report_texts(
        comparison, location,
        (Difference){.kind = "value",
                     .at = arena_adopt(arena, at),
                     .expected = describe_bytes(arena, expected, offset),
                     .actual = describe_bytes(arena, actual, offset),
                     .whole_actual = arena_printf(arena, "%zu bytes, whose SHA-256 begins x%.16s",
                                                  actual.len, digest)});
}

// Each fault of a shape is reported once, however many items have it.
static void report_shape(Comparison *comparison, const Location *location, GHashTable *reported,
                         const char *kind, Span expected, const Node *actual) {
    g_autoptr(GString) key = g_string_new(kind);
    location_append(key, location, STYLE_OF_KEY, true);
    if (g_hash_table_add(reported, span_dup(span_of_buffer(key))))
        comparison_report_texts(comparison, location,
                                (Difference){.kind = kind,
                                             .expected = expected,
                                             .actual = actual ? actual->raw : SPAN_ABSENT});
}

static bool allows(Comparison *comparison, const Location *location, unsigned flag) {
    return comparison_treatment(comparison, location, flag) & flag;
}

static void check_shape(Comparison *comparison, const Location *location, const Shape *shape,
                        const Node *node, GHashTable *reported) {
    Arena *arena = &comparison->step.arena;
    if (!(shape->kinds & 1U << node->kind)) {
        bool has_null = node->kind == NODE_NULL || shape->kinds == 1U << NODE_NULL;
        if (shape->kinds && !(has_null && allows(comparison, location, TREAT_OPTIONAL)))
            report_shape(comparison, location, reported, "type",
                         shape_describe_kinds(arena, shape->kinds), node);
        return;
    }
    bool lost_uuid = shape->is_uuid && location_is_named_id(location) && !text_is_uuid(node->text);
    bool lost_time = shape->notation && time_of(node->text).notation &&
                     time_of(node->text).notation != shape->notation;
    if (node->kind == NODE_STRING && (lost_uuid || lost_time) &&
        !allows(comparison, location, TREAT_ANY_FORMAT))
        report_shape(comparison, location, reported, "format",
                     span_of_string(lost_uuid ? "a UUID" : notation_description(shape->notation)),
                     node);
    if (!node_is_container(node)) {
        findings_unchecked(comparison->findings, location, "length varies");
        return;
    }
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    for (const Node *child = node->first; child; child = child->next) {
        Shape *inner = shape_of_child(shape, child);
        bool is_item = node->kind == NODE_LIST || member_looks_like_id(child);
        Location place = location_in(location, is_item ? LOCATION_ITEM : LOCATION_MEMBER,
                                     is_item ? SPAN_ABSENT : child->name, ANY_POSITION, child);
        g_hash_table_add(present, inner);
        if (inner)
            check_shape(comparison, &place, inner, child, reported);
        else if (!is_item && !shape->is_open && !allows(comparison, &place, TREAT_OPTIONAL))
            report_shape(comparison, &place, reported, "added", SPAN_ABSENT, child);
    }
    for (const Shape *inner = shape->first; inner && node->kind == NODE_OBJECT;
         inner = inner->next) {
        Location place = location_in(location, LOCATION_MEMBER, inner->name, 0, NULL);
        if (inner->name.ptr && !inner->is_optional && !g_hash_table_contains(present, inner) &&
            !allows(comparison, &place, TREAT_OPTIONAL))
            report_shape(comparison, &place, reported, "removed",
                         shape_describe_kinds(arena, inner->kinds), NULL);
    }
}

// The list that the pairs at hand are items of.
typedef struct {
    const Location *location;
    unsigned treatment;
    const Shape *shape;   // if its items are compared by that alone
    GHashTable *reported; // faults of that shape
} ListAtHand;

static void check_sorting(Comparison *comparison, const Location *list, const Node *container,
                          const Node *item) {
    const Expectation *own = step_baseline_find(&comparison->step, list);
    if (!own || !own->sorting.by.ptr || sorting_holds(own->sorting, container, item) ||
        comparison_ruled(comparison, list, TREAT_UNORDERED) & TREAT_UNORDERED)
        return;
    GString *note = g_string_new("it was always sorted");
    span_append(g_string_append(note, own->sorting.by.len ? " by " : ""), own->sorting.by);
    g_string_append(note, own->sorting.descends ? ", descending" : ", ascending");
    comparison_report_texts(
        comparison, list,
        (Difference){.kind = "order", .note = arena_adopt(&comparison->step.arena, note)});
}

static void open_list(Comparison *comparison, ListAtHand *list, const Pairs *pairs,
                      const Pair *pair, const Node *actual) {
    const Location *location = pair_list(pair);
    // An element that stands once here may be one of several elsewhere.
    if (!location && node_may_repeat(pair->location.node)) {
        const Expectation *own = step_baseline_find(&comparison->step, &pair->location);
        location = own && own->shape ? &pair->location : NULL;
    }
    if (location == list->location)
        return;
    *list = (ListAtHand){location, .reported = list->reported};
    if (!location)
        return;
    list->treatment = comparison_treatment(comparison, location, 0);
    if (list->treatment & TREAT_UNORDERED)
        check_sorting(comparison, location, actual, pair->location.node);
    if (!(list->treatment & TREAT_ANY_LENGTH) || content_has_lines(pair->location.node->content))
        return;
    comparison_ruled(comparison, location, TREAT_ANY_LENGTH);
    findings_mask(comparison->findings, location, "length varies");
    const Expectation *own = step_baseline_find(&comparison->step, location);
    Shape *shape = own && own->shape ? own->shape : arena_new(&comparison->step.arena, Shape, 1);
    for (uint32_t i = 0; !(own && own->shape) && i < pairs->count; i++) {
        if (pairs->items[i].expected && pair_list(&pairs->items[i]) == location)
            shape_add(&comparison->step.arena, shape, pairs->items[i].expected);
    }
    list->shape = shape;
    list->reported = list->reported ?: span_table_new(g_free, NULL);
}

static unsigned learnt_of(Comparison *comparison, const Location *location) {
    const Expectation *own = step_baseline_find(&comparison->step, location);
    return own ? own->treatment : 0;
}

static bool is_drawn(const ListAtHand *list, const Node *line) {
    return list->treatment & (TREAT_DRAWING | TREAT_ANY_LENGTH) &&
           content_has_lines(line->content) && line->kind == NODE_STRING &&
           !text_has_word(line->text);
}

// Whether the samples show that it may come or go.
static bool may_be_unpaired(Comparison *comparison, const ListAtHand *list, const Pairs *pairs,
                            const Pair *pair) {
    if (!list->location || !content_has_lines(pair->location.node->content))
        return (pair->expected || !list->location) &&
               learnt_of(comparison, &pair->location) & TREAT_OPTIONAL;
    if (list->treatment & TREAT_ANY_LENGTH) {
        comparison_ruled(comparison, list->location, TREAT_ANY_LENGTH);
        return true;
    }
    if (pair->expected)
        return learnt_of(comparison, &pair->location) & TREAT_OPTIONAL;
    uint32_t next = pair->after ? pair->after->position + 1 : 0;
    unsigned before =
        next ? learnt_of(comparison, &pairs->items[next - 1].location) : list->treatment;
    return before & (TREAT_MORE_AFTER | (next ? TREAT_OPTIONAL : 0)) ||
           (next < pairs->count && pairs->items[next].expected &&
            learnt_of(comparison, &pairs->items[next].location) & TREAT_OPTIONAL);
}

// Neighbouring lines that came or went together are one difference. Returns how many pairs it took.
static uint32_t compare_unpaired(Comparison *comparison, const ListAtHand *list, const Pairs *pairs,
                                 const Pair *pair) {
    if (may_be_unpaired(comparison, list, pairs, pair)) {
        comparison_leave_unchecked(comparison, &pair->location,
                                   list->location ? "length varies" : "volatile");
        return 1;
    }
    const Pair *last = pair;
    while (list->location && pair->location.node->content == CONTENT_TEXT &&
           last + 1 < pairs->items + pairs->count && !last[1].expected == !pair->expected &&
           !last[1].actual == !pair->actual && last[1].location.node == last->location.node->next)
        last++;
    comparison->verdict->checked_values++;
    comparison_report(comparison, &pair->location,
                      (Mismatch){pair->expected ? "removed" : "added", pair->expected, pair->actual,
                                 .last = last->location.node});
    const Mark *first = trace_latest(comparison->trace);
    for (const Pair *more = pair + 1; more <= last; more++)
        trace_continue(comparison->trace, &more->location, first);
    return (uint32_t)(last - pair) + 1;
}

static void compare_order(Comparison *comparison, const ListAtHand *list, const Pair *pair) {
    Arena *arena = &comparison->step.arena;
    if (allows(comparison, list->location, TREAT_UNORDERED)) {
        findings_mask(comparison->findings, list->location, "unordered");
        return;
    }
    if (node_is_map_entry(pair->expected)) {
        comparison_minor(comparison, list->location, "order", SPAN_ABSENT, SPAN_ABSENT);
        return;
    }
    bool has_lines = content_has_lines(pair->expected->content);
    Difference difference = {
        .kind = "order",
        .expected = arena_printf(arena, "an item at %u", pair->expected->position),
        .actual = arena_printf(arena, "the same item at %u", pair->actual->position),
        .note = has_lines ? span_trim(pair->expected->raw) : SPAN_ABSENT};
    comparison_report_texts(comparison, list->location, difference);
}

static void compare_pair(Comparison *comparison, const Pair *pair) {
    const Location *location = &pair->location;
    if (location->kind == LOCATION_ENTRY) {
        Location *key = arena_new(&comparison->step.arena, Location, 1);
        *key = location_of_key(location);
        compare_scalars(comparison, key, pair->expected, pair->actual);
    } else if (!span_equal(pair->expected->name, pair->actual->name) &&
               !(location->in_head && comparison_crosses_versions(comparison))) {
        comparison_minor(comparison, location->in_head ? location->parent : location,
                         location->in_head ? "case" : "spelling", pair->expected->name,
                         pair->actual->name);
    }
    compare_nodes(comparison, location, pair->expected, pair->actual);
}

static bool on_varies(const Location *location, void *context) {
    Comparison *comparison = context;
    const Expectation *own = step_baseline_find(&comparison->step, location);
    return (own && own->invariants && !own->invariants->word.ptr &&
            own->invariants->kind != INVARIANT_CONSTANT) ||
           comparison_treatment(comparison, location, 0) & (TREAT_VOLATILE | TREAT_IGNORED);
}

static bool on_is_unordered(const Location *list, void *comparison) {
    return comparison_treatment(comparison, list, 0) & TREAT_UNORDERED;
}

static void compare_children(Comparison *comparison, const Location *location, const Node *expected,
                             const Node *actual) {
    Diff diff = {&comparison->step.arena,
                 comparison->ids.forward,
                 comparison->path,
                 comparison->expected->time_us,
                 INSERTIONS_ANYWHERE,
                 false,
                 on_varies,
                 on_is_unordered,
                 .context = comparison};
    Pairs pairs = diff_children(&diff, location, expected, actual);
    if (pairs.keys_are_reordered)
        comparison_minor(comparison, location, "order", SPAN_ABSENT, SPAN_ABSENT);
    for (uint32_t i = 0; comparison->trace && i < pairs.count; i++)
        trace_pair(comparison->trace, location, pairs.items[i].expected, pairs.items[i].actual);
    ListAtHand list = {0};
    for (uint32_t i = 0; i < pairs.count; i++) {
        const Pair *pair = &pairs.items[i];
        open_list(comparison, &list, &pairs, pair, actual);
        if (list.shape &&
            !(pair->expected && learnt_of(comparison, &pair->location) & TREAT_STEADY)) {
            Location item = pair->location;
            item.position = ANY_POSITION;
            if (pair->actual)
                check_shape(comparison, &item, list.shape, pair->actual, list.reported);
        } else if (is_drawn(&list, pair->location.node)) {
            if (!pair->expected || !pair->actual || !nodes_are_equal(pair->expected, pair->actual))
                comparison_ruled(comparison, list.location, TREAT_ANY_LENGTH);
            comparison_leave_unchecked(comparison, &pair->location, "volatile");
        } else if (!pair->expected || !pair->actual) {
            i += compare_unpaired(comparison, &list, &pairs, pair) - 1;
        } else {
            if (pair->has_moved && !list.shape)
                compare_order(comparison, &list, pair);
            compare_pair(comparison, pair);
        }
    }
    g_clear_pointer(&list.reported, g_hash_table_unref);
}

// Only a whole scalar has one invariant to show.
static void begin_unlike_mark(Comparison *comparison, const Location *location,
                              const Node *expected) {
    const Expectation *own =
        comparison->trace ? step_baseline_find(&comparison->step, location) : NULL;
    const Invariant *invariant = own ? own->invariants : NULL;
    if (!comparison->trace || node_is_container(expected) || expected->first ||
        (own && (!invariant || invariant->word.ptr)))
        return;
    explain_value(comparison,
                  trace_begin_value(comparison->trace, location, NULL, NULL, SPAN_ABSENT), location,
                  (ValuePair){location, invariant, .expected = expected->text});
}

static void compare_unlike(Comparison *comparison, const Location *location, const Node *expected,
                           const Node *actual, unsigned kinds) {
    if (kinds & 1U << actual->kind) {
        comparison_leave_unchecked(comparison, location, "volatile");
        return;
    }
    comparison->verdict->checked_values++;
    begin_unlike_mark(comparison, location, expected);
    if (expected->content == actual->content)
        comparison_report(
            comparison, location,
            (Mismatch){"type", expected, actual, .is_secret = is_placeholder(expected->text)});
    else
        comparison_report_texts(
            comparison, location,
            (Difference){.kind = "type",
                         .expected = span_of_string(content_name(expected->content)),
                         .actual = span_of_string(content_name(actual->content)),
                         .whole_actual = actual->raw});
    trace_end_value(comparison->trace);
}

void compare_nodes(Comparison *comparison, const Location *location, const Node *expected,
                   const Node *actual) {
    const Expectation *own = step_baseline_find(&comparison->step, location);
    if (own && own->treatment & TREAT_UNCHECKED &&
        (!own->kinds || nodes_are_alike(expected, actual)))
        comparison_leave_unchecked(comparison, location, "volatile");
    else if (nodes_are_bytes(expected, actual) ||
             (own && own->treatment & TREAT_ANY_BYTES && actual->raw.len))
        compare_bytes(comparison, location, expected->raw, actual->raw);
    else if (!nodes_are_alike(expected, actual))
        compare_unlike(comparison, location, expected, actual, own ? own->kinds : 0);
    else if (own && own->treatment & TREAT_FILLED && !actual->count &&
             !(comparison_ruled(comparison, location, TREAT_ANY_LENGTH) & TREAT_ANY_LENGTH))
        comparison_report(comparison, location,
                          (Mismatch){"value", expected, actual,
                                     .note = SPAN("its length may vary, but it was never empty")});
    else if (node_is_container(expected))
        compare_children(comparison, location, expected, actual);
    else if (expected->first && actual->first && !(own && own->invariants))
        compare_nodes(comparison, location, expected->first, actual->first);
    else
        compare_scalars(comparison, location, expected, actual);
}
