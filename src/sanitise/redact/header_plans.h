// A client sends the same cookies and token with each request. This keeps the changes that were
// planned for some thousand recent headers, so that a repeat is not searched again.
#pragma once

#include "sanitise/redact/plan.h"

enum {
    HEADER_PLANS = 1024
};

typedef struct {
    uint64_t key;
    bool is_known; // a header's changes are kept only once it has repeated
    guint count;
    Replacement *changes;
} HeaderPlan;

// Zeroed, it is empty.
typedef struct {
    HeaderPlan plans[HEADER_PLANS];
} HeaderPlans;

// Stands for a header's name and value, and for `stamp` and all else that the finder's search of it
// depends on, but for finder_request_uses. 0 for any other field, for an interim answer's, and for
// binary metadata.
uint64_t header_key(const Finder *finder, const Field *field, uint64_t stamp);

// Whether the search of a head's field stands for that of any equal one. `request_uses` is what
// finder_request_uses gave before it. A digest follows the fate of its body.
bool search_stands_alone(const Finder *finder, const Field *field, uint64_t request_uses);

// Adds the changes that are kept under `key`, for this field. False if there are none.
bool header_plans_recall(const HeaderPlans *plans, uint64_t key, const Field *field,
                         GArray *changes);

// Keeps those from `first` on. Their secrets must last until header_plans_clear.
void header_plans_keep(HeaderPlans *plans, uint64_t key, const GArray *changes, guint first);

void header_plans_clear(HeaderPlans *plans);
