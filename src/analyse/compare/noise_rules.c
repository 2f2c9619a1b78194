#include "analyse/compare/noise_rules.h"

#include "analyse/compare/secrecy.h"
#include "core/message/placeholder.h"

typedef struct {
    Arena *arena;
    Redactor *redactor;
    GArray *rules;
} RuleWriter;

// A secret among the words of a place becomes a wildcard.
static Span without_secrets(const RuleWriter *writer, Span text) {
    g_autoptr(GString) scrubbed = g_string_new(NULL);
    secrecy_scrub(writer->redactor, scrubbed, text);
    GString *out = g_string_new(NULL);
    Span rest = span_of_buffer(scrubbed);
    for (Span found; (found = placeholder_find(rest)).ptr;) {
        size_t start = (size_t)(found.ptr - rest.ptr);
        span_append(out, span_slice(rest, 0, start));
        g_string_append_c(out, '*');
        rest = span_from(rest, start + found.len);
    }
    span_append(out, rest);
    return arena_adopt(writer->arena, out);
}

static void write_rule(const RuleWriter *writer, const Learnt *learnt, RuleKind kind,
                       unsigned qualifier) {
    GString *item = g_string_new(NULL);
    forgiving_append_item(item, without_secrets(writer, learnt->pointer),
                          without_secrets(writer, learnt->detail), qualifier);
    LearntRule rule = {without_secrets(writer, learnt->endpoint), kind,
                       arena_adopt(writer->arena, item)};
    g_array_append_val(writer->rules, rule);
}

static void write_rules(const RuleWriter *writer, const Learnt *learnt) {
    unsigned unsaved = learnt->unsaved;
    // These loosen a volatile place, and must not make one of a place that is not.
    if (!((unsaved | learnt->ruled) & TREAT_VOLATILE))
        unsaved &= ~(unsigned)(TREAT_ANY_ID | TREAT_ANY_FORMAT);
    if (unsaved & TREAT_UNORDERED)
        write_rule(writer, learnt, RULE_UNORDERED, 0);
    if (unsaved & TREAT_VOLATILE && !(unsaved & (TREAT_ANY_ID | TREAT_ANY_FORMAT)))
        write_rule(writer, learnt, RULE_VOLATILE, 0);
    for (unsigned flag = TREAT_ANY_ID; flag <= TREAT_OPTIONAL; flag <<= 1) {
        if (unsaved & flag)
            write_rule(writer, learnt, RULE_VOLATILE, flag);
    }
}

static int by_endpoint(const void *a, const void *b) {
    return span_compare(((const LearntRule *)a)->endpoint, ((const LearntRule *)b)->endpoint);
}

GArray *noise_as_rules(const Noise *noise, uint64_t before, Arena *arena, Redactor *redactor) {
    RuleWriter writer = {arena, redactor, g_array_new(FALSE, FALSE, sizeof(LearntRule))};
    for (guint i = 0; i < noise_learnt(noise)->len; i++) {
        const Learnt *learnt = noise_learnt(noise)->pdata[i];
        if (learnt->index < before)
            write_rules(&writer, learnt);
    }
    g_array_sort(writer.rules, by_endpoint);
    return writer.rules;
}
