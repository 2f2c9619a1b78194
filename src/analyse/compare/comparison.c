#include "analyse/compare/comparison.h"

#include "analyse/diff/answer.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/head.h"
#include "decode/values/mime.h"
#include "model/rules/learnt.h"

#include <errno.h>

unsigned comparison_ruled(Comparison *comparison, const Location *location, unsigned firing) {
    return compare_rules_treatment(comparison->options->reference->rules, location, firing);
}

unsigned comparison_treatment(Comparison *comparison, const Location *location, unsigned firing) {
    const Expectation *own = step_baseline_find(&comparison->step, location);
    return comparison_ruled(comparison, location, firing) | (own ? own->treatment : 0) |
           (comparison_has_few_samples(comparison)
                ? shared_treatment(comparison->options->baseline->shared, comparison->operation,
                                   location)
                : 0);
}

void comparison_leave_unchecked(Comparison *comparison, const Location *location, const char *why) {
    bool is_own_mark = comparison->trace && !comparison->trace->value;
    if (is_own_mark)
        trace_begin_value(comparison->trace, location, NULL, NULL, SPAN_ABSENT);
    findings_mask(comparison->findings, location, why);
    findings_unchecked(comparison->findings, location, why);
    if (is_own_mark)
        trace_end_value(comparison->trace);
}

bool comparison_crosses_versions(const Comparison *comparison) {
    const Message *expected = comparison->expected ? comparison->expected->response : NULL;
    const Message *actual = comparison->actual ? comparison->actual->response : NULL;
    return expected && actual &&
           span_starts_with(expected->version, SPAN("HTTP/1")) !=
               span_starts_with(actual->version, SPAN("HTTP/1"));
}

// HTTP/2 forbids most of these, and has no need of the rest.
static bool comes_with_version(const Comparison *comparison, const Location *location,
                               const char *minor) {
    return comparison_crosses_versions(comparison) &&
           (g_strcmp0(minor, "framing") == 0 ||
            word_is_among(location_header(location), "Upgrade Proxy-Connection"));
}

void comparison_minor(Comparison *comparison, const Location *location, const char *kind,
                      Span expected, Span actual) {
    if (!(comparison_ruled(comparison, location, TREAT_IGNORED) & TREAT_IGNORED))
        findings_minor(comparison->findings, location,
                       (Difference){.kind = kind, .expected = expected, .actual = actual});
}

// For a header that tells how the message travelled, the kind of minor difference that it makes.
static const char *minor_kind(const Comparison *comparison, const Location *location,
                              const Difference *difference) {
    Span name = location_header(location);
    Span only = difference->expected.ptr ? difference->expected : difference->actual;
    bool is_on_both = difference->expected.ptr && difference->actual.ptr;
    // A host that compresses says that its answers vary by Accept-Encoding.
    if (word_is_among(
            name, "Content-Encoding Sec-WebSocket-Extensions grpc-encoding grpc-accept-encoding") ||
        (word_is_among(name, "Vary") && !is_on_both && word_is_among(only, "Accept-Encoding")))
        return "compression";
    if (word_is_among(name, "Transfer-Encoding Connection Keep-Alive Trailer") ||
        (word_is_among(name, "Content-Length") &&
         !(span_is_digits(difference->expected) && span_is_digits(difference->actual))))
        return "framing";
    bool is_stack =
        comparison->options->allows_other_stack && word_is_among(name, "Server X-Powered-By");
    return is_stack ? "stack" : NULL;
}

static Span rule_for(Comparison *comparison, const Location *location, const char *key,
                     bool general) {
    bool is_placed = location->parent || span_ends_with(location->name, SPAN(".body"));
    if (!is_placed ||
        (location->line && location->node == location->line && !location_has_context(location)))
        return SPAN_ABSENT;
    g_autoptr(GString) place = g_string_new(NULL);
    g_autoptr(GString) detail = g_string_new(NULL);
    location_append(place, location, STYLE_OF_RULE, general);
    location_append_detail(detail, location, 1);
    GString *rule = g_string_new(NULL);
    rule_append_section(rule, comparison->operation);
    g_string_append_printf(rule, "\n%s = ", key);
    compare_rules_append_item(rule, span_of_buffer(place), span_of_buffer(detail), 0);
    return arena_adopt(&comparison->step.arena, rule);
}

