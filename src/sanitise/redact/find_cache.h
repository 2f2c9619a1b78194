// What the finder found in the bodies of answers. A capture is read at least twice, and a script or
// a style sheet comes again and again, but each body is searched once.
//
// It keeps places, and no secret's bytes. What does not fit in about 28 MiB is searched again.
#pragma once

#include "sanitise/redact/finder.h"

typedef struct FindCache FindCache;

// What a body has besides the secrets that finder_search reports.
typedef enum {
    RUNS_UNCHECKED, // or one of its long runs is a secret by its format
    RUNS_HARMLESS,
    RUNS_NONE // but those of known secrets
} BodyRuns;

FindCache *find_cache_new(void);
void find_cache_free(FindCache *cache);

// Stands for the field's bytes and for all else that the finder's search of them now depends on.
// It is 0, and never kept, unless the field is an answer's body and long enough to be worth it.
uint64_t find_cache_key(const Finder *finder, const Transaction *transaction, const Field *field);

// In the place of finder_search. A find that is recalled has a value without parents, which gives
// the same spot and the same value_append_at.
bool find_cache_search(FindCache *cache, uint64_t key, Finder *finder, const Field *field,
                       FindVisitor visit, void *context);

// Call these after find_cache_search.
BodyRuns find_cache_runs(const FindCache *cache, uint64_t key);
void find_cache_set_runs(FindCache *cache, uint64_t key, BodyRuns runs);
