#include "analyse/baseline/compare_rules.h"

#include "decode/document/selector.h"
#include "decode/document/word_context.h"
#include "model/endpoint/endpoint.h"
#include "model/rules/pattern.h"
#include "model/rules/word_index.h"

typedef struct {
    const Rule *rule;
    Span place;
    Span detail; // absent for the whole place
    const Selector *selector;
    unsigned treatment;
    bool fired;
} Clause;

// The clauses of one section.
typedef struct {
    const Rule *first;
    WordIndex *clauses;
    GPtrArray *selectors; // of Clause
} SectionClauses;

// A location as rules speak of it.
typedef struct {
    const Location *location;
    Span exact;   // a header's name or a pointer
    Span general; // the same, with * for positions and ids
    Span numbers; // the same as `general` in Protocol Buffers, by the fields' numbers; else absent
    Span details[CONTEXT_WIDTHS];
    size_t detail_count;
    const Headers *headers; // of the answer: a name that is among them means the header
} RulePlace;

struct CompareRules {
    const Rules *rules;
    Arena arena;
    GPtrArray *clauses;
    GPtrArray *patterns;   // the sections that must be tried one by one
    GHashTable *by_name;   // lower-case "method endpoint action" to its section, which it owns
    GPtrArray *selected;   // of SectionClauses
    GPtrArray *candidates; // of Clause
    const Headers *headers;
    GString *texts[3 + CONTEXT_WIDTHS];
};

static const struct {
    const char *text;
    unsigned flag;
    unsigned implies;
} qualifiers[] = {{" (any id)", TREAT_ANY_ID, TREAT_VOLATILE},
                  {" (any format)", TREAT_ANY_FORMAT, TREAT_VOLATILE},
                  {" (any length)", TREAT_ANY_LENGTH, 0},
                  {" (any bytes)", TREAT_ANY_BYTES, 0},
                  {" (optional)", TREAT_OPTIONAL, 0}};

static Clause read_clause(const Rule *rule) {
    Clause clause = {.rule = rule, .place = rule->pattern};
    clause.treatment = rule->kind == RULE_IGNORE ? TREAT_IGNORED
                       : rule->kind == RULE_UNORDERED
                           ? TREAT_UNORDERED
                           : TREAT_VOLATILE | TREAT_ANY_LENGTH | TREAT_ANY_BYTES;
    for (size_t i = 0; rule->kind == RULE_VOLATILE && i < G_N_ELEMENTS(qualifiers); i++) {
        if (span_ends_with_nocase(rule->pattern, span_of_string(qualifiers[i].text))) {
            clause.place.len -= strlen(qualifiers[i].text);
            clause.treatment = qualifiers[i].flag | qualifiers[i].implies;
        }
    }
    Span text = clause.place;
    size_t colon = span_find(text, SPAN(": "));
    if (colon != SPAN_NOT_FOUND) {
        clause.place = span_slice(text, 0, colon);
        clause.detail = span_trim(span_from(text, colon + 1));
    } else if (!rule_is_pointer(rule) && span_find(text, SPAN("{}")) != SPAN_NOT_FOUND) {
        clause.place = SPAN("/");
        clause.detail = text;
    }
    return clause;
}

static Span name_of(CompareRules *rules, Span method, Span endpoint, Span action) {
    GString *name = g_string_truncate(rules->texts[0], 0);
    span_append(name, method);
    span_append(g_string_append_c(name, ' '), endpoint);
    span_append(g_string_append_c(name, '\n'), action);
    return span_of_buffer(g_string_ascii_down(name));
}

static bool is_literal(Span text) {
    return text.len && span_until(text, 0, "*{%?") == text.len;
}

static SectionClauses *section_of(CompareRules *rules, const Rule *rule) {
    Span name = name_of(rules, rule->method, rule->endpoint, rule->action);
    SectionClauses *section = g_hash_table_lookup(rules->by_name, &name);
    if (section)
        return section;
    section = arena_new(&rules->arena, SectionClauses, 1);
    *section = (SectionClauses){rule, word_index_new(), g_ptr_array_new()};
    g_hash_table_insert(rules->by_name, span_dup(name), section);
    if (!is_literal(rule->method) || !is_literal(rule->endpoint) || rule->action.ptr)
        g_ptr_array_add(rules->patterns, section);
    return section;
}

static void section_clear(void *item) {
    SectionClauses *section = item;
    word_index_free(section->clauses);
    g_ptr_array_unref(section->selectors);
}

static bool add_clause(CompareRules *rules, const Rule *rule, GError **error) {
    Clause *clause = arena_new(&rules->arena, Clause, 1);
    *clause = read_clause(rule);
    g_ptr_array_add(rules->clauses, clause);
    SectionClauses *section = section_of(rules, rule);
    Span text = rule->pattern;
    if (!span_starts_with_nocase(text, SPAN("css(")) || !span_ends_with(text, SPAN(")"))) {
        word_index_add(section->clauses, (Span[]){clause->place, clause->detail}, 2, clause);
        return true;
    }
    g_ptr_array_add(section->selectors, clause);
    clause->selector =
        selector_parse(&rules->arena, span_slice(text, strlen("css("), text.len - 1), error);
    if (!clause->selector)
        g_prefix_error(error, "%s, line %u: ", rules->rules->path, rule->line);
    return clause->selector != NULL;
}

