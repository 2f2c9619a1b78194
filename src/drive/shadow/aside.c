#include "drive/shadow/aside.h"

#include "decode/document/words.h"
#include "decode/values/randomness.h"
#include "drive/player/script.h"
#include "model/flow/uses.h"

enum {
    LONGEST_IN_TURN_US = 10 * 1000 * 1000
};

// A write that was merely slow keeps its turn, since anyone may read what it wrote. So does a
// conversation whose turn has not passed.
bool arrival_goes_aside(const Arrival *arrival) {
    const Transaction *transaction = arrival->transaction;
    if (!transaction->request || arrival->took_us >= LONGEST_IN_TURN_US)
        return transaction->request != NULL;
    if (!transaction->response)
        return transaction->closed_by != CLOSED_BY_SERVER;
    return arrival->took_us >= HOLD_US &&
           (transaction_is_open_ended(transaction) ? arrival->is_overtaken
                                                   : !transaction_is_write(transaction));
}

typedef struct {
    GHashTable *words;
    enum {
        WORDS_ADD,
        WORDS_REMOVE,
        WORDS_FIND
    } action;
    bool found;
} WordVisit;

static void visit_words(const Use *use, void *context) {
    WordVisit *visit = context;
    if (header_is_protocol(use->field->name))
        return;
    for (Span rest = use->text, word; (word = words_take(&rest)).len;) {
        if (word.len < SHORT_VALUE || !(has_digit(word) || looks_random(word)))
            continue;
        void *hash = GSIZE_TO_POINTER(span_hash(word));
        if (visit->action == WORDS_ADD)
            g_hash_table_add(visit->words, hash);
        else if (visit->action == WORDS_REMOVE)
            g_hash_table_remove(visit->words, hash);
        else
            visit->found |= g_hash_table_contains(visit->words, hash);
    }
}

static void note_answer(Followers *followers, const Transaction *transaction) {
    g_autoptr(GHashTable) given = g_hash_table_new(NULL, NULL);
    if (transaction->response)
        texts_of_message(transaction, ROLE_RESPONSE, visit_words,
                         &(WordVisit){given, WORDS_ADD, false});
    texts_of_stream(transaction, SENDER_SERVER, visit_words, &(WordVisit){given, WORDS_ADD, false});
    texts_of_message(transaction, ROLE_REQUEST, visit_words,
                     &(WordVisit){given, WORDS_REMOVE, false});
    GHashTableIter words;
    g_hash_table_iter_init(&words, given);
    for (void *hash; g_hash_table_iter_next(&words, &hash, NULL);)
        g_hash_table_add(followers->words, hash);
    // The streams of HTTP/2 do not wait for each other.
    if (!transaction->stream)
        g_hash_table_add(followers->connections, GSIZE_TO_POINTER(transaction->conn));
}

void followers_begin(Followers *followers, const Arrival *leader) {
    followers->words = g_hash_table_new(NULL, NULL);
    followers->connections = g_hash_table_new(NULL, NULL);
    // A browser acts on a page while it comes.
    const Message *response = leader->transaction->response;
    followers->after_event =
        response && message_is_html(response) ? response->first_event : leader->last_event;
    note_answer(followers, leader->transaction);
}

bool followers_take(Followers *followers, Arrival *arrival) {
    const Transaction *transaction = arrival->transaction;
    if (!transaction->request || transaction->request->first_event < followers->after_event)
        return false;
    WordVisit search = {
        followers->words, WORDS_FIND,
        g_hash_table_contains(followers->connections, GSIZE_TO_POINTER(transaction->conn))};
    if (!search.found && g_hash_table_size(followers->words))
        texts_of_message(transaction, ROLE_REQUEST, visit_words, &search);
    if (!search.found)
        return false;
    g_queue_push_tail(&followers->arrivals, arrival);
    followers->bytes += transaction->arena.size;
    note_answer(followers, transaction);
    return true;
}

static int by_index(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    uint64_t left = ((const Arrival *)a)->index;
    uint64_t right = ((const Arrival *)b)->index;
    return (left > right) - (left < right);
}

void followers_release(Followers *followers, GQueue *ready) {
    bool has_any = followers->arrivals.length > 0;
    while (followers->arrivals.length)
        g_queue_push_head(ready, g_queue_pop_tail(&followers->arrivals));
    if (has_any)
        g_queue_sort(ready, by_index, NULL);
    g_clear_pointer(&followers->words, g_hash_table_unref);
    g_clear_pointer(&followers->connections, g_hash_table_unref);
}
