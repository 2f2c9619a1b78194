#include "analyse/compare/messages.h"

#include "analyse/compare/structure.h"
#include "analyse/diff/message_view.h"
#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "model/flow/message_kind.h"

enum {
    MAY_BE_MISSING = TREAT_OPTIONAL | TREAT_ANY_LENGTH
};

typedef struct {
    Comparison *comparison;
    Outcome *outcome;
    const Transaction *recorded;
    const MessageView *expected;
    const MessageView *actual;
    Arena *arena;
} ComparedMessages;

static const StreamMessage *message_in(const MessageView *view, size_t position) {
    return position == NO_MESSAGE ? NULL : &view->transaction->messages[position];
}

static const Location *locate(const ComparedMessages *all, size_t position) {
    return location_of_message(all->arena, position, &all->recorded->messages[position]);
}

static Span shown(const MessageView *view, size_t position) {
    Arena *arena = view->arena;
    const StreamMessage *message = message_in(view, position);
    Span body = message->body;
    if (message->type == MESSAGE_CLOSE)
        return span_trim(arena_printf(arena, "close %u %s", close_code(body),
                                      arena_copy(arena, close_reason(body)).ptr));
    const Node *root =
        message->type == MESSAGE_GRPC ? message_view_parse(view, position).root : NULL;
    body = root ? root->raw : body;
    return body.len && span_is_utf8(body) && span_find_byte(body, '\0') == SPAN_NOT_FOUND
               ? span_trim(body)
               : arena_printf(arena, "%zu byte%s", body.len, plural(body.len));
}

// An event stream also takes what is said of its body as a list.
static unsigned treatment_of(const ComparedMessages *all, const Location *message,
                             unsigned firing) {
    const MessageView *view = all->expected->events ? all->expected : all->actual;
    return comparison_treatment(all->comparison, message, firing) |
           (view->events ? comparison_treatment(all->comparison, &view->body, firing) : 0);
}

static void leave_unchecked(const ComparedMessages *all, const Location *location,
                            const char *why) {
    comparison_leave_unchecked(all->comparison, location, why);
    all->outcome->kind = all->outcome->kind ?: OUTCOME_UNCHECKED;
}

// `position` is in the view of the side that has it.
static void report_unpaired(const ComparedMessages *all, const Location *location,
                            const MessageView *view, size_t position, Span note) {
    bool is_added = view == all->actual;
    const char *kind = is_added ? "added" : "removed";
    const Node *event = view->events ? view->events[position] : NULL;
    Difference difference = {.kind = kind, .note = note};
    *(is_added ? &difference.actual : &difference.expected) = shown(view, position);
    all->comparison->verdict->checked_values++;
    if (event && is_added)
        trace_pair(all->comparison->trace, &view->body, NULL, event);
    if (event)
        comparison_report(all->comparison, message_view_locate(view, position, event),
                          (Mismatch){kind, is_added ? NULL : event, is_added ? event : NULL,
                                     .note = note, .ruled = location});
    else
        comparison_report_texts(all->comparison, location, difference);
}

static void compare_pair(const ComparedMessages *all, size_t position, const Location *location) {
    Comparison *comparison = all->comparison;
    const MessageView *views[] = {all->expected, all->actual};
    const StreamMessage *expected = message_in(views[0], views[0]->positions[position]);
    const StreamMessage *actual = message_in(views[1], views[1]->positions[position]);
    MessageDocument left = message_view_parse(views[0], views[0]->positions[position]);
    MessageDocument right = message_view_parse(views[1], views[1]->positions[position]);
    if (expected->type != actual->type || (left.root && !right.root))
        comparison_report_texts(
            comparison, location,
            (Difference){.kind = "type",
                         .expected = span_of_string(MESSAGE_TYPE_NAMES[expected->type]),
                         .actual = span_of_string(right.root ? MESSAGE_TYPE_NAMES[actual->type]
                                                             : "one that cannot be read")});
    if (!left.root)
        leave_unchecked(all, location, "withheld");
    if (!left.root || !right.root)
        return;
    if (views[0]->events)
        trace_pair(comparison->trace, &views[0]->body, left.root, right.root);
    const Node *prefix = prefix_node(all->arena, left.prefix);
    if (left.prefix.len || right.prefix.len)
        compare_nodes(comparison, location_of_prefix(all->arena, location, prefix), prefix,
                      prefix_node(all->arena, right.prefix));
    compare_nodes(comparison, message_view_locate(views[0], position, left.root), left.root,
                  right.root);
}

