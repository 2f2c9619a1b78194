#include "drive/shadow/noise.h"

#include "analyse/baseline/generalise.h"
#include "analyse/baseline/step_json.h"
#include "core/base/terminal.h"
#include "drive/check/baseline_file.h"
#include "model/rules/learnt.h"
#include "sanitise/corpus/files.h"
#include "wire/capture/catalog.h"

enum {
    MOST_PLACES = 50 * 1000
};

struct Noise {
    SharedPlaces *places;
    guint from_file;        // how many of them, from the first
    GHashTable *structures; // a StepBaseline by operation, for each that has been met
    GHashTable *rounds;     // by SharedPlace: in how many the first host varied there
};

static void structure_free(void *structure) {
    step_baseline_clear(structure);
    g_free(structure);
}

Noise *noise_new(void) {
    Noise *noise = g_new(Noise, 1);
    *noise = (Noise){shared_new(), 0, g_hash_table_new_full(NULL, NULL, NULL, structure_free),
                     g_hash_table_new(NULL, NULL)};
    return noise;
}

void noise_free(Noise *noise) {
    shared_free(noise->places);
    g_hash_table_unref(noise->structures);
    g_hash_table_unref(noise->rounds);
    g_free(noise);
}

static StepBaseline *structure_of(Noise *noise, const char *operation) {
    StepBaseline *structure = g_hash_table_lookup(noise->structures, operation);
    if (!structure)
        g_hash_table_insert(noise->structures, (void *)operation,
                            structure = g_new0(StepBaseline, 1));
    return structure;
}

typedef struct {
    Noise *noise;
    const CheckSession *session;
    Operations *operations;
    const BaselineFile *file;
    GHashTable *read; // the names of the recordings so far
} BaselineReading;

static void read_recording(const BaselineReading *reading, const Recording *recording) {
    g_autoptr(Baseline) baseline = NULL;
    g_autoptr(GError) error = NULL;
    if (!baseline_file_get(reading->file, recording, &baseline, &error))
        terminal_warn("%s", error->message);
    if (!baseline)
        return;
    g_hash_table_add(reading->read, g_strdup(recording->name));
    Reference reference = {recording, NULL, reading->session->compare_rules,
                           reading->session->rules->max_decompressed, .keeps_samples = false};
    for (size_t i = 0; i < recording->count; i++) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        operations_learn(reading->operations, recorded);
        baseline_generalise(&reference, baseline, i, reading->noise->places,
                            structure_of(reading->noise, recording->steps[i].operation));
    }
}

static bool read_source(const BaselineReading *reading, const char *path, GError **error) {
    const Rules *rules = reading->session->rules;
    g_autoptr(Source) source = source_open(path, rules, SOURCE_UNSANITISED, error);
    g_autoptr(Script) script =
        source
            ? script_read(source, &(ScriptOptions){rules, .splits = true, .is_quiet = true}, error)
            : NULL;
    for (guint i = 0; script && i < script->recordings->len; i++)
        read_recording(reading, script->recordings->pdata[i]);
    return script != NULL;
}

bool noise_read_baseline(Noise *noise, const CheckSession *session, Operations *operations,
                         GError **error) {
    const char *dir = session->play.dir;
    g_autoptr(BaselineFile) file = baseline_file_read(dir, error);
    if (!file)
        return false;
    if (!g_file_test(baseline_file_path(file), G_FILE_TEST_EXISTS)) {
        terminal_say("There is no %s, so only clocks, secrets and rules forgive a difference; "
                     "'ofcap check --learn' writes it",
                     baseline_file_path(file));
        return true;
    }
    g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    BaselineReading reading = {noise, session, operations, file, read};
    g_autofree char *corpus = corpus_locate(dir, session->rules->split);
    g_autoptr(GPtrArray) captures = capture_list(dir, error);
    if (!captures ||
        (g_file_test(corpus, G_FILE_TEST_EXISTS) && !read_source(&reading, corpus, error)))
        return false;
    for (guint i = 0; i < captures->len; i++) {
        g_autofree char *name = capture_name(captures->pdata[i]);
        if (baseline_file_has(file, name) && !g_hash_table_contains(read, name) &&
            !read_source(&reading, captures->pdata[i], error))
            return false;
    }
    noise->from_file = shared_places(noise->places)->len;
    if (g_hash_table_size(read))
        terminal_say("%s tells what may vary in %u operation%s", baseline_file_path(file),
                     g_hash_table_size(noise->structures),
                     plural(g_hash_table_size(noise->structures)));
    else
        terminal_warn("%s is not used, since none of its recordings is here",
                      baseline_file_path(file));
    return true;
}

// NULL if it is not kept.
static SharedPlace *add_place(Noise *noise, Span operation, const SharedPlace *place) {
    if (!place->treatment || shared_places(noise->places)->len >= MOST_PLACES)
        return NULL;
    SharedPlace *own = shared_enter(noise->places, operation, place->pointer, place->detail);
    own->treatment |= place->treatment;
    return own;
}

static void count_in(GHashTable *counts, void *key) {
    g_hash_table_insert(counts, key,
                        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key)) + 1));
}