// Whether nothing around it is keyed by ids, or varies in its order or its length.
static bool has_steady_position(Comparison *comparison, const Location *location) {
    // Drift is found without a baseline.
    for (; comparison->options->baseline && location->parent; location = location->parent) {
        if (location->kind == LOCATION_ENTRY ||
            comparison_treatment(comparison, location->parent, 0))
            return false;
    }
    return true;
}

static void report(Comparison *comparison, const Location *location, const Location *ruled,
                   Difference difference, const char *rule_key, bool at_any_position) {
    if (strcmp(difference.kind, "cut") != 0 &&
        comparison_ruled(comparison, location, TREAT_IGNORED) & TREAT_IGNORED) {
        comparison_leave_unchecked(comparison, location, "ignored");
        return;
    }
    const char *minor = minor_kind(comparison, location, &difference);
    if (comes_with_version(comparison, location, minor))
        return;
    if (minor) {
        difference.kind = minor;
        difference.note = SPAN_ABSENT;
        findings_minor(comparison->findings, location, difference);
        return;
    }
    if (strcmp(difference.kind, "cut") != 0) {
        difference.rule = rule_for(comparison, ruled, rule_key, at_any_position);
        difference.general_rule = rule_for(comparison, ruled, rule_key, true);
    }
    // A line is shown whole, with whatever else stands on it.
    const Location *shown = location;
    while (location->line && shown->parent)
        shown = shown->parent;
    g_autoptr(GString) words = g_string_new(NULL);
    difference.expected_varies = step_baseline_varying(&comparison->step, shown, words);
    difference.varying_words = span_of_buffer(words);
    findings_differ(comparison->findings, location, difference,
                    has_steady_position(comparison, location));
}

void comparison_report_texts(Comparison *comparison, const Location *location,
                             Difference difference) {
    report(comparison, location, location, difference,
           strcmp(difference.kind, "order") == 0 ? "unordered" : "ignore", false);
}

// The whole lines of `text` that `part` is in.
static Span lines_around(Span text, Span part) {
    const char *start =
        part.ptr > text.ptr ? memrchr(text.ptr, '\n', (size_t)(part.ptr - text.ptr)) : NULL;
    size_t end = (size_t)(span_end(part) - text.ptr);
    end = span_ends_with(part, SPAN("\n")) ? end : MIN(span_until(text, end, "\n") + 1, text.len);
    return span_between(start ? start + 1 : text.ptr, text.ptr + end);
}

// Where it first stands by itself, since an 8 may also be in an id before it; or else anywhere.
static size_t find_whole_word(Span text, Span word) {
    for (size_t from = 0, at; (at = span_find(span_from(text, from), word)) != SPAN_NOT_FOUND;) {
        at += from;
        if (!(at && g_ascii_isalnum(text.ptr[at - 1])) &&
            !g_ascii_isalnum(span_at(text, at + word.len)))
            return at;
        from = at + word.len;
    }
    return span_find(text, word);
}

