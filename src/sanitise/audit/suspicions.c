#include "sanitise/audit/suspicions.h"

#include "core/base/terminal.h"
#include "decode/values/randomness.h"
#include "model/rules/pattern.h"
#include "sanitise/audit/checks.h"
#include "sanitise/redact/formats.h"
#include "sanitise/redact/redactor.h"

typedef struct {
    Cause cause;
    Span where;
    Span at;
    Span name;     // the nearest that `keep` can use, or absent
    RuleKind kind; // of the rule that takes this name
    bool whole;    // the value is nothing but what was found
    uint64_t first_line;
    uint64_t last_line;
    uint64_t lines;
} Suspicion;

struct Suspicions {
    Arena arena;
    GPtrArray *list;
    GHashTable *by_place;
    Redactor *redactor; // knows each value, since a place's name may hold one
};

Suspicions *suspicions_new(const Rules *rules) {
    Suspicions *suspicions = g_new0(Suspicions, 1);
    suspicions->list = g_ptr_array_new();
    suspicions->by_place = span_table_new(g_free, NULL);
    suspicions->redactor = redactor_new(rules);
    return suspicions;
}

void suspicions_free(Suspicions *suspicions) {
    g_ptr_array_unref(suspicions->list);
    g_hash_table_unref(suspicions->by_place);
    redactor_free(suspicions->redactor);
    arena_clear(&suspicions->arena);
    g_free(suspicions);
}

// Of the rule that would take the named value.
static RuleKind kind_for(const Value *value) {
    if (value->kind == VALUE_HEADER)
        return RULE_HEADERS;
    return value->kind == VALUE_PARAMETER || value->kind == VALUE_PART ? RULE_PARAMS : RULE_KEYS;
}

static Suspicion *suspicion_new(Suspicions *suspicions, const Value *value, Span found) {
    Arena *arena = &suspicions->arena;
    Suspicion *suspicion = arena_new(arena, Suspicion, 1);
    g_autoptr(GString) text = g_string_new(NULL);
    field_append_where(text, value->field);
    suspicion->where = arena_copy(arena, span_of_buffer(text));
    value_append_at(g_string_truncate(text, 0), value);
    suspicion->at = arena_copy(arena, span_of_buffer(text));
    suspicion->whole = span_trim(text_after_scheme(value->text)).len <= found.len;
    for (; value && !value->name.len; value = value->parent)
        suspicion->whole &= value->parent && value_is_container(value->parent);
    if (value) {
        suspicion->name = arena_copy(arena, value->name);
        suspicion->kind = kind_for(value);
    }
    return suspicion;
}

void suspicions_add(Suspicions *suspicions, uint64_t line, const Value *value, Span found,
                    Cause cause) {
    redactor_add_secret(suspicions->redactor, found);
    const Value *named = value;
    while (named->parent && !named->name.len)
        named = named->parent;
    g_autoptr(GString) key = g_string_new(cause.what);
    field_append_where(key, value->field);
    span_append(g_string_append_c(key, ' '), named->name);
    Span place = span_of_buffer(key);
    Suspicion *suspicion = g_hash_table_lookup(suspicions->by_place, &place);
    if (!suspicion) {
        suspicion = suspicion_new(suspicions, value, found);
        suspicion->cause = cause;
        suspicion->first_line = line;
        g_hash_table_insert(suspicions->by_place, span_dup(place), suspicion);
        g_ptr_array_add(suspicions->list, suspicion);
    }
    suspicion->lines += suspicion->last_line != line;
    suspicion->last_line = line;
}

static bool is_showable(Suspicions *suspicions, Span name) {
    Format format = FORMAT_COUNT;
    g_autoptr(GString) scrubbed = g_string_new(NULL);
    redactor_scrub(suspicions->redactor, scrubbed, name);
    return span_equal(span_of_buffer(scrubbed), name) && !formats_find(name, ~0U, &format).ptr;
}

// A key may be a secret too, so each step that could be one is shown as *.
static char *shown_place(Suspicions *suspicions, const Suspicion *suspicion) {
    GString *place = g_string_new(suspicion->where.ptr);
    const char *separator = " ";
    Span rest = suspicion->at.len ? suspicion->at : SPAN_ABSENT;
    for (Span step; span_split(&rest, '/', &step); separator = "/") {
        bool hidden = !is_showable(suspicions, step) || (step.len >= 16 && looks_random(step));
        span_append(g_string_append(place, separator), hidden ? SPAN("*") : step);
    }
    return g_string_free(place, FALSE);
}

static void report_remedy(Suspicions *suspicions, Audit *audit, const Suspicion *suspicion) {
    const Cause *cause = &suspicion->cause;
    bool named = suspicion->name.len && is_showable(suspicions, suspicion->name);
    g_autoptr(GString) name = g_string_new(NULL);
    pattern_append_literal(name, named ? suspicion->name : suspicion->where);
    const char *verb = cause->is_advice ? "to redact it" : "fix";
    if (cause->rule)
        audit_say(audit, "    fix: run 'ofcap extract' again, so that the rule %s takes it",
                  cause->rule->label.ptr);
    else if (cause->format && !(named && suspicion->whole))
        audit_say(audit, "    %s: formats = %s", verb, cause->format);
    else if (named)
        audit_say(audit, "    %s: %s = %s", verb, rule_kind_name(suspicion->kind), name->str);
    if (!cause->is_advice && (named || cause->format))
        audit_say(audit, "    or, to accept it: keep = %s", name->str);
}

static void report_one(Suspicions *suspicions, Audit *audit, const Suspicion *suspicion) {
    g_autofree char *place = shown_place(suspicions, suspicion);
    uint64_t more = suspicion->lines - 1;
    g_autofree char *others =
        more ? g_strdup_printf(" (and on %" G_GUINT64_FORMAT " later line%s)", more, plural(more))
             : NULL;
    bool advice = suspicion->cause.is_advice;
    (advice ? audit_say : audit_finding)(audit, "%s, line %" G_GUINT64_FORMAT ": %s%s in %s%s",
                                         audit->corpus_path, suspicion->first_line,
                                         advice ? "advice: " : "", suspicion->cause.what, place,
                                         others ? others : "");
    report_remedy(suspicions, audit, suspicion);
}

void suspicions_report(Suspicions *suspicions, Audit *audit) {
    for (int advice = 1; advice >= 0; advice--) {
        for (guint i = 0; i < suspicions->list->len; i++) {
            const Suspicion *suspicion = suspicions->list->pdata[i];
            if (suspicion->cause.is_advice == advice)
                report_one(suspicions, audit, suspicion);
        }
    }
    if (suspicions->list->len)
        audit_say(audit, "Rules go under [redact] in %s; then run 'ofcap extract' again.",
                  audit->rules->path);
}
