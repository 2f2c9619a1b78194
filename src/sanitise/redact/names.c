#include "sanitise/redact/names.h"

#include "model/rules/pattern.h"

enum {
    REMEMBERED_BITS = 10,
    LONGEST_REMEMBERED = 40,
    SHORT_NAME = 4
};

typedef struct {
    size_t len; // 0 while the slot is empty
    char name[LONGEST_REMEMBERED];
    NameMatch match;
} Remembered;

typedef struct {
    Span ending;
    const Rule *rule;
} Wildcard;

struct Names {
    Arena arena;
    GHashTable *exact;   // the user's plain names, in lower case, to NameMatch
    GPtrArray *patterns; // the user's other rules, but for pointers
    GPtrArray *pointers;
    GHashTable *folded; // default names without separators, to NameMatch
    GArray *wildcards;  // the defaults that start with *
    NameMatch latest;
    Remembered remembered[1 << REMEMBERED_BITS];
};

Span name_fold(Span name, char folded[LONGEST_FOLDED]) {
    size_t start = LONGEST_FOLDED;
    for (size_t i = name.len; i-- > 0 && start > 0;) {
        if (g_ascii_isalnum(name.ptr[i]) || (unsigned char)name.ptr[i] >= 0x80)
            folded[--start] = g_ascii_tolower(name.ptr[i]);
    }
    return (Span){folded + start, LONGEST_FOLDED - start};
}

static void offer(NameMatch *match, const Rule *rule) {
    if (rule && !match->rule[rule->kind])
        match->rule[rule->kind] = rule;
}

static void index_rule(Names *names, GHashTable *table, Span name, const Rule *rule) {
    NameMatch *match = g_hash_table_lookup(table, &name);
    if (!match) {
        match = arena_new(&names->arena, NameMatch, 1);
        g_hash_table_insert(table, span_dup(name), match);
    }
    offer(match, rule);
}

static void offer_indexed(NameMatch *match, GHashTable *table, Span name) {
    const NameMatch *indexed = g_hash_table_lookup(table, &name);
    for (size_t kind = 0; indexed && kind <= RULE_KEEP; kind++)
        offer(match, indexed->rule[kind]);
}

static void add_rule(Names *names, const Rule *rule) {
    char buffer[LONGEST_FOLDED];
    Span pattern = rule->pattern;
    if (!rule->line && pattern.ptr[0] == '*') {
        Wildcard wildcard = {arena_copy(&names->arena, name_fold(pattern, buffer)), rule};
        g_array_append_val(names->wildcards, wildcard);
    } else if (!rule->line) {
        index_rule(names, names->folded, name_fold(pattern, buffer), rule);
    } else if (rule_is_pointer(rule)) {
        g_ptr_array_add(names->pointers, (gpointer)rule);
    } else if (span_until(pattern, 0, "*\\") < pattern.len) {
        g_ptr_array_add(names->patterns, (gpointer)rule);
    } else {
        g_autofree char *lower = g_ascii_strdown(pattern.ptr, -1);
        index_rule(names, names->exact, span_of_string(lower), rule);
    }
}

Names *names_new(const Rules *rules) {
    Names *names = g_new0(Names, 1);
    names->exact = span_table_new(g_free, NULL);
    names->folded = span_table_new(g_free, NULL);
    names->patterns = g_ptr_array_new();
    names->pointers = g_ptr_array_new();
    names->wildcards = g_array_new(FALSE, FALSE, sizeof(Wildcard));
    for (size_t i = 0; i < rules->rules->len; i++) {
        if (rules_at(rules, i)->kind <= RULE_KEEP && rules_at(rules, i)->kind != RULE_FORMATS)
            add_rule(names, rules_at(rules, i));
    }
    return names;
}

void names_free(Names *names) {
    g_hash_table_unref(names->exact);
    g_hash_table_unref(names->folded);
    g_ptr_array_unref(names->patterns);
    g_ptr_array_unref(names->pointers);
    g_array_unref(names->wildcards);
    arena_clear(&names->arena);
    g_free(names);
}

static void offer_users(const Names *names, NameMatch *match, Span name) {
    if (g_hash_table_size(names->exact)) {
        g_autoptr(GString) lower =
            g_string_ascii_down(g_string_new_len(name.ptr, (gssize)name.len));
        offer_indexed(match, names->exact, span_of_buffer(lower));
    }
    for (guint i = 0; i < names->patterns->len; i++) {
        const Rule *rule = names->patterns->pdata[i];
        if (pattern_matches(rule->pattern, name))
            offer(match, rule);
    }
}

