// Whether a rule would match in another operation is asked of the matcher that will apply it. Equal
// pointers would not tell: `volatile = X-Took` also matches a key, and `/a` all that is inside it.
#include "drive/check/common_rules.h"

#include "analyse/diff/answer.h"
#include "analyse/diff/diff.h"
#include "analyse/diff/message_view.h"
#include "core/base/terminal.h"
#include "decode/document/words.h"

// One kind and item, and the operations that have it.
typedef struct {
    GPtrArray *members;     // of OperationRule
    GHashTable *operations; // a set of interned names
    bool is_new;            // in any of them
    bool matches_elsewhere;
} RuleGroup;

typedef struct {
    const Reference *reference;
    const Bindings *bindings; // none, since an answer is paired with itself
    size_t steps_done;
    // For the operation at hand:
    CompareRules *rules;
    Diff diff;
    bool has_words; // some rule names a word by those around it
} MatchSearch;

static void group_free(void *item) {
    RuleGroup *group = item;
    g_ptr_array_unref(group->members);
    g_hash_table_unref(group->operations);
    g_free(group);
}

static GPtrArray *group_rules(GArray *found) {
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_text = span_table_new(g_free, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < found->len; i++) {
        OperationRule *member = &g_array_index(found, OperationRule, i);
        span_append(g_string_assign(text, rule_kind_name(member->rule.kind)), member->rule.item);
        // Rules match in any letter case.
        Span key = span_of_buffer(g_string_ascii_down(text));
        RuleGroup *group = g_hash_table_lookup(by_text, &key);
        if (!group) {
            group = g_new(RuleGroup, 1);
            *group = (RuleGroup){g_ptr_array_new(), .operations = g_hash_table_new(NULL, NULL)};
            g_hash_table_insert(by_text, span_dup(key), group);
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group->members, member);
        g_hash_table_add(group->operations, (void *)member->step->operation);
        group->is_new |= member->is_new;
    }
    return groups;
}

static bool may_be_common(const RuleGroup *group) {
    return group->is_new && g_hash_table_size(group->operations) > 1 && !group->matches_elsewhere;
}

static void match_at(const MatchSearch *search, const Location *location) {
    compare_rules_treatment(search->rules, location, ~0U);
}

static void match_node(const MatchSearch *search, const Location *location, const Node *node) {
    match_at(search, location);
    if (location->kind == LOCATION_ENTRY) {
        Location key = location_of_key(location);
        match_at(search, &key);
    }
    if (node_is_container(node)) {
        Pairs pairs = diff_children(&search->diff, location, node, node);
        for (const Pair *pair = pairs.items; pair < pairs.items + pairs.count; pair++) {
            if (pair_list(pair) && pair_list(pair) != location)
                match_at(search, pair_list(pair));
            match_node(search, &pair->location, pair->expected);
        }
    } else if (node->first) {
        match_node(search, location, node->first);
    } else if (search->has_words && node->kind == NODE_STRING) {
        for (Span rest = node->text, word; (word = words_take(&rest)).len;) {
            Location place = location_of_word(location, word);
            match_at(search, &place);
        }
    }
}

static void match_message(const MatchSearch *search, const Transaction *transaction,
                          const StreamMessage *message) {
    const Node *root =
        message_parse_in(search->diff.arena, transaction, message, search->reference->limit).root;
    if (!root || !message_is_compared(message))
        return;
    Location location = location_of_part(SPAN("messages.*.body"), root);
    match_at(search, location_of_message(search->diff.arena, NO_MESSAGE, message));
    match_node(search, &location, root);
}

