#include "sanitise/redact/announced.h"

#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/values/long_runs.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/links.h"

#define TOKEN_MARKS "-_+/.|~"

enum {
    SHORTEST = 12,
    SHORTEST_IN_A_LIST = 20,
    JUDGED_BYTES = 256,
    LONGEST_LEAD = 160
};

typedef struct {
    Names *names;
    GHashTable *ids;
    const Field *field;
    HolderVisitor visit;
    void *context;
} AnnouncedSearch;

// Takes punctuation and opening tags off the end.
static Span without_gap(Span lead) {
    while (lead.len) {
        const char *tag = span_ends_with(lead, SPAN(">")) ? memrchr(lead.ptr, '<', lead.len) : NULL;
        if (tag && tag[1] != '/')
            lead = span_between(lead.ptr, tag);
        else if (byte_in(lead.ptr[lead.len - 1], " \t:,\"'`\\"))
            lead.len--;
        else
            break;
    }
    return lead;
}

static Span take_last_name(Span *lead) {
    *lead = without_gap(*lead);
    size_t start = lead->len;
    while (start > 0 &&
           (g_ascii_isalnum(lead->ptr[start - 1]) || byte_in(lead->ptr[start - 1], "-_")))
        start--;
    Span name = span_from(*lead, start);
    lead->len = start;
    return name;
}

static bool is_announced(Names *names, Span lead, Span gap, Span word) {
    Span name = take_last_name(&lead);
    if (span_equal_nocase(name, SPAN("is")))
        name = take_last_name(&lead);
    if (span_equal_nocase(name, SPAN("key")) && span_ends_with(lead, SPAN(" ")))
        name = span_between(take_last_name(&lead).ptr, span_end(name));
    if (span_equal_nocase(name, SPAN("Bearer")))
        return true;
    // A comma ends a clause, and most lists of strings are no pairs.
    if (span_find_byte(gap, ',') != SPAN_NOT_FOUND &&
        (word.len < SHORTEST_IN_A_LIST || span_until(gap, 0, "\"'") == gap.len))
        return false;
    const NameMatch *match = names_match(names, name);
    const Rule *rule = match->rule[RULE_KEYS];
    return !match->rule[RULE_KEEP] && rule && !rule->line && rule->takes <= TAKE_TEXT;
}

static Span announced_at(Names *names, Span text, size_t start) {
    Span lead = span_slice(text, start - MIN(start, LONGEST_LEAD), start);
    if (!start || !byte_in(text.ptr[start - 1], " ,>\"'`"))
        return SPAN_ABSENT;
    Span gap = span_from(lead, without_gap(lead).len);
    // Pairs are judged by their names, with more care.
    if (span_until(gap, 0, " ,<") == gap.len || span_at(gap, 1) == ':')
        return SPAN_ABSENT;
    size_t end = span_skip(text, span_skip_alnum(text, start, TOKEN_MARKS), "=");
    while (text.ptr[end - 1] == '.')
        end--;
    Span word = span_slice(text, start, end);
    // "Token 5f0c2a9e-… not found" gives an id.
    bool is_token = word.len >= SHORTEST && word.ptr[0] != '/' && !text_is_uuid(word) &&
                    !byte_in(span_at(text, end), "(@\\%");
    return is_token && is_announced(names, lead, gap, word) ? word : SPAN_ABSENT;
}

static bool is_unreplaced_token(Span found) {
    return found.len && looks_generated(span_slice(found, 0, MIN(found.len, JUDGED_BYTES))) &&
           !placeholder_find(found).ptr;
}

static Span find_announced(Span text, int *kind G_GNUC_UNUSED, void *context) {
    const AnnouncedSearch *search = context;
    LinkSearch links = {search->ids, search->field, text, SPAN_ABSENT};
    size_t at = 0;
    for (Span run; (run = long_run_next(text, &at)).ptr;) {
        Span found = announced_at(search->names, text, at - run.len);
        if (is_unreplaced_token(found))
            return found;
        for (Span piece; span_split(&run, '/', &piece);) {
            found = piece.len < SHORTEST ? SPAN_ABSENT
                                         : link_token_at(&links, (size_t)(piece.ptr - text.ptr));
            if (is_unreplaced_token(found))
                return found;
        }
    }
    return SPAN_ABSENT;
}

static void pass_on(const Value *value, Span found, int kind, void *context) {
    const AnnouncedSearch *search = context;
    search->visit(value, found, kind, search->context);
}

void announced_search(Names *names, GHashTable *ids, const Field *field, HolderVisitor visit,
                      void *context) {
    AnnouncedSearch search = {names, ids, field, visit, context};
    g_auto(Layer) layer = field_open_layer(field);
    if (find_announced(layer.text, NULL, &search).ptr)
        holders_search(field, find_announced, pass_on, &search);
}
