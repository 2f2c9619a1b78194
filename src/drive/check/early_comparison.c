#include "drive/check/early_comparison.h"

#include "core/base/terminal.h"
#include "core/message/placeholder.h"
#include "drive/check/hide.h"
#include "drive/player/step_names.h"

struct EarlyComparison {
    Expected *expected;
    Script *script;
    const Recording *recording;
    CompareOptions options;
    Comparison *comparison; // NULL before the first step, and once it is out of date
    Bindings *secrets;      // for hide_learn_of_step
    size_t taken;           // steps
    uint64_t surplus;       // of those, as each was taken
    // By the hash of each value that was taken for no id: how many names it had been sent back
    // under by then, plus one.
    GHashTable *no_ids;
};

static size_t count_names(const Bindings *bindings, Span value) {
    size_t count = 0;
    for (const Variable *one = bindings_find(bindings, value, NULL); one; one = one->next)
        count++;
    return count;
}

static void note_no_id(Span value, void *context) {
    const EarlyComparison *early = context;
    void *hash = GSIZE_TO_POINTER(span_hash(value));
    // The binder makes a variable of nothing else.
    if ((is_placeholder(value) || script_sends_later(early->script, value, 0)) &&
        !g_hash_table_contains(early->no_ids, hash))
        g_hash_table_insert(early->no_ids, hash,
                            GSIZE_TO_POINTER(count_names(early->recording->sent_back, value) + 1));
}

typedef struct {
    const EarlyComparison *early;
    bool has_changed;
} SentBackSearch;

static void find_new_id(const Variable *sent, void *context) {
    SentBackSearch *search = context;
    const EarlyComparison *early = search->early;
    size_t then = GPOINTER_TO_SIZE(
        g_hash_table_lookup(early->no_ids, GSIZE_TO_POINTER(span_hash(sent->value))));
    search->has_changed |=
        then && then != count_names(early->recording->sent_back, sent->value) + 1;
}

static void drop_comparison(EarlyComparison *early) {
    if (early->comparison)
        verdict_free(comparison_end(g_steal_pointer(&early->comparison)));
}

static void drop_if_out_of_date(EarlyComparison *early, const Run *run) {
    SentBackSearch search = {early, false};
    if (g_hash_table_size(early->no_ids))
        bindings_visit(early->recording->sent_back, find_new_id, &search);
    uint64_t surplus = 0;
    for (size_t i = 0; i < early->taken; i++)
        surplus += run->results[i].surplus;
    if (!search.has_changed && surplus == early->surplus)
        return;
    drop_comparison(early);
    compare_rules_forget_use(early->expected->reference.rules);
}

static void take_step(EarlyComparison *early, const Run *run, const EndedStep *ended) {
    Step *step = &early->recording->steps[ended->position];
    if (!early->taken++)
        early->comparison = comparison_new(&early->options, run);
    early->surplus += run->results[ended->position].surplus;
    name_step(early->script->operations, step, ended->recorded);
    if (early->comparison)
        comparison_add_step(early->comparison, ended->recorded, ended->answer, ended->parsed);
    Binder binder = {early->secrets, .redactor = early->script->redactor, .state = run_state(run),
                     .limit = early->expected->reference.limit, .parsed = ended->parsed};
    if (ended->answer)
        hide_learn_of_step(&binder, step->index, ended->recorded, ended->answer);
}

static void observe(const Run *run, const EndedStep *step, void *context) {
    EarlyComparison *early = context;
    take_step(early, run, step);
    // At each power of two, so that little is spent either on looking or on a lost cause.
    if (!(early->taken & (early->taken - 1)))
        drop_if_out_of_date(early, run);
}

EarlyComparison *early_comparison_new(Expected *expected, Script *script) {
    EarlyComparison *early = g_new(EarlyComparison, 1);
    *early = (EarlyComparison){expected,
                               script,
                               expected->reference.recording,
                               expected_options(expected, NULL),
                               .secrets = bindings_new(),
                               .no_ids = g_hash_table_new(NULL, NULL)};
    early->options.took_for_no_id = note_no_id;
    early->options.context = early;
    return early;
}

void early_comparison_free(EarlyComparison *early) {
    drop_comparison(early);
    bindings_free(early->secrets);
    g_hash_table_unref(early->no_ids);
    g_free(early);
}

StepObserver early_comparison_observer(EarlyComparison *early) {
    return (StepObserver){observe, early};
}

Verdict *early_comparison_finish(EarlyComparison *early, const Run *run) {
    drop_if_out_of_date(early, run);
    early->options.took_for_no_id = NULL;
    while (early->taken < run->count) {
        g_autoptr(Transaction) recorded = run_transaction(early->recording->answers, early->taken);
        g_autoptr(Transaction) answer = run_transaction(run, early->taken);
        g_auto(ParsedAnswers) parsed = {0};
        terminal_progress("comparing", early->taken, run->count);
        take_step(early, run, &(EndedStep){early->taken, recorded, answer, &parsed});
    }
    script_name_steps(early->script);
    early->expected->searched = run;
    return early->comparison ? comparison_end(g_steal_pointer(&early->comparison))
                             : expected_compare(early->expected, run, NULL);
}
