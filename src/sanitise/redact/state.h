// The redactor's insides; private to redact/.
#pragma once

#include "core/base/hash_map.h"
#include "model/flow/seen_answers.h"
#include "sanitise/redact/clean.h"
#include "sanitise/redact/find_cache.h"
#include "sanitise/redact/header_plans.h"
#include "sanitise/redact/logins.h"
#include "sanitise/redact/plan.h"
#include "sanitise/redact/search_ahead.h"
#include "sanitise/redact/sent_back.h"

struct Redactor {
    const Rules *rules;
    Secrets *secrets;
    Finder *finder;
    SearchAhead *ahead;
    FindCache *cache;
    SentBack *sent_back;
    Logins logins;
    GArray *changes;        // scratch, of Replacement
    GString *text;          // scratch
    HashMap counts;         // Rule to the replacements that it has made
    GHashTable *early_tags; // entity tags met apart from their bodies
    bool has_early_tag;     // one of those may be of a body that holds just an echo
    bool has_subsets;       // a tag may be applied to without its body, so any counts as early
    unsigned passes;        // of learning, before this one
    uint64_t known_before_pass;
    uint64_t applied; // transactions
    uint64_t withheld;
    unsigned unparsed;         // the kinds of Unparsed that those have had
    CleanFields unnamed;       // where no secret stands by its name
    CleanFields clean;         // where there was no echo either
    SeenHashes clean_bodies;   // likewise
    SeenHashes learnt_headers; // by header_key
    HeaderPlans header_plans;
};

static inline bool is_clean(Redactor *redactor, CleanFields *clean, const Field *field,
                            uint64_t stamp) {
    return clean_has(clean, field, stamp) && !finder_needs_whole_target(redactor->finder, field);
}
