#include "sanitise/redact/finder.h"

#include "core/base/words.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/credential.h"
#include "sanitise/redact/formats.h"
#include "sanitise/redact/names.h"

const Rule COOKIE_RULE = {.label = SPAN_CONSTANT("cookie")};
const Rule URL_PASSWORD_RULE = {.label = SPAN_CONSTANT("url-password")};
const Rule DIGEST_RULE = {.label = SPAN_CONSTANT("digest")};
const Rule ECHO_RULE = {.label = SPAN_CONSTANT("echo")};

struct Finder {
    Names *names;
    bool has_pointers;
    GHashTable *met; // rules that have met their name, though they replaced nothing
    GString *pointer;
    const Rule *formats[FORMAT_COUNT];
    unsigned wanted_formats;
    FindVisitor visit;
    void *context;
    bool too_deep;
    NameFilter filter;
};

static bool name_matters(Span name, void *names) {
    return names_match(names, name)->matters;
}

Finder *finder_new(const Rules *rules) {
    Finder *finder = g_new0(Finder, 1);
    finder->names = names_new(rules);
    finder->filter.wants = name_matters;
    finder->filter.context = finder->names;
    finder->has_pointers = names_have_pointers(finder->names);
    finder->met = g_hash_table_new(NULL, NULL);
    finder->pointer = g_string_new(NULL);
    for (size_t i = rules->rules->len; i-- > 0;) {
        const Rule *rule = rules_at(rules, i);
        for (Format format = 0; rule->kind == RULE_FORMATS && format < FORMAT_COUNT; format++) {
            if (!span_equal_nocase(rule->pattern, span_of_string(FORMAT_NAMES[format])))
                continue;
            finder->formats[format] = rule;
            finder->wanted_formats |= 1U << format;
        }
    }
    return finder;
}

void finder_free(Finder *finder) {
    names_free(finder->names);
    g_hash_table_unref(finder->met);
    g_string_free(finder->pointer, TRUE);
    g_free(finder);
}

// An element's text has the element's name, which has been judged already.
static Span own_name(const Value *value) {
    bool judged = value->kind == VALUE_ELEMENT_TEXT && value->parent &&
                  value->name.ptr == value->parent->name.ptr;
    return judged ? SPAN_ABSENT : value->name;
}

static NameMatch match_value(Finder *finder, const Value *value) {
    NameMatch match = *names_match(finder->names, own_name(value));
    bool has_pointer =
        value_is_json(value) || value->kind == VALUE_ELEMENT || value->kind == VALUE_ATTRIBUTE;
    if (has_pointer && (match.ends_pointer || (finder->has_pointers && !value->name.len))) {
        value_append_at(g_string_truncate(finder->pointer, 0), value);
        static const RuleKind kinds[] = {RULE_KEYS, RULE_KEEP};
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            const Rule *rule =
                names_match_pointer(finder->names, kinds[i], span_of_buffer(finder->pointer));
            if (rule && match.rule[kinds[i]])
                g_hash_table_add(finder->met, (gpointer)match.rule[kinds[i]]);
            if (rule)
                match.rule[kinds[i]] = rule;
        }
    }
    if (match.rule[RULE_KEEP])
        g_hash_table_add(finder->met, (gpointer)match.rule[RULE_KEEP]);
    return match;
}

// The user's rule before a default, so that it is seen to fire; a sure one before a guess.
static const Rule *stronger(const Rule *first, const Rule *second) {
    if (!first || !second)
        return first ? first : second;
    bool outranked =
        (second->line && !first->line) || (first->only_if_random && !second->only_if_random);
    return outranked ? second : first;
}

// A header's name counts elsewhere too, as when a server lists the headers that it was sent. But
// "authorization" is also an ordinary word.
static const Rule *quoted_header_rule(const NameMatch *match, const Value *value) {
    const Rule *rule = match->rule[RULE_HEADERS];
    if (!rule || value->kind == VALUE_OBJECT || value->kind == VALUE_ELEMENT)
        return NULL;
    Span credential = text_after_scheme(value->text);
    bool likely = span_until(value->name, 0, "-_") < value->name.len ||
                  value->kind == VALUE_ARRAY || credential.len < value->text.len ||
                  looks_like_credential(credential);
    return likely ? rule : NULL;
}