static void match_step(MatchSearch *search, size_t position) {
    const Reference *reference = search->reference;
    const Samples *samples = reference->timeline->samples;
    const Step *step = &reference->recording->steps[position];
    terminal_progress("merging rules", search->steps_done++, reference->recording->count);
    g_autoptr(Transaction) recorded = run_transaction(reference->recording->answers, position);
    for (size_t s = 0; s < samples->count; s++) {
        g_autoptr(Transaction) answer = run_transaction(samples->runs[s], position);
        if (!answer || !answer->response)
            continue;
        g_auto(Arena) arena = {0};
        search->diff = (Diff){&arena, search->bindings, .path = recorded->request->path,
                              .insertions = INSERTIONS_IN_TEXT};
        compare_rules_select(search->rules, recorded->request, step_action(step), answer->response);
        match_at(search, location_of_surplus());
        match_at(search, location_of_ending());
        for (size_t i = 0; i < answer->message_count; i++)
            match_message(search, answer, &answer->messages[i]);
        for (size_t part = 0; part < ANSWER_INTERIM + answer->interim_count; part++) {
            const Node *root = answer_parse(&arena, answer, part, ALL_LINES, reference->limit);
            Location location = location_of_part(answer_where(&arena, part), root);
            if (root)
                match_node(search, &location, root);
        }
    }
}

// Tries on one operation's steps the rules that it does not have.
static void match_operation(MatchSearch *search, const GPtrArray *groups, const char *operation,
                            const GArray *positions) {
    g_autoptr(GPtrArray) tried = g_ptr_array_new();
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Rule));
    search->has_words = false;
    for (guint i = 0; i < groups->len; i++) {
        RuleGroup *group = groups->pdata[i];
        if (!may_be_common(group) || g_hash_table_contains(group->operations, operation))
            continue;
        LearntRule rule = ((const OperationRule *)group->members->pdata[0])->rule;
        g_array_append_vals(list, &(Rule){rule.kind, .pattern = rule.item}, 1);
        g_ptr_array_add(tried, group);
        search->has_words |= span_find(rule.item, SPAN("{}")) != SPAN_NOT_FOUND;
    }
    Rules file = {.rules = list};
    g_autoptr(CompareRules) rules = search->rules = compare_rules_new(&file, NULL);
    for (guint i = 0; rules && tried->len && i < positions->len; i++)
        match_step(search, g_array_index(positions, size_t, i));
    for (guint i = 0; i < tried->len; i++)
        ((RuleGroup *)tried->pdata[i])->matches_elsewhere =
            !rules || compare_rules_has_fired(rules, i);
}

// For each operation's interned name, an array of size_t.
static GHashTable *positions_by_operation(const Recording *recording) {
    GHashTable *table = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < recording->count; i++) {
        void *operation = (void *)recording->steps[i].operation;
        GArray *positions = g_hash_table_lookup(table, operation);
        if (!positions) {
            positions = g_array_new(FALSE, FALSE, sizeof(size_t));
            g_hash_table_insert(table, operation, positions);
        }
        g_array_append_val(positions, i);
    }
    return table;
}

static void merge(const RuleGroup *group) {
    OperationRule *first = group->members->pdata[0];
    bool share_endpoint = true;
    for (guint i = 1; i < group->members->len; i++) {
        OperationRule *other = group->members->pdata[i];
        share_endpoint &= other->step->endpoint == first->step->endpoint;
        other->is_new = false;
    }
    first->is_new = true;
    first->rule.endpoint = span_of_string(share_endpoint ? first->step->endpoint : "");
}

void common_rules_merge(GArray *found, const Reference *reference) {
    g_autoptr(GPtrArray) groups = group_rules(found);
    g_autoptr(GHashTable) operations = positions_by_operation(reference->recording);
    g_autoptr(Bindings) none = bindings_new();
    MatchSearch search = {reference, .bindings = none};
    GHashTableIter each;
    g_hash_table_iter_init(&each, operations);
    for (void *operation, *positions; g_hash_table_iter_next(&each, &operation, &positions);)
        match_operation(&search, groups, operation, positions);
    for (guint i = 0; i < groups->len; i++) {
        if (may_be_common(groups->pdata[i]))
            merge(groups->pdata[i]);
    }
}
