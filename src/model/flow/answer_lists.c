#include "model/flow/answer_lists.h"

#include "core/base/scratch_file.h"
#include "model/flow/seen_answers.h"

#include <pthread.h>

enum {
    RECENT_LIST_BYTES = 2 << 20,
    RECENT_LIST_OVERHEAD = 64
};

struct AnswerLists {
    CandidateChoice choice;
    ScratchFile saved;

    pthread_mutex_t lock; // guards the rest
    GHashTable *recent;   // of Span, by key
    size_t recent_bytes;
};

AnswerLists *answer_lists_new(CandidateChoice choice) {
    AnswerLists *lists = g_new(AnswerLists, 1);
    *lists = (AnswerLists){choice, .lock = PTHREAD_MUTEX_INITIALIZER,
                           .recent = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return lists;
}

void answer_lists_free(AnswerLists *lists) {
    scratch_file_clear(&lists->saved);
    g_hash_table_unref(lists->recent);
    g_free(lists);
}

static Span recent_list(AnswerLists *lists, uint64_t key, Arena *arena) {
    pthread_mutex_lock(&lists->lock);
    const Span *found = g_hash_table_lookup(lists->recent, GSIZE_TO_POINTER(key));
    Span list = found ? arena_copy(arena, *found) : SPAN_ABSENT;
    pthread_mutex_unlock(&lists->lock);
    return list;
}

static void remember_list(AnswerLists *lists, uint64_t key, Span list) {
    if (!list.ptr || list.len > RECENT_LIST_BYTES / 4)
        return;
    pthread_mutex_lock(&lists->lock);
    if (lists->recent_bytes > RECENT_LIST_BYTES) {
        g_hash_table_remove_all(lists->recent);
        lists->recent_bytes = 0;
    }
    g_hash_table_insert(lists->recent, GSIZE_TO_POINTER(key), span_dup(list));
    lists->recent_bytes += list.len + RECENT_LIST_OVERHEAD;
    pthread_mutex_unlock(&lists->lock);
}

Span answer_lists_make(AnswerLists *lists, Transaction *transaction) {
    uint64_t key = candidate_list_key(transaction);
    if (!key)
        return SPAN_ABSENT;
    if (transaction->response->body.len < SHORTEST_SEEN_ANSWER)
        return candidate_list_make(transaction, key, &lists->choice);
    Span list = recent_list(lists, key, &transaction->arena);
    if (!list.ptr)
        remember_list(lists, key, list = candidate_list_make(transaction, key, &lists->choice));
    return list;
}

void answer_lists_save(AnswerLists *lists, Span list) {
    scratch_file_put(&lists->saved, list);
}

void answer_lists_rewind(AnswerLists *lists) {
    scratch_file_rewind(&lists->saved);
}

Span answer_lists_load(AnswerLists *lists, Transaction *transaction) {
    Span list = scratch_file_next(&lists->saved, &transaction->arena);
    return candidate_list_fits(list, candidate_list_key(transaction)) ? list : SPAN_ABSENT;
}