static const Rule *rule_by_name(const NameMatch *match, const Value *value) {
    const Rule *key = match->rule[RULE_KEYS];
    const Rule *param = match->rule[RULE_PARAMS];
    const Rule *rule = key;
    if (value->kind == VALUE_HEADER)
        return stronger(match->rule[RULE_HEADERS], key && !key->line ? key : NULL);
    if (value->kind == VALUE_PARAMETER || value->kind == VALUE_PART)
        rule = param;
    else if (value->kind == VALUE_MENTION || value->kind == VALUE_COOKIE ||
             value_is_in_element(value, SPAN("input")))
        rule = stronger(param, key);
    return stronger(rule, quoted_header_rule(match, value));
}

static void report(const Finder *finder, Find find) {
    if (find.secret.len)
        finder->visit(&find, finder->context);
}

static void judge_cookie(Finder *finder, const Value *value, const Rule *named) {
    if (finder_keeps(finder, value))
        return;
    bool secret_name = named || name_has_word(value->name, "sess") ||
                       span_find_nocase(value->name, SPAN("session")) != SPAN_NOT_FOUND;
    report(finder, (Find){value, value->text, named && named->line ? named : &COOKIE_RULE,
                          secret_name || looks_random(value->text)});
}

// Returns the rule if the value holds a secret.
static const Rule *judge_scalar(Finder *finder, const Value *value, const Rule *rule) {
    Span secret = credential_in(value);
    if (!secret.len || (rule->only_if_random && !looks_random(secret)))
        return NULL;
    report(finder, (Find){value, secret, rule, true});
    return rule;
}

static const void *judge(const Value *value, void *context) {
    Finder *finder = context;
    switch (value->kind) {
    case VALUE_TOO_DEEP:
        finder->too_deep = true;
        if (value->inherited)
            report(finder, (Find){value, value->text, value->inherited, false});
        return NULL;
    case VALUE_URL_USER:
    case VALUE_URL_PASSWORD:
        // Some services take a token in the place of the user.
        if ((value->kind == VALUE_URL_PASSWORD || looks_random(value->text)) &&
            !finder_keeps(finder, value))
            report(finder, (Find){value, value->text, &URL_PASSWORD_RULE, true});
        return NULL;
    case VALUE_COOKIE:
        break;
    default:
        if (!value->inherited &&
            (value->name.len ? !names_match(finder->names, value->name)->matters
                             : !finder->has_pointers))
            return NULL;
    }
    NameMatch match = match_value(finder, value);
    const Rule *rule = rule_by_name(&match, value);
    if (value->kind == VALUE_COOKIE) {
        judge_cookie(finder, value, rule);
        return NULL;
    }
    if (rule && rule->only_if_random && value_is_container(value))
        rule = NULL;
    rule = stronger(rule, value->inherited);
    if (!rule || match.rule[RULE_KEEP])
        return NULL;
    return value_is_container(value) ? rule : judge_scalar(finder, value, rule);
}

static void judge_format(const Value *value, Span found, Format format, void *context) {
    Finder *finder = context;
    if (!finder_keeps(finder, value))
        report(finder, (Find){value, found, finder->formats[format], true});
}

bool finder_search(Finder *finder, const Field *field, FindVisitor visit, void *context) {
    finder->visit = visit;
    finder->context = context;
    finder->too_deep = false;
    walk_field_sparsely(field, finder->has_pointers ? NULL : &finder->filter, judge, finder);
    if (finder->wanted_formats)
        formats_search(field, finder->wanted_formats, judge_format, finder);
    return !finder->too_deep;
}

bool finder_keeps(Finder *finder, const Value *value) {
    for (; value; value = value->parent) {
        if (match_value(finder, value).rule[RULE_KEEP])
            return true;
    }
    return false;
}

bool finder_has_met(const Finder *finder, const Rule *rule) {
    return g_hash_table_contains(finder->met, rule);
}
