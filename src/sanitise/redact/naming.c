#include "sanitise/redact/naming.h"

#include "core/base/words.h"
#include "decode/values/labels.h"
#include "decode/values/randomness.h"
#include "model/endpoint/endpoint.h"
#include "model/rules/pattern.h"
#include "sanitise/redact/built_in.h"

enum {
    LONGEST_TOPIC = 40 // a longer segment is a page's title
};

// An element's text has the element's name, which has been judged already.
static Span own_name(const Value *value) {
    bool is_parents = value->kind == VALUE_ELEMENT_TEXT && value->parent &&
                      value->name.ptr == value->parent->name.ptr;
    return is_parents ? SPAN_ABSENT : value->name;
}

// A rule that has a field's number still holds once a descriptor gives the field a name.
static void match_numbers(Namer *namer, const Value *value, NameMatch *match) {
    Names *names = namer->set->names;
    value_append_numbers(g_string_truncate(namer->scratch, 0), value);
    Span pointer = span_of_buffer(namer->scratch);
    NameMatch by_number = *names_match(names, span_of_string(strrchr(pointer.ptr, '/') + 1));
    static const RuleKind kinds[] = {RULE_KEYS, RULE_KEEP};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        match->rule[kinds[i]] = names_match_pointer(names, kinds[i], pointer) ?: by_number.rule[kinds[i]] ?: match->rule[kinds[i]];
    match->needs_label |= !value->name.ptr && value->protobuf->wire.type == WIRE_LENGTH;
}

static NameMatch match_value(Namer *namer, const Value *value) {
    Names *names = namer->set->names;
    NameMatch match = *names_match(names, own_name(value));
    bool has_pointer =
        value_is_json(value) || value->kind == VALUE_ELEMENT || value->kind == VALUE_ATTRIBUTE;
    if (has_pointer && (match.ends_pointer || (namer->set->has_pointers && !value->name.len))) {
        value_append_at(g_string_truncate(namer->scratch, 0), value);
        static const RuleKind kinds[] = {RULE_KEYS, RULE_KEEP};
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            const Rule *rule = names_match_pointer(names, kinds[i], span_of_buffer(namer->scratch));
            if (rule && match.rule[kinds[i]])
                g_hash_table_add(namer->met, (gpointer)match.rule[kinds[i]]);
            if (rule)
                match.rule[kinds[i]] = rule;
        }
    }
    if (value->protobuf && value->parent)
        match_numbers(namer, value, &match);
    if (match.rule[RULE_KEEP])
        g_hash_table_add(namer->met, (gpointer)match.rule[RULE_KEEP]);
    return match;
}

const Rule *stronger_rule(const Rule *first, const Rule *second) {
    if (!first || !second)
        return first ? first : second;
    return (second->line && !first->line) || first->takes > second->takes ? second : first;
}

// A header's name counts elsewhere too, as when a server lists the headers that it was sent. But
// "authorization" is also an ordinary word.
static const Rule *quoted_header_rule(const NameMatch *match, Span name, const Value *value) {
    const Rule *rule = match->rule[RULE_HEADERS];
    if (!rule || rule->takes == TAKE_RANDOM || value->kind == VALUE_OBJECT ||
        value->kind == VALUE_ELEMENT)
        return NULL;
    Span credential = text_after_scheme(value->text);
    bool likely = span_until(name, 0, "-_") < name.len || value->kind == VALUE_ARRAY ||
                  credential.len < value->text.len || looks_like_credential(credential);
    return likely ? rule : NULL;
}

static const Rule *rule_by_name(const NameMatch *match, Span name, const Value *value) {
    const Rule *key = match->rule[RULE_KEYS];
    const Rule *param = match->rule[RULE_PARAMS];
    const Rule *rule = key;
    if (value->kind == VALUE_HEADER)
        return stronger_rule(match->rule[RULE_HEADERS], key && !key->line ? key : NULL);
    if (value->kind == VALUE_PARAMETER || value->kind == VALUE_PART)
        rule = param;
    else if (value->kind == VALUE_MENTION || value->kind == VALUE_COOKIE ||
             value_is_in_element(value, SPAN("input")))
        rule = stronger_rule(param, key);
    return stronger_rule(rule, quoted_header_rule(match, name, value));
}