// An operation that was never recorded still has the server's headers, and its pages' footers.
static void meet_operation(Noise *noise, const char *operation) {
    structure_of(noise, operation);
    for (guint i = 0; i < noise->from_file; i++) {
        const SharedPlace *place = shared_places(noise->places)->pdata[i];
        if (place->detail.len || (place->pointer.len && place->pointer.ptr[0] != '/'))
            add_place(noise, span_of_string(operation), place);
    }
}

static void swap_places(Noise *noise, Baseline *baseline) {
    SharedPlaces *own = baseline->shared;
    baseline->shared = noise->places;
    noise->places = own;
}

void noise_apply(Noise *noise, const Recording *recording, Baseline *baseline) {
    const GPtrArray *learnt = shared_places(baseline->shared);
    for (guint i = 0; i < learnt->len; i++) {
        SharedPlace *own =
            add_place(noise, ((const SharedPlace *)learnt->pdata[i])->operation, learnt->pdata[i]);
        if (own)
            count_in(noise->rounds, own);
    }
    for (size_t i = 0; noise->from_file && i < recording->count; i++) {
        if (!g_hash_table_contains(noise->structures, recording->steps[i].operation))
            meet_operation(noise, recording->steps[i].operation);
    }
    for (size_t i = 0; i < recording->count; i++) {
        const StepBaseline *structure =
            g_hash_table_lookup(noise->structures, recording->steps[i].operation);
        if (structure && structure->first)
            baseline_put(baseline, i, structure);
    }
    swap_places(noise, baseline);
}

void noise_take_back(Noise *noise, Baseline *baseline) {
    swap_places(noise, baseline);
}

// The rounds in which each place varied, by the hash of the rule that would forgive it.
static GHashTable *rounds_by_rule(const Noise *noise) {
    static const struct {
        unsigned treatment;
        const char *key;
    } rules[] = {{TREAT_VOLATILE, "volatile"}, {TREAT_UNORDERED, "unordered"}};
    GHashTable *by_rule = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) rule = g_string_new(NULL);
    const GPtrArray *places = shared_places(noise->places);
    for (guint i = 0; i < places->len; i++) {
        const SharedPlace *place = places->pdata[i];
        for (size_t k = 0; k < G_N_ELEMENTS(rules); k++) {
            if (!(place->treatment & rules[k].treatment))
                continue;
            rule_append_section(g_string_truncate(rule, 0), place->operation);
            g_string_append_printf(rule, "\n%s = ", rules[k].key);
            compare_rules_append_item(rule, place->pointer, place->detail, 0);
            g_hash_table_insert(by_rule, GSIZE_TO_POINTER(span_hash(span_of_buffer(rule))),
                                g_hash_table_lookup(noise->rounds, place));
        }
    }
    return by_rule;
}

typedef struct {
    const Verdict *verdict;
    GHashTable *rounds;   // by a rule's hash
    GHashTable *steps;    // likewise: in how many a difference has that rule
    GHashTable *blockers; // indexes
} LateNoise;

static void *rule_of(const Difference *difference) {
    return GSIZE_TO_POINTER(difference->general_rule.len ? span_hash(difference->general_rule) : 0);
}

// One race on the first host must not wipe out a fault that was seen again and again.
static bool was_noise(Difference *difference, void *context) {
    const LateNoise *late = context;
    return !difference->follows && !verdict_find(late->verdict, difference->index)->more &&
           !g_hash_table_contains(late->blockers, GSIZE_TO_POINTER(difference->index)) &&
           GPOINTER_TO_SIZE(g_hash_table_lookup(late->rounds, rule_of(difference))) >=
               GPOINTER_TO_SIZE(g_hash_table_lookup(late->steps, rule_of(difference)));
}

void noise_mark_unstable(const Noise *noise, Verdict *verdict) {
    g_autoptr(GHashTable) rounds = rounds_by_rule(noise);
    g_autoptr(GHashTable) steps = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL); // the index that was counted last
    g_autoptr(GHashTable) blockers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < verdict->differences->len; i++) {
        const Difference *difference = difference_at(verdict->differences, i);
        void *index = GSIZE_TO_POINTER(difference->index);
        if (g_hash_table_lookup(latest, rule_of(difference)) != index)
            count_in(steps, rule_of(difference));
        g_hash_table_insert(latest, rule_of(difference), index);
        if (difference->count > 1)
            g_hash_table_remove(rounds, rule_of(difference));
        g_hash_table_add(blockers, GSIZE_TO_POINTER(difference->follows));
    }
    verdict_take_differences(verdict, verdict->unstable, was_noise,
                             &(LateNoise){verdict, rounds, steps, blockers});
    for (guint i = 0; i < verdict->unstable->len; i++) {
        Difference *difference = difference_at(verdict->unstable, i);
        Outcome *outcome = verdict_find(verdict, difference->index);
        difference->note = SPAN("the first host has since varied here too");
        outcome->kind = outcome->difference_count ? outcome->kind : OUTCOME_SAME;
    }
}
