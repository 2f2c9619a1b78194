#include "sanitise/audit/suspicions.h"

#include "sanitise/audit/corpus_place.h"

typedef struct {
    Cause cause;
    CorpusPlace place;
} Suspicion;

struct Suspicions {
    Audit *audit;
    Arena arena;
    GPtrArray *list;
    GHashTable *by_cause_and_place;
    GHashTable *finding_keys;
};

Suspicions *suspicions_new(Audit *audit) {
    Suspicions *suspicions = g_new(Suspicions, 1);
    *suspicions = (Suspicions){
        audit, {0}, g_ptr_array_new(), span_table_new(g_free, NULL), span_table_new(NULL, NULL)};
    return suspicions;
}

void suspicions_free(Suspicions *suspicions) {
    g_ptr_array_unref(suspicions->list);
    g_hash_table_unref(suspicions->by_cause_and_place);
    g_hash_table_unref(suspicions->finding_keys);
    arena_clear(&suspicions->arena);
    g_free(suspicions);
}

void suspicions_add(Suspicions *suspicions, uint64_t line, const Field *field, const Value *value,
                    Span found, Cause cause) {
    redactor_add_secret(suspicions->audit->unshowable, found);
    g_autoptr(GString) text = g_string_new(cause.what);
    corpus_place_append_key(text, field, value);
    Span key = span_of_buffer(text);
    Suspicion *suspicion = g_hash_table_lookup(suspicions->by_cause_and_place, &key);
    if (!suspicion) {
        suspicion = arena_new(&suspicions->arena, Suspicion, 1);
        *suspicion = (Suspicion){cause, corpus_place_of(&suspicions->arena, field, value, found)};
        g_hash_table_insert(suspicions->by_cause_and_place, span_dup(key), suspicion);
        g_ptr_array_add(suspicions->list, suspicion);
        if (!cause.is_advice)
            g_hash_table_add(suspicions->finding_keys, &suspicion->place.key);
    }
    corpus_place_count_line(&suspicion->place, line);
}

bool suspicions_have_finding_at(const Suspicions *suspicions, Span key) {
    return g_hash_table_contains(suspicions->finding_keys, &key);
}

static void report_one(Audit *audit, const Suspicion *suspicion) {
    const Cause *cause = &suspicion->cause;
    corpus_place_report(audit, &suspicion->place, cause->is_advice, cause->what, "");
    g_autofree char *redacting =
        corpus_place_redacting_rule(audit, &suspicion->place, cause->format);
    g_autofree char *keeping = corpus_place_keeping_rule(audit, &suspicion->place);
    if (cause->rule)
        audit_say(audit, "    fix: run 'ofcap extract' again, so that the rule %s takes it",
                  cause->rule->label.ptr);
    else if (redacting)
        audit_say(audit, "    %s: %s", cause->is_advice ? "to redact it" : "fix", redacting);
    if (!cause->is_advice && (suspicion->place.name.len || cause->format))
        audit_say(audit, "    or, to accept it: %s", keeping);
}

size_t suspicions_report(Suspicions *suspicions, bool advice) {
    size_t count = 0;
    for (guint i = 0; i < suspicions->list->len; i++) {
        const Suspicion *suspicion = suspicions->list->pdata[i];
        if (suspicion->cause.is_advice == advice &&
            !(advice && audit_repeats_advice(suspicions->audit, suspicion->cause.what,
                                             suspicion->place.key))) {
            report_one(suspicions->audit, suspicion);
            count++;
        }
    }
    return count;
}
