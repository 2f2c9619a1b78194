#include "drive/explore/follow_up.h"

#include "decode/document/message.h"
#include "drive/explore/limits.h"
#include "model/flow/location.h"

enum {
    MOST_SHAPES = 24, // of one operation, beyond which only a status is new
    PAIRS_OF_A_NEW_ANSWER = 4,
    RANDOM_PAIRS = 200,
    MOST_TURNS_WITHOUT_NEW = 2,
    MOST_EDITS = 3,
    LONGEST_MESSAGE = 200
};

FollowUps follow_ups_new(Catalogue *catalogue) {
    return (FollowUps){catalogue, g_hash_table_new(NULL, NULL),
                       .counts = g_hash_table_new(NULL, NULL)};
}

void follow_ups_clear(FollowUps *follow_ups) {
    g_hash_table_unref(follow_ups->shapes);
    g_hash_table_unref(follow_ups->counts);
}

// An error's wording tells which check refused. Its numbers and ids do not.
static uint64_t hash_words(Span text) {
    uint64_t hash = 0;
    for (Span word; span_split(&text, ' ', &word);)
        hash = hash * 31 + (span_until(word, 0, G_CSET_DIGITS) == word.len ? span_hash(word) : 0);
    return hash;
}

static void note_shape(GHashTable *parts, const Node *node, uint64_t hash, bool is_error) {
    hash = hash * 31 + node->kind +
           (node->name.len && !key_looks_like_id(node->name) ? span_hash(node->name) : 0);
    bool is_message = is_error && node->kind == NODE_STRING && node->text.len <= LONGEST_MESSAGE;
    g_hash_table_add(parts, GSIZE_TO_POINTER(hash + (is_message ? hash_words(node->text) : 0)));
    for (const Node *child = node->first; child; child = child->next)
        note_shape(parts, child, hash, is_error);
}

// It is the same whatever the order of members, and however long a list is.
static uint64_t shape_of(const Transaction *answer) {
    const Message *response = answer->response;
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) parts = g_hash_table_new(NULL, NULL);
    if (response && response->body.len)
        note_shape(parts, document_parse(&arena, message_media_type(response), response->body, 0),
                   0, transaction_is_error(answer));
    // A message has no status, so any may be an error.
    for (size_t i = 0; i < answer->message_count; i++) {
        const StreamMessage *message = &answer->messages[i];
        const Node *root = message->from == SENDER_SERVER && !message->recurrence
                               ? message_parse_in(&arena, answer, message, 0).root
                               : NULL;
        if (root)
            note_shape(parts, root, 0, message->type != MESSAGE_GRPC);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, parts);
    uint64_t shape = 1;
    for (void *part; g_hash_table_iter_next(&each, &part, NULL);)
        shape += GPOINTER_TO_SIZE(part);
    return shape;
}

static bool is_new(FollowUps *follow_ups, const char *operation, const Run *answers,
                   size_t position) {
    g_autoptr(Transaction) answer = run_transaction(answers, position);
    uint64_t key = GPOINTER_TO_SIZE(operation) * 1009 + (uint64_t)answers->results[position].status;
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(follow_ups->counts, operation));
    bool has_new_status = g_hash_table_add(follow_ups->shapes, GSIZE_TO_POINTER(key));
    bool has_new_shape =
        count < MOST_SHAPES &&
        g_hash_table_add(follow_ups->shapes, GSIZE_TO_POINTER(key + shape_of(answer)));
    g_hash_table_insert(follow_ups->counts, (void *)operation,
                        GSIZE_TO_POINTER(count + has_new_shape));
    return has_new_status || has_new_shape;
}

void follow_ups_learn(FollowUps *follow_ups, const Survey *survey) {
    for (size_t i = 0; i < survey->count; i++)
        is_new(follow_ups, survey->steps[i].step->operation, survey->recording->answers, i);
}