static void offer_defaults(const Names *names, NameMatch *match, Span name) {
    char buffer[LONGEST_FOLDED];
    Span folded = name_fold(name, buffer);
    // s_id is not sid.
    if (folded.len > SHORT_NAME || span_ends_with_nocase(name, folded) ||
        span_starts_with_nocase(name, SPAN("X-")))
        offer_indexed(match, names->folded, folded);
    for (guint i = 0; i < names->wildcards->len; i++) {
        const Wildcard *wildcard = &g_array_index(names->wildcards, Wildcard, i);
        if (span_ends_with(folded, wildcard->ending))
            offer(match, wildcard->rule);
    }
}

// "sid" of user[sid], auth.sid, ns:sid and sid[0].
static Span last_component(Span name) {
    size_t end = name.len;
    if (span_ends_with(name, SPAN("]"))) {
        while (end > 0 && byte_in(name.ptr[end - 1], "[]0123456789"))
            end--;
    }
    size_t start = end;
    while (start > 0 && !byte_in(name.ptr[start - 1], "[.:;?/"))
        start--;
    return span_slice(name, start, end);
}

// CGI and WSGI, whose variables error pages list, call the header X-Key HTTP_X_KEY.
static GString *header_of_variable(Span name) {
    if (!span_starts_with(name, SPAN("HTTP_")))
        return NULL;
    GString *header = g_string_new(NULL);
    span_append(header, span_from(name, strlen("HTTP_")));
    g_strdelimit(header->str, "_", '-');
    return header;
}

static bool ends_pointer(const Names *names, Span name) {
    for (guint i = 0; i < names->pointers->len; i++) {
        const Rule *rule = names->pointers->pdata[i];
        Span last = span_of_string(strrchr(rule->pattern.ptr, '/') + 1);
        if (span_until(last, 0, "~@") < last.len || pattern_matches(last, name))
            return true;
    }
    return false;
}

__attribute__((noinline)) static NameMatch match_afresh(const Names *names, Span name) {
    NameMatch match = {.ends_pointer = ends_pointer(names, name)};
    NameMatch defaults = {0};
    g_autoptr(GString) header = header_of_variable(name);
    Span component = header ? span_of_buffer(header) : last_component(name);
    offer_users(names, &match, name);
    offer_defaults(names, &defaults, name);
    if (component.len && component.len < name.len) {
        offer_users(names, &match, component);
        offer_defaults(names, &defaults, component);
    }
    for (size_t kind = 0; kind < RULE_KEEP && !defaults.rule[RULE_KEEP]; kind++)
        offer(&match, defaults.rule[kind]);
    match.matters = match.ends_pointer;
    for (size_t kind = 0; kind <= RULE_KEEP; kind++)
        match.matters |= match.rule[kind] != NULL;
    return match;
}

// Names are short, and a call to memcmp would cost more than the comparison.
static inline bool same_name(const char *a, const char *b, size_t len) {
    if (len < 4)
        return a[0] == b[0] && a[len / 2] == b[len / 2] && a[len - 1] == b[len - 1];
    for (size_t at = 0; at + 4 < len; at += 4) {
        if (memcmp(a + at, b + at, 4) != 0)
            return false;
    }
    return memcmp(a + len - 4, b + len - 4, 4) == 0;
}

const NameMatch *names_match(Names *names, Span name) {
    if (!name.len || name.len > LONGEST_REMEMBERED) {
        names->latest = name.len ? match_afresh(names, name) : (NameMatch){0};
        return &names->latest;
    }
    // A collision only costs a fresh match, so a few bytes are hash enough.
    const unsigned char *bytes = (const unsigned char *)name.ptr;
    uint32_t sample = (uint32_t)bytes[0] | (uint32_t)bytes[name.len / 2] << 8 |
                      (uint32_t)bytes[name.len - 1] << 16 |
                      (uint32_t)(name.len + bytes[name.len * 3 / 4] * 7U) << 24;
    Remembered *slot = &names->remembered[sample * 0x9e3779b1U >> (32 - REMEMBERED_BITS)];
    if (slot->len != name.len || !same_name(slot->name, name.ptr, name.len)) {
        slot->len = name.len;
        memcpy(slot->name, name.ptr, name.len);
        slot->match = match_afresh(names, name);
    }
    return &slot->match;
}

bool names_have_pointers(const Names *names) {
    return names->pointers->len > 0;
}

const Rule *names_match_pointer(const Names *names, RuleKind kind, Span pointer) {
    for (guint i = 0; i < names->pointers->len; i++) {
        const Rule *rule = names->pointers->pdata[i];
        if (rule->kind == kind && pattern_matches_pointer(rule->pattern, pointer))
            return rule;
    }
    return NULL;
}
