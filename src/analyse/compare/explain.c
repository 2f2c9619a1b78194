#include "analyse/compare/explain.h"

#include <inttypes.h>
#include <math.h>

static void append_duration(GString *out, int64_t seconds) {
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    size_t unit = 0;
    while (seconds % units[unit].seconds)
        unit++;
    g_string_append_printf(out, "%" PRId64 " %s", seconds / units[unit].seconds, units[unit].name);
}

static void append_clock(GString *out, const Comparison *comparison, const Clock *clock) {
    g_string_append(out, "a clock: the time of ");
    if (clock->first_step > 0)
        g_string_append_printf(out, "transaction %" PRIu64,
                               comparison_index_of_step(comparison, (uint64_t)clock->first_step));
    else
        g_string_append(out, "the server's start");
    if (clock->last_step > MAX(clock->first_step, 0))
        g_string_append_printf(out, ", or of a later one up to %" PRIu64,
                               comparison_index_of_step(comparison, (uint64_t)clock->last_step));
    if (clock->offset_s)
        append_duration(g_string_append(out, clock->offset_s > 0 ? ", plus " : ", minus "),
                        ABS(clock->offset_s));
}

static void append_origin(GString *out, const Comparison *comparison, const Invariant *invariant) {
    ValueOrigin origin = value_origin(comparison, invariant);
    Span place = origin.place;
    size_t word = span_find(place, SPAN(" @"));
    g_string_append_printf(out, "%s ", origin.relation);
    g_string_append(out, word == SPAN_NOT_FOUND ? "" : "a word of ");
    size_t start = out->len;
    span_append(out, span_slice(place, 0, MIN(word, place.len)));
    // A key has a slash before a header's name too.
    if (span_starts_with(place, SPAN("response.headers /")))
        g_string_erase(out, (gssize)(start + strlen("response.headers ")), 1);
    g_string_append_printf(out, " in transaction %" PRIu64, origin.index);
}

static void append_range(GString *out, const NumberRange *range) {
    g_string_append(out, range->is_whole ? "a whole number" : "a number");
    if (isfinite(range->low))
        g_string_append_printf(out, " from %.15g", range->low);
    if (isfinite(range->high))
        g_string_append_printf(out, " up to %.15g", range->high);
}

static void append_form(GString *out, Comparison *comparison, ValuePair pair) {
    const TextForm *form = &pair.invariant->form;
    // The form of a secret is no secret, but its first bytes may be.
    TextForm shown = *form;
    shown.prefix = pair.invariant->is_secret ? SPAN_ABSENT : form->prefix;
    shown.letters = LETTERS_ANY;
    if (form_is_known(form))
        span_append(out, form_describe(&comparison->step.arena, &shown, pair.expected));
    else
        g_string_append(out, form->is_one_word    ? "any one word"
                             : form->may_be_blank ? "any text"
                                                  : "any text that is not blank");
    g_string_append(out, pair.invariant->claims ? ", whose claims are compared" : "");
}

static void append_invariant(GString *out, Comparison *comparison, ValuePair pair) {
    const Invariant *invariant = pair.invariant;
    switch (invariant->kind) {
    case INVARIANT_CLOCK:
        append_clock(out, comparison, &invariant->clock);
        if (invariant->origin.ptr)
            append_origin(g_string_append(out, "; and "), comparison, invariant);
        break;
    case INVARIANT_CONSTANT:
        g_string_append(out, "a secret that is always the same");
        break;
    case INVARIANT_ADDRESS:
        g_string_append(out, "the host's own address");
        break;
    case INVARIANT_STATE:
        g_string_append(out, "the host's own STATE");
        break;
    case INVARIANT_SAME_AS:
        append_origin(out, comparison, invariant);
        break;
    case INVARIANT_NUMBER:
        if (invariant->is_secret)
            g_string_append(out, "a number in the range of the samples");
        else
            append_range(out, &invariant->range);
        break;
    case INVARIANT_ONE_OF:
        g_string_append(out, "one of the values that the samples had");
        break;
    default:
        append_form(out, comparison, pair);
    }
    if (invariant->is_id)
        g_string_append(out, "; as an id, it names one thing throughout");
}

void explain_value(Comparison *comparison, Mark *mark, const Location *whole, ValuePair pair) {
    Arena *arena = &comparison->verdict->arena;
    bool is_ruled =
        comparison_ruled(comparison, pair.location, 0) & (TREAT_IGNORED | TREAT_VOLATILE);
    if (is_ruled)
        mark->invariant = SPAN("whatever a rule of yours allows");
    mark->is_constant = !is_ruled && !pair.invariant;
    if (!pair.invariant)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    append_invariant(text, comparison, pair);
    if (!is_ruled)
        mark->invariant = arena_copy(arena, span_of_buffer(text));
    location_append_key(key, whole);
    invariant_append_origin(g_string_truncate(text, 0), pair.invariant, comparison->position,
                            span_of_buffer(key));
    Observed samples = baseline_samples(comparison->options->baseline, span_of_buffer(text));
    mark->is_secret |= pair.invariant->is_secret;
    mark->sample_count = mark->is_secret ? 0 : samples.count;
    mark->samples = arena_new(arena, Span, mark->sample_count);
    for (size_t i = 0; i < mark->sample_count; i++)
        mark->samples[i] = arena_copy(arena, samples.items[i]);
}
