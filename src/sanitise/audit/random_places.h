// The places where a random-looking value survives in a corpus, and no `keep` accepts it. No rule
// can tell whether such a value is a secret, so a person must.
#pragma once

#include "sanitise/audit/corpus_place.h"

typedef struct RandomPlaces RandomPlaces;

typedef struct {
    CorpusPlace place;
    int likelihood; // that it is a secret; only its order means anything
    GArray *lines;  // of uint64_t: the first that hold it
    GArray *parts;  // private
    bool has_own_value;
    bool is_sent_back;
} RandomPlace;

// `rules` must outlive it.
RandomPlaces *random_places_new(const Rules *rules);
void random_places_free(RandomPlaces *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RandomPlaces, random_places_free)

// Give it the sanitised transactions in order. With `has_only_placeholders`, the answer's body is
// known to have no long run but placeholders.
void random_places_observe(RandomPlaces *places, Transaction *transaction, uint64_t line,
                           bool has_only_placeholders);

// An array of RandomPlace for the caller to free, likeliest first; `places` owns the items. A place
// that only repeats values of other places, as a link repeats an id, is left out.
GPtrArray *random_places_list(const RandomPlaces *places);