// One side of a mismatch as it is written, and in `part` the bytes of that which differ.
static Span written(const Location *location, const Node *node, const Node *last, Span word,
                    Span *part) {
    Location own = *location;
    own.node = node;
    own.name = location->kind == LOCATION_KEY ? node->name : own.name;
    own.line = content_has_lines(node->content) ? node : NULL;
    for (const Node *outer = node; location->line && outer && !own.line; outer = outer->parent)
        own.line = content_has_lines(outer->content) ? outer : NULL;
    if (!location->line || !own.line) {
        Span text = location->kind == LOCATION_KEY ? node->name : node->raw;
        size_t at = word.len ? find_whole_word(text, word) : SPAN_NOT_FOUND;
        *part = span_holds(text, word) ? word
                : at == SPAN_NOT_FOUND ? text
                                       : span_slice(text, at, at + word.len);
        return text;
    }
    Location inner = word.ptr ? location_of_word(&own, word) : own;
    Surroundings around = location_surroundings(&inner);
    *part = last && last->raw.ptr > around.word.ptr
                ? span_between(around.word.ptr, span_end(last->raw))
                : around.word;
    return lines_around(around.text, *part);
}

static Span hide(Arena *arena, Span text, Span part) {
    GString *out = g_string_new_len(text.ptr, part.ptr - text.ptr);
    span_append(g_string_append(out, part.len ? HIDDEN : ""),
                span_between(span_end(part), span_end(text)));
    return arena_adopt(arena, out);
}

static Span show(Comparison *comparison, const Location *location, const Mismatch *mismatch,
                 bool is_actual, size_t *focus) {
    const Node *node = is_actual ? mismatch->actual : mismatch->expected;
    if (!node)
        return SPAN_ABSENT;
    Span word = !mismatch->word ? SPAN_ABSENT
                : is_actual     ? mismatch->actual_word
                                : mismatch->word->name;
    Span part;
    Span text = written(location, node, mismatch->last, word, &part);
    if (!text.ptr)
        return SPAN("");
    *focus = (size_t)(part.ptr - text.ptr);
    // A cookie's value is a secret, whatever it is.
    if (node->content == CONTENT_HEAD && location->kind != LOCATION_KEY && node->first &&
        node_is_cookie_value(node->first) && span_holds(text, node->first->raw))
        return hide(&comparison->step.arena, text, node->first->raw);
    bool is_shown = !mismatch->is_secret ||
                    (is_actual && text_is_blank(word.ptr ? word : node->text)) ||
                    (node->kind == NODE_STRING && !node->text.len) || node->kind < NODE_NUMBER ||
                    node_is_container(node) || (!is_actual && word.ptr && holds_placeholder(word));
    return is_shown ? text : hide(&comparison->step.arena, text, part);
}

// `at` is just "Set-Cookie", so the note says which cookie.
static void name_cookie(Arena *arena, const Location *location, Difference *difference) {
    Span note = difference->note;
    GString *out = g_string_new(NULL);
    bool is_inside = location->kind == LOCATION_MEMBER && location_is_in_cookie(location->parent);
    if (is_inside && location->name.ptr)
        span_append(g_string_append(out, "the attribute "), location->name);
    g_string_append(out, location->kind == LOCATION_KEY ? "the name of "
                         : !is_inside                   ? ""
                         : location->name.ptr           ? " of "
                                                        : "the value of ");
    const Location *cookie = is_inside ? location->parent : location;
    span_append(g_string_append(out, "the cookie "), cookie->node->name);
    span_append(g_string_append(out, note.len ? "; " : ""), note);
    difference->note = arena_adopt(arena, out);
    difference->cookie = cookie->node->name;
    difference->attribute = is_inside ? location->name : SPAN_ABSENT;
}

void comparison_report(Comparison *comparison, const Location *location, Mismatch mismatch) {
    Difference difference = {.kind = mismatch.kind, .note = mismatch.note};
    difference.expected = show(comparison, location, &mismatch, false, &difference.focus[0]);
    difference.actual = show(comparison, location, &mismatch, true, &difference.focus[1]);
    Span lines[] = {without_line_end(difference.expected), without_line_end(difference.actual)};
    if (location->line && (!lines[0].ptr || !lines[1].ptr || !span_equal(lines[0], lines[1]) ||
                           span_equal(difference.expected, difference.actual))) {
        difference.expected = lines[0];
        difference.actual = lines[1];
    }
    for (int side = 0; side < 2; side++)
        difference.focus[side] = MIN(difference.focus[side], lines[side].len);
    if (location_is_in_cookie(location))
        name_cookie(&comparison->step.arena, location, &difference);
    bool is_top = !location->in_head && location->parent && !location->parent->parent;
    comparison->has_new_top |= is_top && !mismatch.expected;
    comparison->has_lost_top |= is_top && !mismatch.actual;
    const Location *ruled = mismatch.word && !mismatch.is_ruled_whole ? mismatch.word : location;
    report(comparison, location->line ? ruled : location, mismatch.ruled ?: ruled, difference,
           mismatch.is_forgiven_as_volatile ? "volatile" : "ignore",
           mismatch.is_ruled_at_any_position);
}