// How many messages are missing after that one, if the host gave no later one at all.
static size_t count_rest(const ComparedMessages *all, size_t position) {
    size_t count = 0;
    for (size_t i = position + 1; i < all->recorded->message_count; i++) {
        if (!message_is_compared(&all->recorded->messages[i]))
            continue;
        if (all->actual->positions[i] != NO_MESSAGE)
            return 0;
        count++;
    }
    return count;
}

// Returns false if it has reported all the rest as missing too.
static bool compare_recorded(const ComparedMessages *all, size_t position) {
    Comparison *comparison = all->comparison;
    const Location *location = locate(all, position);
    size_t own = all->expected->positions[position];
    bool has_come = all->actual->positions[position] != NO_MESSAGE;
    unsigned treatment = comparison_treatment(comparison, location, TREAT_IGNORED);
    if (treatment & TREAT_IGNORED) {
        comparison_leave_unchecked(comparison, location, "ignored");
    } else if (own == NO_MESSAGE || treatment & TREAT_UNCHECKED) {
        leave_unchecked(all, location, "volatile");
    } else if (has_come) {
        compare_pair(all, position, location);
    } else if (treatment_of(all, location, MAY_BE_MISSING) & MAY_BE_MISSING ||
               comparison_treatment(
                   comparison,
                   location_of_message(all->arena, NO_MESSAGE, &all->recorded->messages[position]),
                   0) &
                   TREAT_OPTIONAL ||
               message_raced_close(all->recorded, position)) {
        comparison_leave_unchecked(comparison, location, "length varies");
    } else {
        // Once a host has closed or fallen silent, that is the one difference.
        size_t rest = count_rest(all, position);
        report_unpaired(all, location, all->expected, own,
                        rest ? arena_printf(all->arena, "nor did the %zu after it come", rest)
                             : SPAN_ABSENT);
        return !rest;
    }
    return true;
}

// A baseline of an earlier release says of an event stream's items that more may follow.
static bool had_more_events(const ComparedMessages *all) {
    for (const Expectation *one = all->comparison->step.first; all->actual->events && one;
         one = one->next) {
        if (one->treatment & TREAT_MORE_AFTER && span_starts_with(one->key, all->actual->body.name))
            return true;
    }
    return false;
}

static void compare_unasked(const ComparedMessages *all) {
    Comparison *comparison = all->comparison;
    bool are_few = comparison_has_few_samples(comparison);
    // Of an event stream, it may not even be known when the client left.
    bool forgives_tail = was_left_in_mid_flow(all->recorded) &&
                         (are_few || (all->actual->events && !all->recorded->event_count));
    bool forgives_all = had_more_events(all);
    for (size_t i = 0; i < comparison->actual->message_count; i++) {
        const StreamMessage *message = &comparison->actual->messages[i];
        if (message->counterpart || !message_is_compared(message))
            continue;
        const Location *location = location_of_message(all->arena, NO_MESSAGE, message);
        unsigned treatment = treatment_of(all, location, TREAT_ANY_LENGTH | TREAT_IGNORED);
        trace_message(comparison->trace, i + 1);
        if (treatment & TREAT_IGNORED)
            comparison_leave_unchecked(comparison, location, "ignored");
        else if (treatment & TREAT_ANY_LENGTH || message->recurrence || forgives_all)
            comparison_leave_unchecked(comparison, location, "length varies");
        else if (i >= all->actual->tail && (forgives_tail || treatment & TREAT_MORE_AFTER))
            leave_unchecked(all, location, "not recorded");
        else
            report_unpaired(all, location, all->actual, i, SPAN_ABSENT);
    }
    trace_message(comparison->trace, 0);
}

