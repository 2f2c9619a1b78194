#include "sanitise/redact/names.h"

#include "core/base/base64.h"
#include "core/base/words.h"
#include "decode/values/labels.h"
#include "decode/values/value_format.h"
#include "model/rules/pattern.h"
#include "sanitise/redact/credential.h"
#include "sanitise/redact/neighbours.h"

// Words that may follow a secret name and leave it one: password_new, token_hex, keys_base64.
#define QUALIFIERS                                                                                 \
    "new old current confirm confirmed confirmation again repeat repeated retype retyped verify "  \
    "plain plaintext clear value string hash hashed digest encrypted enc base b bin hex raw v "    \
    "sha md"

enum {
    REMEMBERED_BITS = 11,
    LONGEST_REMEMBERED = 40,
    SHORT_NAME = 4,
    MAX_QUALIFIERS = 3
};

typedef struct {
    size_t len; // 0 while the slot is empty
    char name[LONGEST_REMEMBERED];
    NameMatch match;
} Remembered;

typedef struct Wildcard {
    Span ending;
    bool is_word; // *_pin, which "spin" is not
    const Rule *rule;
    struct Wildcard *next;
} Wildcard;

struct Names {
    Arena arena;
    NameWatch watch;
    GHashTable *exact;   // the user's plain names, in lower case, to NameMatch
    GPtrArray *patterns; // the user's other rules, but for pointers
    GPtrArray *pointers;
    GHashTable *folded;       // default names without separators, to NameMatch
    Wildcard *wildcards[256]; // the defaults that start with *, by their last two letters
    GHashTable *weakened;     // Rule to its weaker copy
    GString *decoded;         // scratch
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
    const Rule *held = rule ? match->rule[rule->kind] : NULL;
    if (rule && (!held || held->takes > rule->takes))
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

static unsigned char slot_of_ending(Span folded) {
    return (unsigned char)(folded.ptr[folded.len - 2] * 26 + folded.ptr[folded.len - 1]);
}

static void add_wildcard(Names *names, const Rule *rule) {
    char buffer[LONGEST_FOLDED];
    Wildcard *wildcard = arena_new(&names->arena, Wildcard, 1);
    Span ending = arena_copy(&names->arena, name_fold(rule->pattern, buffer));
    *wildcard = (Wildcard){ending, rule->pattern.ptr[1] == '_', rule, NULL};
    Wildcard **link = &names->wildcards[slot_of_ending(ending)];
    while (*link)
        link = &(*link)->next;
    *link = wildcard;
}

void names_add(Names *names, const Rule *rule) {
    char buffer[LONGEST_FOLDED];
    Span pattern = rule->pattern;
    if (!rule->line && pattern.ptr[0] == '*') {
        add_wildcard(names, rule);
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

Names *names_new(NameWatch watch) {
    Names *names = g_new0(Names, 1);
    names->watch = watch;
    names->exact = span_table_new(g_free, NULL);
    names->folded = span_table_new(g_free, NULL);
    names->patterns = g_ptr_array_new();
    names->pointers = g_ptr_array_new();
    names->weakened = g_hash_table_new(NULL, NULL);
    names->decoded = g_string_new(NULL);
    return names;
}

void names_free(Names *names) {
    g_hash_table_unref(names->exact);
    g_hash_table_unref(names->folded);
    g_ptr_array_unref(names->patterns);
    g_ptr_array_unref(names->pointers);
    g_hash_table_unref(names->weakened);
    g_string_free(names->decoded, TRUE);
    arena_clear(&names->arena);
    g_free(names);
}

const Rule *names_weaken(Names *names, const Rule *rule) {
    if (!rule || rule->line || rule->takes != TAKE_ANY)
        return rule;
    Rule *copy = g_hash_table_lookup(names->weakened, rule);
    if (!copy) {
        copy = arena_new(&names->arena, Rule, 1);
        *copy = *rule;
        copy->takes = TAKE_TEXT;
        g_hash_table_insert(names->weakened, (gpointer)rule, copy);
    }
    return copy;
}

// The name up to the end of its last word that is no qualifier, and that word.
static Span stem_of(Span name, Span *last_word) {
    Span words[MAX_QUALIFIERS + 1];
    size_t count = 0;
    Span rest = name;
    for (Span word; name_take_word(&rest, &word);)
        words[count++ % G_N_ELEMENTS(words)] = word;
    *last_word = span_slice(name, 0, 0);
    for (size_t i = 0; i < MIN(count, G_N_ELEMENTS(words)); i++) {
        *last_word = words[(count - 1 - i) % G_N_ELEMENTS(words)];
        if (i + 1 == count || !word_is_among(*last_word, QUALIFIERS))
            break;
    }
    return span_slice(name, 0, (size_t)(last_word->ptr - name.ptr) + last_word->len);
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

static void offer_defaults(const Names *names, NameMatch *match, Span name, Span last_word) {
    char buffer[LONGEST_FOLDED];
    Span folded = name_fold(name, buffer);
    // s_id is not sid.
    if (folded.len > SHORT_NAME || span_ends_with_nocase(name, folded) ||
        span_starts_with_nocase(name, SPAN("X-")))
        offer_indexed(match, names->folded, folded);
    const Wildcard *wildcard = folded.len >= 2 ? names->wildcards[slot_of_ending(folded)] : NULL;
    for (; wildcard; wildcard = wildcard->next) {
        if (span_ends_with(folded, wildcard->ending) &&
            (!wildcard->is_word || span_equal_nocase(last_word, wildcard->ending)))
            offer(match, wildcard->rule);
    }
}

// What stands before "for" is what the value is, as in password_for_smtp. Only a sure name counts
// there, since pass_for_event is a ticket; and a keep does not, as in tiktok_for_business_token.
static void offer_before_for(Names *names, NameMatch *match, Span name) {
    NameMatch by_stem = {0};
    Span previous = SPAN_ABSENT;
    for (Span rest = name, word; name_take_word(&rest, &word); previous = word) {
        if (previous.ptr && rest.len && span_equal_nocase(word, SPAN("for"))) {
            offer_defaults(names, &by_stem, span_between(name.ptr, span_end(previous)), previous);
            break;
        }
    }
    const Rule *key = by_stem.rule[RULE_KEYS];
    if (!key || key->takes != TAKE_ANY || by_stem.rule[RULE_KEEP])
        return;
    for (size_t kind = 0; kind < RULE_KEEP; kind++)
        offer(match, names_weaken(names, by_stem.rule[kind]));
}

// Returns the name's last word.
static Span offer_defaults_and_stem(Names *names, NameMatch *match, Span name) {
    Span last_word;
    Span stem = stem_of(name, &last_word);
    offer_defaults(names, match, name, stem.len == name.len ? last_word : SPAN_ABSENT);
    NameMatch by_stem = {0};
    if (stem.len && stem.len < name.len)
        offer_defaults(names, &by_stem, stem, last_word);
    for (size_t kind = 0; kind <= RULE_KEEP; kind++)
        offer(match, names_weaken(names, by_stem.rule[kind]));
    offer_before_for(names, match, name);
    return last_word;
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

static NameMatch match_afresh(Names *names, Span name) {
    NameMatch match = {.ends_pointer = ends_pointer(names, name),
                       .needs_neighbour = name_needs_neighbour(name),
                       .needs_label = name_needs_label(name),
                       .is_watched = names->watch && names->watch(name)};
    NameMatch defaults = {0};
    g_autoptr(GString) header = header_of_variable(name);
    Span component = header ? span_of_buffer(header) : last_component(name);
    offer_users(names, &match, name);
    Topic topic = name_topic(name, offer_defaults_and_stem(names, &defaults, name));
    if (component.len && component.len < name.len) {
        offer_users(names, &match, component);
        offer_defaults_and_stem(names, &defaults, component);
        match.needs_label |= name_needs_label(component);
    }
    if (!defaults.rule[RULE_KEEP]) {
        for (size_t kind = 0; kind < RULE_KEEP; kind++)
            offer(&match, defaults.rule[kind]);
        const Rule *key = defaults.rule[RULE_KEYS];
        match.topic =
            !key ? topic : MAX(topic, key->takes == TAKE_RANDOM ? TOPIC_LOGIN : TOPIC_TOKENS);
    }
    match.names_something = match.ends_pointer || match.topic;
    for (size_t kind = 0; kind <= RULE_KEEP; kind++)
        match.names_something |= match.rule[kind] != NULL;
    match.matters = match.names_something || match.needs_label || match.needs_neighbour;
    match.is_password = match.matters && names_password(name);
    return match;
}

// Apart, so that a name that is remembered pays for no stack frame.
__attribute__((noinline)) static const NameMatch *match_and_keep(Names *names, Span name,
                                                                 Remembered *slot) {
    NameMatch *kept = slot ? &slot->match : &names->latest;
    *kept = name.len ? match_afresh(names, name) : (NameMatch){0};
    if (slot) {
        slot->len = name.len;
        memcpy(slot->name, name.ptr, name.len);
    }
    return kept;
}

const NameMatch *names_match(Names *names, Span name) {
    if (!name.len || name.len > LONGEST_REMEMBERED)
        return match_and_keep(names, name, NULL);
    // A collision only costs a fresh match, so a few bytes are hash enough.
    const unsigned char *bytes = (const unsigned char *)name.ptr;
    uint32_t sample = (uint32_t)bytes[0] | (uint32_t)bytes[name.len / 2] << 8 |
                      (uint32_t)bytes[name.len - 1] << 16 |
                      (uint32_t)(name.len + bytes[name.len * 3 / 4] * 7U) << 24;
    Remembered *slot = &names->remembered[sample * 0x9e3779b1U >> (32 - REMEMBERED_BITS)];
    return span_equal_short((Span){slot->name, slot->len}, name)
               ? &slot->match
               : match_and_keep(names, name, slot);
}

// Some stores give a key in base64, as they do its value.
const NameMatch *names_match_label(Names *names, Span label) {
    bool is_sentence = span_until(label, span_until(label, 0, " ") + 1, " ") < label.len;
    const NameMatch *match = names_match(names, is_sentence ? SPAN_ABSENT : label);
    if (match->matters || label.len % 4 || !value_fits_format(label, VALUE_FORMAT_BASE64))
        return match;
    base64_decode_append(g_string_truncate(names->decoded, 0), label);
    Span decoded = span_of_buffer(names->decoded);
    return span_skip_alnum(decoded, 0, "/_-.:") == decoded.len ? names_match(names, decoded)
                                                               : match;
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