static void add_labels(Namer *namer, const Value *value, Naming *naming) {
    Span labels[MAX_LABELS];
    for (size_t i = 0, count = value_labels(value, labels); i < count; i++) {
        NameMatch match = *names_match_label(namer->set->names, labels[i]);
        if (!match.matters)
            continue;
        const Rule *rule = rule_by_name(&match, labels[i], value);
        // The arguments of a login have no names at all, and the cell after a heading may be prose.
        bool is_call = span_equal_nocase(value->name, SPAN("params"));
        naming->calls_login |= is_call && match.topic == TOPIC_LOGIN;
        if (is_call ? match.topic == TOPIC_LOGIN || match.topic == TOPIC_SECRETS
                    : rule && word_is_among(value->name, "td dd"))
            naming->topic = TOPIC_SECRETS;
        else if (rule && name_is_emphasis(value->name))
            naming->rule = stronger_rule(naming->rule, &IN_SENTENCE_RULE);
        else if (!is_call)
            naming->rule = stronger_rule(naming->rule, names_weaken(namer->set->names, rule));
        if (match.rule[RULE_KEEP])
            g_hash_table_add(namer->met, (gpointer)match.rule[RULE_KEEP]);
        naming->is_kept |= match.rule[RULE_KEEP] != NULL;
        naming->is_password |= match.is_password;
    }
}

// <code> and <Key> mark up text; <Keys> lists some.
static bool speaks_of_children(const Value *container, Topic topic) {
    return container->kind != VALUE_ELEMENT || topic == TOPIC_SECRETS || topic == TOPIC_LOGIN ||
           span_ends_with_nocase(container->name, SPAN("s"));
}

Naming name_value(Namer *namer, const Value *value) {
    NameMatch match = match_value(namer, value);
    Naming naming = {.rule = rule_by_name(&match, value->name, value),
                     .is_kept = match.rule[RULE_KEEP] != NULL,
                     .is_password = match.is_password};
    // A key such as "token/" or "/v1/token" is a path, and what it holds describes that.
    if (value->kind == VALUE_OBJECT && span_find_byte(value->name, '/') != SPAN_NOT_FOUND)
        naming.rule = naming.rule && naming.rule->line ? naming.rule : NULL;
    else if (value_is_container(value) && speaks_of_children(value, match.topic))
        naming.topic = match.topic;
    if (match.needs_label)
        add_labels(namer, value, &naming);
    return naming;
}

static bool field_is_kept(Namer *namer, const Field *field) {
    field_append_where(g_string_truncate(namer->scratch, 0), field);
    for (guint i = 0; i < namer->set->keeps->len; i++) {
        const Rule *rule = namer->set->keeps->pdata[i];
        if (rule_keeps_field(rule) &&
            pattern_matches(rule->pattern, span_of_buffer(namer->scratch)))
            return true;
    }
    return false;
}

bool value_is_kept(Namer *namer, const Value *value) {
    if (!namer->set->keeps->len)
        return false;
    const Field *field = value->field;
    bool named = false;
    for (const Value *outer = value; outer; outer = outer->parent) {
        if (match_value(namer, outer).rule[RULE_KEEP])
            return true;
        named |= outer->name.len > 0;
    }
    return !named && field_is_kept(namer, field);
}

// A store of secrets has them at any depth. Any other word counts in the last two segments that are
// no numbers, as in /tokens/deploy and /keys/7/rotate.
static Topic path_topic(Names *names, const Message *request) {
    Topic last = TOPIC_NONE;
    Topic before = TOPIC_NONE;
    Span path = span_at(request->path, 0) == '/' ? request->path : endpoint_path(request);
    for (size_t at = 1; at < path.len; at++) {
        size_t start = at;
        while (at < path.len && (path.ptr[at] >= '0' || !byte_in(path.ptr[at], "/.#")))
            at++;
        Span segment = span_slice(path, start, at);
        at = span_until(path, at, "/");
        if (!segment.len ||
            (g_ascii_isdigit(segment.ptr[0]) && !span_starts_with(segment, SPAN("2fa"))))
            continue;
        before = last;
        last = segment.len <= LONGEST_TOPIC ? names_match(names, segment)->topic : TOPIC_NONE;
        if (last == TOPIC_SECRETS)
            return last;
    }
    bool logs_in = last == TOPIC_LOGIN && !span_equal(request->method, SPAN("GET"));
    Topic topic = MAX(last, before);
    return topic != TOPIC_LOGIN || logs_in ? topic : TOPIC_NONE;
}

Topic request_topic(Names *names, const Message *request) {
    Topic topic = path_topic(names, request);
    Span query = request->query;
    for (Span pair, name; span_split(&query, '&', &pair);) {
        span_split(&pair, '=', &name);
        if (pair.len < strlen("token") || pair.len > LONGEST_TOPIC ||
            !name_ends_with_word(name, "action do op cmd method title page route"))
            continue;
        Topic picked = names_match(names, pair)->topic;
        // A page that is called "Password" is no store of secrets.
        if (picked >= TOPIC_TOKENS)
            topic = MAX(topic, TOPIC_TOKENS);
    }
    return topic;
}