// Whether it may pass any other, and not only those whose order varied too.
static bool has_no_order(const ComparedMessages *all, const StreamMessage *message,
                         const Location *location, unsigned firing) {
    const Location *unasked = location_of_message(all->arena, NO_MESSAGE, message);
    return message->recurrence ||
           comparison_ruled(all->comparison, location, firing) &
               (TREAT_UNORDERED | TREAT_IGNORED) ||
           treatment_of(all, unasked, firing) & (TREAT_UNORDERED | TREAT_ANY_LENGTH);
}

static void report_order(const ComparedMessages *all, size_t position, size_t passed_by) {
    Arena *arena = all->arena;
    Span other = locate(all, passed_by)->name;
    comparison_report_texts(
        all->comparison, all->expected->events ? &all->expected->body : locate(all, position),
        (Difference){.kind = "order",
                     .expected = arena_printf(arena, "%zu before %zu", position, passed_by),
                     .actual = arena_printf(arena, "%zu after %zu", position, passed_by),
                     .note = arena_printf(arena, "%s was passed by %s",
                                          locate(all, position)->name.ptr, other.ptr)});
}

static bool is_in_order(const Transaction *actual) {
    uint32_t furthest = 0;
    for (size_t i = 0; i < actual->message_count; i++) {
        const StreamMessage *message = &actual->messages[i];
        if (!message->counterpart || !message_is_compared(message))
            continue;
        if (message->counterpart < furthest)
            return false;
        furthest = message->counterpart;
    }
    return true;
}

// Two messages may change places if both were seen to move. The first that may not is reported.
static void compare_order(const ComparedMessages *all) {
    const Transaction *actual = all->comparison->actual;
    size_t furthest = 0; // these two are counterparts
    size_t furthest_steady = 0;
    for (size_t i = 0; i < actual->message_count; i++) {
        const StreamMessage *message = &actual->messages[i];
        size_t own = message->counterpart;
        if (!own || !message_is_compared(message))
            continue;
        const Location *location = locate(all, own - 1);
        if (has_no_order(all, message, location, TREAT_UNORDERED))
            continue;
        bool may_move = comparison_treatment(all->comparison, location, 0) & TREAT_UNORDERED;
        size_t passed_by = may_move ? furthest_steady : furthest;
        if (own < passed_by) {
            report_order(all, own - 1, passed_by - 1);
            return;
        }
        furthest = MAX(furthest, own);
        furthest_steady = may_move ? furthest_steady : own;
    }
    findings_mask(all->comparison->findings, &(Location){.name = SPAN("messages")}, "unordered");
}

static void count_heartbeats(const ComparedMessages *all) {
    for (size_t i = 0; i < all->comparison->actual->message_count; i++) {
        const StreamMessage *message = &all->comparison->actual->messages[i];
        trace_message(all->comparison->trace, i + 1);
        if (message->from == SENDER_SERVER && message->recurrence == RECURRENCE_HEARTBEAT)
            findings_mask(all->comparison->findings,
                          location_of_message(all->arena, NO_MESSAGE, message), "heartbeat");
    }
    trace_message(all->comparison->trace, 0);
}

static void compare_ending(const ComparedMessages *all) {
    Comparison *comparison = all->comparison;
    if (!was_dropped_by_host(all->recorded, comparison->actual))
        return;
    if (comparison_treatment(comparison, location_of_ending(), TREAT_VOLATILE) & TREAT_VOLATILE)
        findings_mask(comparison->findings, location_of_ending(), "volatile");
    else
        comparison_report_texts(comparison, location_of_ending(),
                                (Difference){.kind = "value",
                                             .expected = SPAN("open until the client leaves"),
                                             .actual = SPAN("ended by the host")});
}

