#include "sanitise/redact/search_ahead.h"

#include "model/flow/seen_answers.h"

#include <pthread.h>

// What one thread searches with.
typedef struct Searcher {
    struct Searcher *next;
    Finder *finder;
    SeenHashes seen;
} Searcher;

struct SearchAhead {
    const Rules *rules;
    NameWatch watch;
    pthread_mutex_t lock; // guards the rest
    Searcher *idle;
};

SearchAhead *search_ahead_new(const Rules *rules, NameWatch watch) {
    SearchAhead *ahead = g_new(SearchAhead, 1);
    *ahead = (SearchAhead){rules, watch, PTHREAD_MUTEX_INITIALIZER, NULL};
    return ahead;
}

void search_ahead_free(SearchAhead *ahead) {
    for (Searcher *searcher; (searcher = ahead->idle); g_free(searcher)) {
        ahead->idle = searcher->next;
        finder_free(searcher->finder);
    }
    g_free(ahead);
}

static Searcher *take_searcher(SearchAhead *ahead) {
    pthread_mutex_lock(&ahead->lock);
    Searcher *searcher = ahead->idle;
    ahead->idle = searcher ? searcher->next : NULL;
    pthread_mutex_unlock(&ahead->lock);
    if (!searcher) {
        searcher = g_new0(Searcher, 1);
        searcher->finder = finder_new_watching(ahead->rules, ahead->watch);
    }
    return searcher;
}

static void return_searcher(SearchAhead *ahead, Searcher *searcher) {
    pthread_mutex_lock(&ahead->lock);
    searcher->next = ahead->idle;
    ahead->idle = searcher;
    pthread_mutex_unlock(&ahead->lock);
}

static const SearchedAnswer *search_answer(Searcher *searcher, Transaction *transaction,
                                           size_t unpacking_limit) {
    Message *response = transaction->response;
    if (!response || response->body.len < SHORTEST_KEPT_BODY)
        return NULL;
    Field body = field_of_body(response, ROLE_RESPONSE, 0);
    finder_enter(searcher->finder, transaction);
    SearchedAnswer *answer = arena_new(&transaction->arena, SearchedAnswer, 1);
    answer->context = finder_context(searcher->finder);
    answer->key = body_finds_key(searcher->finder, transaction, &body);
    if (answer->key && !seen_hashes_has(&searcher->seen, answer->key))
        answer->finds = body_finds_search(&transaction->arena, searcher->finder, transaction, &body,
                                          unpacking_limit);
    answer->has_watched_name = finder_has_met_watched(searcher->finder);
    seen_hashes_add(&searcher->seen, answer->key);
    return answer;
}

void search_ahead_run(SearchAhead *ahead, Transaction *const *transactions, size_t count,
                      const SearchedAnswer **answers) {
    Searcher *searcher = take_searcher(ahead);
    for (size_t i = 0; i < count; i++)
        answers[i] = search_answer(searcher, transactions[i], ahead->rules->max_decompressed);
    return_searcher(ahead, searcher);
}

void search_ahead_forget(SearchAhead *ahead) {
    for (Searcher *searcher = ahead->idle; searcher; searcher = searcher->next)
        memset(&searcher->seen, 0, sizeof searcher->seen);
}

bool search_ahead_has_met(const SearchAhead *ahead, const Rule *rule) {
    const Searcher *searcher = ahead->idle;
    while (searcher && !finder_has_met(searcher->finder, rule))
        searcher = searcher->next;
    return searcher != NULL;
}
