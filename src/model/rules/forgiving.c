#include "model/rules/forgiving.h"

#include "model/endpoint/endpoint.h"
#include "model/rules/pattern.h"
#include "model/rules/word_index.h"

typedef struct {
    const Rule *rule;
    Span place;
    Span detail; // absent for the whole place
    unsigned treatment;
    bool fired;
} Clause;

// The clauses of one section.
typedef struct {
    Span method;
    Span endpoint;
    WordIndex *clauses;
} SectionClauses;

struct Forgiving {
    const Rules *rules;
    Arena arena;
    GPtrArray *clauses;
    GPtrArray *scopes;     // all of them
    GPtrArray *patterns;   // the scopes that must be tried one by one
    GHashTable *by_name;   // lower-case "method endpoint" to its scope
    GPtrArray *selected;   // of SectionClauses
    GPtrArray *candidates; // of Clause
    GString *name;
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

static Span name_of(Forgiving *forgiving, Span method, Span endpoint) {
    span_append(g_string_truncate(forgiving->name, 0), method);
    span_append(g_string_append_c(forgiving->name, ' '), endpoint);
    return span_of_buffer(g_string_ascii_down(forgiving->name));
}

static bool is_literal(Span text) {
    return text.len && span_until(text, 0, "*{%?") == text.len;
}

static SectionClauses *scope_for(Forgiving *forgiving, const Rule *rule) {
    Span name = name_of(forgiving, rule->method, rule->endpoint);
    SectionClauses *scope = g_hash_table_lookup(forgiving->by_name, &name);
    if (scope)
        return scope;
    scope = arena_new(&forgiving->arena, SectionClauses, 1);
    *scope = (SectionClauses){rule->method, rule->endpoint, word_index_new()};
    g_ptr_array_add(forgiving->scopes, scope);
    g_hash_table_insert(forgiving->by_name, span_dup(name), scope);
    if (!is_literal(rule->method) || !is_literal(rule->endpoint))
        g_ptr_array_add(forgiving->patterns, scope);
    return scope;
}

static void scope_clear(void *scope) {
    word_index_free(((SectionClauses *)scope)->clauses);
}

Forgiving *forgiving_new(const Rules *rules) {
    Forgiving *forgiving = g_new(Forgiving, 1);
    *forgiving = (Forgiving){.rules = rules,
                             .clauses = g_ptr_array_new(),
                             .scopes = g_ptr_array_new_with_free_func(scope_clear),
                             .patterns = g_ptr_array_new(),
                             .by_name = span_table_new(g_free, NULL),
                             .selected = g_ptr_array_new(),
                             .candidates = g_ptr_array_new(),
                             .name = g_string_new(NULL)};
    for (size_t i = 0; i < rules->rules->len; i++) {
        const Rule *rule = rules_at(rules, i);
        if (rule->kind != RULE_IGNORE && rule->kind != RULE_UNORDERED &&
            rule->kind != RULE_VOLATILE)
            continue;
        Clause *clause = arena_new(&forgiving->arena, Clause, 1);
        *clause = read_clause(rule);
        g_ptr_array_add(forgiving->clauses, clause);
        const Span patterns[] = {clause->place, clause->detail};
        word_index_add(scope_for(forgiving, rule)->clauses, patterns, G_N_ELEMENTS(patterns),
                       clause);
    }
    return forgiving;
}

void forgiving_free(Forgiving *forgiving) {
    g_ptr_array_unref(forgiving->clauses);
    g_ptr_array_unref(forgiving->scopes);
    g_ptr_array_unref(forgiving->patterns);
    g_ptr_array_unref(forgiving->selected);
    g_ptr_array_unref(forgiving->candidates);
    g_hash_table_unref(forgiving->by_name);
    g_string_free(forgiving->name, TRUE);
    arena_clear(&forgiving->arena);
    g_free(forgiving);
}

bool forgiving_select(Forgiving *forgiving, const Message *request) {
    g_ptr_array_set_size(forgiving->selected, 0);
    if (!forgiving->clauses->len)
        return false;
    for (guint i = 0; i < forgiving->patterns->len; i++) {
        SectionClauses *scope = forgiving->patterns->pdata[i];
        if (!scope->endpoint.ptr || endpoint_matches(scope->method, scope->endpoint, request))
            g_ptr_array_add(forgiving->selected, scope);
    }
    Span name = name_of(forgiving, endpoint_method(request), endpoint_path(request));
    SectionClauses *own = g_hash_table_lookup(forgiving->by_name, &name);
    if (own)
        g_ptr_array_add(forgiving->selected, own);
    return forgiving->selected->len > 0;
}

// With `inside`, the text may go on past the pattern.
static bool pieces_match(Span pattern, Span text, char separator, bool inside) {
    for (Span wanted, piece; span_split(&pattern, separator, &wanted);) {
        if (!span_split(&text, separator, &piece) || !pattern_matches(wanted, piece))
            return false;
    }
    return inside || !text.ptr;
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
    if (place->in_head)
        return pattern_matches(pattern, place->exact) ||
               (inside && place->detail_count && pattern_matches(pattern, place->details[0]));
    if (span_at(pattern, 0) != '/')
        return names_a_member(pattern, place->exact, inside) && !is_header(pattern, place->headers);
    if (pattern.len == 1 && (inside || !place->exact.len))
        return true;
    return pieces_match(pattern, place->exact, '/', inside) ||
           pieces_match(pattern, place->general, '/', inside);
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
    return pieces_match(pattern, context, ' ', true);
}

static bool clause_matches(const Clause *clause, const RulePlace *place) {
    bool inside = clause->treatment & (TREAT_IGNORED | TREAT_VOLATILE);
    if (!place_matches(clause->place, place, inside && !clause->detail.ptr))
        return false;
    for (size_t i = 0; clause->detail.ptr && i < place->detail_count; i++) {
        bool is_cookie = place->in_head && clause->treatment == TREAT_IGNORED;
        bool is_context = span_find(clause->detail, SPAN("{}")) != SPAN_NOT_FOUND;
        if (is_context ? context_matches(clause->detail, place->details[i])
                       : pieces_match(clause->detail, place->details[i], ' ', is_cookie))
            return true;
    }
    return !clause->detail.ptr;
}

unsigned forgiving_treatment(Forgiving *forgiving, const RulePlace *place, unsigned firing) {
    Span texts[2 + MAX_DETAILS] = {place->exact, place->general};
    memcpy(texts + 2, place->details, sizeof place->details);
    GPtrArray *candidates = forgiving->candidates;
    g_ptr_array_set_size(candidates, 0);
    for (guint i = 0; i < forgiving->selected->len; i++) {
        const SectionClauses *scope = forgiving->selected->pdata[i];
        word_index_find(scope->clauses, texts, 2 + place->detail_count, candidates);
    }
    unsigned treatment = 0;
    for (guint i = 0; i < candidates->len; i++) {
        Clause *clause = candidates->pdata[i];
        if (clause_matches(clause, place)) {
            treatment |= clause->treatment;
            clause->fired |= (clause->treatment & firing) != 0;
        }
    }
    return treatment;
}

void forgiving_list_unused(const Forgiving *forgiving, GPtrArray *lines) {
    for (guint i = 0; i < forgiving->clauses->len; i++) {
        const Clause *clause = forgiving->clauses->pdata[i];
        const Rule *rule = clause->rule;
        if (!clause->fired && rule->line)
            g_ptr_array_add(lines, g_strdup_printf("%s, line %u: %s = %s", forgiving->rules->path,
                                                   rule->line, rule_kind_name(rule->kind),
                                                   rule->pattern.ptr));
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

void forgiving_append_item(GString *out, Span place, Span detail, unsigned qualifier) {
    append_pattern(out, place.len || detail.len ? place : SPAN("/"));
    if (place.len && detail.len)
        g_string_append(out, ": ");
    append_pattern(out, detail);
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++) {
        if (qualifiers[i].flag == qualifier)
            g_string_append(out, qualifiers[i].text);
    }
}