Outcome *comparison_begin_step(Comparison *comparison, const Transaction *recorded) {
    const Reference *reference = comparison->options->reference;
    const Step *step = &reference->recording->steps[comparison->position];
    comparison->operation = span_of_string(step->operation);
    comparison->path = span_from(span_of_string(step->endpoint), strcspn(step->endpoint, " "));
    comparison->has_new_top = comparison->has_lost_top = false;
    compare_rules_select(reference->rules, recorded->request, step_action(step),
                         comparison->expected ? comparison->expected->response : NULL);
    Outcome *outcome = findings_begin(comparison->findings, step,
                                      step_role(comparison->options->roles, comparison->position),
                                      recorded->request);
    if ((comparison->trace = outcome->trace))
        outcome->trace->sample_count = comparison->options->baseline->sample_count;
    return outcome;
}

static Span describe_status(Arena *arena, const Message *response, const char *without) {
    return !response                       ? SPAN_ABSENT
           : response->status == NO_STATUS ? span_of_string(without)
           : status_is_grpc(message_status(response))
               ? arena_printf(arena, "%d %s", message_status(response) - GRPC_STATUS_OK,
                              status_name(message_status(response)).text)
               : arena_printf(arena, "%d", response->status);
}

static Span describe_silence(Arena *arena, const StepResult *result) {
    static const char *const endings[] = {
        [ENDING_NOT_SENT] = "it was not sent",
        [ENDING_ANSWERED] = "the host closed the connection",
        [ENDING_CLOSED] = "the host closed the connection",
        [ENDING_RESET] = "the host reset the connection",
        [ENDING_LEFT] = "no answer came while the recorded client waited",
        [ENDING_FLOODED] = "the host sent far more than was recorded, and no answer",
        [ENDING_GIVEN_UP] = "not sent: the host has stopped answering"};
    if (result->ending == ENDING_TIMED_OUT)
        return arena_printf(arena, TIMED_OUT_NOTE " after %g s", result->cause / 1000.0);
    if (result->ending == ENDING_UNREACHABLE && result->cause == EPROTO)
        return SPAN("cannot connect: the TLS handshake failed");
    if (result->ending == ENDING_UNREACHABLE)
        return arena_printf(arena, "cannot connect: %s", g_strerror(result->cause));
    return span_of_string(endings[result->ending]);
}

bool comparison_of_statuses(Comparison *comparison) {
    Arena *arena = &comparison->step.arena;
    const Message *expected = comparison->expected ? comparison->expected->response : NULL;
    const Message *actual = comparison->actual ? comparison->actual->response : NULL;
    if (expected && actual && message_status(expected) == message_status(actual))
        return true;
    bool has_both = expected && actual;
    const char *without = has_both ? "no status line" : "a reply";
    Location location = {.name = has_both ? STATUS_KEY : SPAN("response")};
    Difference difference = {.kind = has_both ? "value"
                                     : actual ? "added"
                                              : "missing",
                             .expected = describe_status(arena, expected, without),
                             .actual = describe_status(arena, actual, without)};
    if (!actual)
        difference.note = describe_silence(arena, &comparison->run->results[comparison->position]);
    findings_differ(comparison->findings, &location, difference, false);
    return has_both && !answers_are_unrelated(expected, actual);
}