CompareRules *compare_rules_new(const Rules *file, GError **error) {
    g_autoptr(CompareRules) rules = g_new(CompareRules, 1);
    *rules = (CompareRules){.rules = file,
                            .clauses = g_ptr_array_new(),
                            .patterns = g_ptr_array_new(),
                            .by_name = span_table_new(g_free, section_clear),
                            .selected = g_ptr_array_new(),
                            .candidates = g_ptr_array_new()};
    for (size_t i = 0; i < G_N_ELEMENTS(rules->texts); i++)
        rules->texts[i] = g_string_new(NULL);
    for (size_t i = 0; i < file->rules->len; i++) {
        const Rule *rule = rules_at(file, i);
        bool is_ours = rule->kind == RULE_IGNORE || rule->kind == RULE_UNORDERED ||
                       rule->kind == RULE_VOLATILE;
        if (is_ours && !add_clause(rules, rule, error))
            return NULL;
    }
    return g_steal_pointer(&rules);
}

void compare_rules_free(CompareRules *rules) {
    g_ptr_array_unref(rules->clauses);
    g_ptr_array_unref(rules->patterns);
    g_ptr_array_unref(rules->selected);
    g_ptr_array_unref(rules->candidates);
    g_hash_table_unref(rules->by_name);
    for (size_t i = 0; i < G_N_ELEMENTS(rules->texts); i++)
        g_string_free(rules->texts[i], TRUE);
    arena_clear(&rules->arena);
    g_free(rules);
}

void compare_rules_select(CompareRules *rules, const Message *request, Span action,
                          const Message *answer) {
    static const Headers none;
    g_ptr_array_set_size(rules->selected, 0);
    rules->headers = answer ? &answer->headers : &none;
    if (!rules->clauses->len)
        return;
    for (guint i = 0; i < rules->patterns->len; i++) {
        SectionClauses *section = rules->patterns->pdata[i];
        if (rule_applies(section->first, request, action))
            g_ptr_array_add(rules->selected, section);
    }
    Span name = name_of(rules, endpoint_method(request), endpoint_path(request), SPAN_ABSENT);
    SectionClauses *own = g_hash_table_lookup(rules->by_name, &name);
    if (own)
        g_ptr_array_add(rules->selected, own);
}

bool compare_rules_apply(const CompareRules *rules) {
    return rules->selected->len > 0;
}

static bool is_header(Span pattern, const Headers *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        if (pattern_matches(pattern, headers->items[i].name))
            return true;
    }
    return false;
}

static bool names_a_member(Span pattern, Span pointer, bool inside) {
    for (Span segment; span_split(&pointer, '/', &segment);) {
        segment = span_from(segment, span_at(segment, 0) == '@');
        if (segment.len && (inside || !pointer.ptr) && pattern_matches(pattern, segment))
            return true;
    }
    return false;
}

static bool place_matches(Span pattern, const RulePlace *place, bool inside) {
    if (place->location->in_head)
        return pattern_matches(pattern, place->exact) ||
               (inside && place->detail_count && pattern_matches(pattern, place->details[0]));
    if (span_at(pattern, 0) != '/')
        return names_a_member(pattern, place->numbers.ptr ? place->general : place->exact,
                              inside) &&
               !is_header(pattern, place->headers);
    if (pattern.len == 1 && (inside || !place->exact.len || place->location->line))
        return true;
    return pattern_matches_pieces(pattern, place->exact, '/', inside) ||
           pattern_matches_pieces(pattern, place->general, '/', inside) ||
           (place->numbers.ptr && pattern_matches_pieces(pattern, place->numbers, '/', inside));
}

static size_t count_spaces(Span text) {
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.ptr[i] == ' ';
    return count;
}

// The words on each side of {} are matched outwards, as far as the pattern goes.
static bool context_matches(Span pattern, Span context) {
    size_t wanted = count_spaces(span_slice(pattern, 0, span_find(pattern, SPAN("{}"))));
    size_t mark = span_find(context, SPAN("{}"));
    if (mark == SPAN_NOT_FOUND)
        return false;
    Span dropped;
    for (size_t before = count_spaces(span_slice(context, 0, mark)); before > wanted; before--)
        span_split(&context, ' ', &dropped);
    return pattern_matches_pieces(pattern, context, ' ', true);
}

