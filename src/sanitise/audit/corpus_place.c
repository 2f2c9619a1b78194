#include "sanitise/audit/corpus_place.h"

#include "core/base/terminal.h"
#include "decode/values/random_words.h"
#include "model/flow/location.h"
#include "model/rules/pattern.h"

enum {
    LONGEST_SHOWN = 60 // of a pointer, whose end says most
};

// A key that is an id names one row, and no place. A random name of any kind is not to be shown.
static bool names_place(const Value *value) {
    return value->name.len && !(value_is_json(value) && key_looks_like_id(value->name)) &&
           !random_word_find(value->name).ptr;
}

// A field's number means something only in its method.
static bool is_numbered(const Value *value) {
    return value && value->protobuf && value->parent && !value->name.ptr;
}

static const Value *nearest_named(const Value *value) {
    while (value && !names_place(value) && !is_numbered(value))
        value = value->parent;
    return value;
}

// One place stands for all of a stream's messages.
static void append_where(GString *out, const Field *field) {
    if (field_is_streamed(field))
        g_string_append(out, "messages.*.body");
    else
        field_append_where(out, field);
}

void corpus_place_append_key(GString *out, const Field *field, const Value *value) {
    const Value *named = nearest_named(value);
    append_where(out, field);
    span_append(g_string_append_c(out, ' '), named ? named->name : SPAN(""));
    if (is_numbered(named)) {
        value_append_numbers(out, named);
        span_append(g_string_append_c(out, ' '), message_call(named->field->message));
    }
}

// Of the rule that would take the named value.
static RuleKind kind_for(const Value *value) {
    if (value->kind == VALUE_HEADER)
        return RULE_HEADERS;
    return value->kind == VALUE_PARAMETER || value->kind == VALUE_PART ? RULE_PARAMS : RULE_KEYS;
}

bool is_whole_value(const Value *value, Span found) {
    Span text = span_trim(text_after_scheme(value->text));
    return text.len <= found.len + (span_ends_with(text, SPAN("\"")) ? strlen("W/\"\"") : 0);
}

CorpusPlace corpus_place_of(Arena *arena, const Field *field, const Value *value, Span found) {
    CorpusPlace place = {.whole = is_whole_value(value, found)};
    g_autoptr(GString) text = g_string_new(NULL);
    corpus_place_append_key(text, field, value);
    place.key = arena_copy(arena, span_of_buffer(text));
    append_where(g_string_truncate(text, 0), field);
    place.where = arena_copy(arena, span_of_buffer(text));
    g_string_truncate(text, 0);
    if (value->field != field && field->name.len)
        span_append(text, field->name);
    else
        value_append_at(text, value);
    place.at = arena_copy(arena, span_of_buffer(text));
    // A rule for <td> would take every cell of every page.
    place.whole &= value->kind != VALUE_ELEMENT_TEXT || !value->parent ||
                   value->name.ptr != value->parent->name.ptr || !value->field->message ||
                   !span_ends_with_nocase(message_media_type(value->field->message), SPAN("html"));
    const Value *named = nearest_named(value);
    for (; value != named; value = value->parent)
        place.whole &= value->parent && value_is_container(value->parent);
    if (named) {
        place.name = arena_copy(arena, named->name);
        place.kind = kind_for(named);
    }
    if (is_numbered(named)) {
        value_append_numbers(g_string_truncate(text, 0), named);
        place.name = arena_copy(arena, span_of_buffer(text));
        place.section = arena_copy(arena, message_call(named->field->message));
    }
    return place;
}

void corpus_place_count_line(CorpusPlace *place, uint64_t line) {
    place->first_line = place->lines ? place->first_line : line;
    place->lines += place->last_line != line;
    place->last_line = line;
}

void corpus_place_report(Audit *audit, const CorpusPlace *place, bool is_advice, const char *what,
                         const char *after) {
    g_autoptr(GString) text = g_string_new(place->where.ptr);
    Span at = place->at;
    size_t cut = at.len > LONGEST_SHOWN ? span_until(at, at.len - LONGEST_SHOWN, "/") % at.len : 0;
    if (at.len)
        audit_append_masked(audit, g_string_append(text, cut ? " ..." : " "), span_from(at, cut));
    g_string_append(text, after);
    uint64_t more = place->lines - 1;
    if (more)
        g_string_append_printf(text, " (and on %" G_GUINT64_FORMAT " later line%s)", more,
                               plural(more));
    (is_advice ? audit_say : audit_finding)(audit, "%s, line %" G_GUINT64_FORMAT ": %s%s in %s",
                                            audit->corpus_path, place->first_line,
                                            is_advice ? "advice: " : "", what, text->str);
}

static bool has_showable_name(Audit *audit, const CorpusPlace *place) {
    g_autoptr(GString) masked = g_string_new(NULL);
    audit_append_masked(audit, masked, place->name);
    return place->name.len && span_equal(span_of_buffer(masked), place->name);
}

static char *rule_text(RuleKind kind, Span name) {
    GString *rule = g_string_new(NULL);
    // A leading slash would make a pointer.
    g_string_printf(rule, "%s = %s", rule_kind_name(kind), span_at(name, 0) == '/' ? "\\" : "");
    pattern_append_literal(rule, name);
    return g_string_free(rule, FALSE);
}

static char *rule_by_name(Audit *audit, const CorpusPlace *place, RuleKind kind) {
    if (!place->section.len)
        return rule_text(kind, place->name);
    GString *rule = g_string_new(NULL);
    g_string_printf(rule, "%s = %s under [redact POST ", rule_kind_name(kind), place->name.ptr);
    audit_append_masked(audit, rule, place->section);
    return g_string_free(g_string_append_c(rule, ']'), FALSE);
}

char *corpus_place_redacting_rule(Audit *audit, const CorpusPlace *place, const char *format) {
    bool named = has_showable_name(audit, place);
    if (format && !(named && place->whole))
        return rule_text(RULE_FORMATS, span_of_string(format));
    return named ? rule_by_name(audit, place, place->kind) : NULL;
}

char *corpus_place_keeping_rule(Audit *audit, const CorpusPlace *place) {
    return has_showable_name(audit, place)
               ? rule_by_name(audit, place, RULE_KEEP)
               : g_strconcat(rule_kind_name(RULE_KEEP), " = ", place->where.ptr, NULL);
}
