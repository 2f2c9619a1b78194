// Searches answers' bodies on any thread, ahead of the learning, which must take them in order.
#pragma once

#include "sanitise/redact/body_finds.h"

typedef struct SearchAhead SearchAhead;

// The request's own values are not read, so this holds only if they leave the context as it was.
typedef struct SearchedAnswer {
    uint64_t context; // as finder_context gave it
    uint64_t key;
    BodyFinds finds;       // may not be known if the same body has been searched before
    bool has_watched_name; // where they are known
} SearchedAnswer;

// `rules` must outlive it, and it must outlive what it finds. `watch` may be NULL.
SearchAhead *search_ahead_new(const Rules *rules, NameWatch watch);
void search_ahead_free(SearchAhead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SearchAhead, search_ahead_free)

// Gives each transaction's answer in its own arena, or NULL.
void search_ahead_run(SearchAhead *ahead, Transaction *const *transactions, size_t count,
                      const SearchedAnswer **answers);

// Call these when no thread searches.

// From now on a body that has been searched before is searched again.
void search_ahead_forget(SearchAhead *ahead);

// As finder_has_met.
bool search_ahead_has_met(const SearchAhead *ahead, const Rule *rule);