static bool clause_matches(const Clause *clause, const RulePlace *place) {
    bool inside = clause->treatment & (TREAT_IGNORED | TREAT_VOLATILE);
    if (!place_matches(clause->place, place, inside && !clause->detail.ptr))
        return false;
    for (size_t i = 0; clause->detail.ptr && i < place->detail_count; i++) {
        bool is_cookie = place->location->in_head && clause->treatment == TREAT_IGNORED;
        bool is_context = span_find(clause->detail, SPAN("{}")) != SPAN_NOT_FOUND;
        if (is_context ? context_matches(clause->detail, place->details[i])
                       : pattern_matches_pieces(clause->detail, place->details[i], ' ', is_cookie))
            return true;
    }
    return !clause->detail.ptr;
}

static RulePlace describe(CompareRules *rules, const Location *location) {
    RulePlace place = {.location = location, .headers = rules->headers};
    location_append(g_string_truncate(rules->texts[0], 0), location, STYLE_OF_RULE, false);
    location_append(g_string_truncate(rules->texts[1], 0), location, STYLE_OF_RULE, true);
    place.exact = span_of_buffer(rules->texts[0]);
    place.general = span_of_buffer(rules->texts[1]);
    if (location->node && location->node->protobuf) {
        GString *numbers = g_string_truncate(rules->texts[2 + CONTEXT_WIDTHS], 0);
        location_append(numbers, location, STYLE_OF_NUMBERS, true);
        place.numbers = span_of_buffer(numbers);
    }
    for (unsigned width = 0; width < (location_has_context(location) ? CONTEXT_WIDTHS : 1);
         width++) {
        location_append_detail(g_string_truncate(rules->texts[2 + width], 0), location, width);
        place.details[width] = span_of_buffer(rules->texts[2 + width]);
        place.detail_count += place.details[width].len > 0;
    }
    return place;
}

static bool is_selected(const Selector *selector, const Node *node) {
    while (node && !selector_matches(selector, node))
        node = node->parent;
    return node != NULL;
}

unsigned compare_rules_treatment(CompareRules *rules, const Location *location, unsigned firing) {
    // A status is never forgiven.
    if (!rules->selected->len ||
        (!location->parent && !span_ends_with(location->name, SPAN(".body"))))
        return 0;
    RulePlace place = describe(rules, location);
    Span texts[3 + CONTEXT_WIDTHS] = {place.exact, place.general, place.numbers};
    memcpy(texts + 3, place.details, sizeof place.details);
    GPtrArray *candidates = rules->candidates;
    g_ptr_array_set_size(candidates, 0);
    for (guint i = 0; i < rules->selected->len; i++) {
        SectionClauses *section = rules->selected->pdata[i];
        word_index_find(section->clauses, texts, 3 + place.detail_count, candidates);
        g_ptr_array_extend(candidates, section->selectors, NULL, NULL);
    }
    unsigned treatment = 0;
    for (guint i = 0; i < candidates->len; i++) {
        Clause *clause = candidates->pdata[i];
        if (clause->selector ? is_selected(clause->selector, location->line)
                             : clause_matches(clause, &place)) {
            treatment |= clause->treatment;
            clause->fired |= (clause->treatment & firing) != 0;
        }
    }
    return treatment;
}

bool compare_rules_has_fired(const CompareRules *rules, size_t position) {
    return ((const Clause *)rules->clauses->pdata[position])->fired;
}

void compare_rules_forget_use(CompareRules *rules) {
    for (guint i = 0; i < rules->clauses->len; i++)
        ((Clause *)rules->clauses->pdata[i])->fired = false;
}

void compare_rules_list_unused(const CompareRules *rules, GPtrArray *lines) {
    for (guint i = 0; i < rules->clauses->len; i++) {
        const Clause *clause = rules->clauses->pdata[i];
        const Rule *rule = clause->rule;
        if (!clause->fired && rule->line)
            g_ptr_array_add(lines,
                            g_strdup_printf("%s, line %u: %s = %s", rules->rules->path, rule->line,
                                            rule_kind_name(rule->kind), rule->pattern.ptr));
    }
}

// Stars stay wildcards. The file is UTF-8, and ": " would begin a detail.
static void append_pattern(GString *out, Span text) {
    bool is_utf8 = span_is_utf8(text);
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        bool at_edge = i == 0 || i + 1 == text.len;
        if (byte == '*' || (!is_utf8 && (unsigned char)byte >= 0x80) ||
            (byte == ' ' && (at_edge || text.ptr[i - 1] == ':')))
            g_string_append_c(out, '*');
        else if (byte == ' ')
            g_string_append_c(out, ' ');
        else
            pattern_append_literal(out, span_slice(text, i, i + 1));
    }
}

void compare_rules_append_item(GString *out, Span place, Span detail, unsigned qualifier) {
    append_pattern(out, place.len || detail.len ? place : SPAN("/"));
    if (place.len && detail.len)
        g_string_append(out, ": ");
    append_pattern(out, detail);
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++) {
        if (qualifiers[i].flag == qualifier)
            g_string_append(out, qualifiers[i].text);
    }
}