// One that differs by itself would differ in every pair.
static bool can_pair(const Variation *variation) {
    return variation->is_done && (variation->edit_count || !variation->serial) &&
           variation->edit_count < MOST_EDITS && !variation->has_differed &&
           !variation->breaks_hosts;
}

static bool add_pair(Catalogue *catalogue, Variation *first, Variation *second, unsigned round) {
    if (!can_pair(first) || !can_pair(second) || !variations_combine(first, second))
        return false;
    RequestEdit edits[2 * MOST_EDITS];
    for (size_t i = 0; i < first->edit_count + second->edit_count; i++)
        edits[i] = i < first->edit_count ? first->edits[i] : second->edits[i - first->edit_count];
    return catalogue_add(catalogue,
                         (Variation){first->step, first->family, first->place,
                                     arena_printf(&catalogue->arena, "%s, and %s",
                                                  first->description.ptr, second->description.ptr),
                                     round, .edits = edits, first->edit_count + second->edit_count,
                                     first->endpoint, first->is_write || second->is_write,
                                     first->changes_credentials || second->changes_credentials,
                                     first->value_source ?: second->value_source, first->after,
                                     first->without, first->again, .parts = {first, second}});
}

static void pair_at_random(Catalogue *catalogue, Variation *first, unsigned count, unsigned round) {
    g_autoptr(GPtrArray) siblings = g_ptr_array_new();
    for (guint i = 0; i < catalogue->variations->len; i++) {
        if (((Variation *)catalogue->variations->pdata[i])->step == first->step)
            g_ptr_array_add(siblings, catalogue->variations->pdata[i]);
    }
    while (count && siblings->len) {
        guint chosen = (guint)g_rand_int_range(catalogue->random, 0, (gint32)siblings->len);
        count -= add_pair(catalogue, first, g_ptr_array_steal_index_fast(siblings, chosen), round);
    }
}

// Its place has shown that it matters.
static void bring_forward(const Catalogue *catalogue, const Variation *newly_answered) {
    for (guint i = 0; newly_answered->place && i < catalogue->variations->len; i++) {
        Variation *other = catalogue->variations->pdata[i];
        if (other->place == newly_answered->place && !other->was_asked)
            other->round = MIN(other->round, ROUND_VALUES);
    }
}

void follow_up_batch(FollowUps *follow_ups, const Sequence *sequence) {
    Catalogue *catalogue = follow_ups->catalogue;
    g_autoptr(GHashTable) searched = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < sequence->steps->len; i++) {
        const PlannedStep *planned = plan_step(sequence->steps, i);
        Variation *variation = planned->variation;
        if (planned->purpose != PURPOSE_VARIED || !variation->is_done)
            continue;
        if (variation->measure && g_hash_table_add(searched, (void *)variation->place))
            limits_narrow(catalogue, variation);
        if (!is_new(follow_ups, planned->step->step->operation, sequence->recording->answers, i))
            continue;
        variation->is_worth_saving = true;
        follow_ups->new_answers++;
        bring_forward(catalogue, variation);
        pair_at_random(catalogue, variation, PAIRS_OF_A_NEW_ANSWER, ROUND_RARE);
    }
}

bool follow_up_at_random(FollowUps *follow_ups) {
    Catalogue *catalogue = follow_ups->catalogue;
    guint count = catalogue->variations->len;
    follow_ups->turns_without_new = follow_ups->new_answers ? 0 : follow_ups->turns_without_new + 1;
    follow_ups->new_answers = 0;
    for (unsigned i = 0; count && follow_ups->turns_without_new < MOST_TURNS_WITHOUT_NEW &&
                         i < MIN(RANDOM_PAIRS, count / 4);
         i++)
        pair_at_random(
            catalogue,
            catalogue->variations->pdata[g_rand_int_range(catalogue->random, 0, (gint32)count)], 1,
            ROUND_RARE);
    return catalogue->variations->len > count;
}