static ComparedMessages compared(Comparison *comparison, const Transaction *recorded) {
    Arena *arena = &comparison->step.arena;
    size_t limit = comparison->options->reference->limit;
    return (ComparedMessages){comparison,
                              NULL,
                              recorded,
                              message_view_new(arena, comparison->expected, recorded, limit),
                              message_view_new(arena, comparison->actual, recorded, limit),
                              arena};
}

void compare_messages(Comparison *comparison, Outcome *outcome, const Transaction *recorded) {
    ComparedMessages all = compared(comparison, recorded);
    all.outcome = outcome;
    bool has_last = true;
    for (size_t i = 0; i < recorded->message_count; i++) {
        if (!message_is_compared(&recorded->messages[i]))
            continue;
        has_last = all.actual->positions[i] != NO_MESSAGE;
        if (!compare_recorded(&all, i))
            break;
    }
    if (has_last)
        compare_ending(&all);
    compare_unasked(&all);
    if (!is_in_order(comparison->actual))
        compare_order(&all);
    count_heartbeats(&all);
    if (transaction_has_unread_bytes(recorded) && !all.expected->events)
        leave_unchecked(&all, &(Location){.name = SPAN("messages")}, "cut short");
    for (size_t i = 0; i < comparison->actual->anomaly_count; i++) {
        const Anomaly *anomaly = &comparison->actual->anomalies[i];
        if (span_equal(anomaly->kind, SPAN(ANOMALY_BAD_FRAME)) &&
            !transaction_has_anomaly(recorded, anomaly->kind))
            comparison_report_texts(comparison, &(Location){.name = SPAN("messages")},
                                    (Difference){.kind = "cut", .note = anomaly->detail});
    }
}

// Takes off `lost` the recorded messages for which the run has one of the same kind.
static void strike_given(const ComparedMessages *all, const Transaction *answer, bool *lost) {
    const StreamMessage *recorded = all->recorded->messages;
    for (size_t i = 0; answer && i < answer->message_count; i++) {
        const StreamMessage *message = &answer->messages[i];
        size_t position = (size_t)message->counterpart - 1;
        g_auto(Arena) arena = {0};
        if (position < all->recorded->message_count && lost[position] &&
            (!recorded[position].body.ptr ||
             span_equal(message_kind_of(&arena, message),
                        message_kind_of(&arena, &recorded[position]))))
            lost[position] = false;
    }
}

static size_t count_compared(const Transaction *answer) {
    size_t count = 0;
    for (size_t i = 0; i < answer->message_count; i++)
        count += answer->messages[i].counterpart && message_is_compared(&answer->messages[i]);
    return count;
}

void find_lost_messages(Comparison *comparison) {
    const Transaction *recorded = comparison->expected;
    const Samples *samples = comparison->samples;
    ComparedMessages all = compared(comparison, recorded);
    bool *lost = arena_new(all.arena, bool, recorded->message_count);
    for (size_t i = 0; i < recorded->message_count; i++)
        lost[i] = message_is_compared(&recorded->messages[i]) && !message_raced_close(recorded, i);
    for (size_t s = 0; s < samples->count; s++) {
        g_autoptr(Transaction) answer =
            s == samples->recorded ? NULL : run_transaction(samples->runs[s], comparison->position);
        strike_given(&all, answer, lost);
        // Where the runs differ in length, the recording may be the longest by chance.
        if (answer && count_compared(answer) != count_compared(comparison->actual))
            return;
    }
    for (size_t i = 0; i < recorded->message_count; i++) {
        const Location *location = lost[i] ? locate(&all, i) : NULL;
        if (!location ||
            comparison_ruled(comparison, location, 0) & (MAY_BE_MISSING | TREAT_IGNORED))
            continue;
        const StreamMessage *other = message_in(all.actual, all.actual->positions[i]);
        comparison_report_texts(
            comparison, location,
            (Difference){.kind = other ? "value" : "removed",
                         .expected = shown(all.expected, all.expected->positions[i]),
                         .actual =
                             other ? shown(all.actual, all.actual->positions[i]) : SPAN_ABSENT});
        // All that is lost after it may well follow from it.
        return;
    }
}
