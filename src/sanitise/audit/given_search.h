// Looks for the secrets that the user gave, in any spelling; private to audit/.
#pragma once

#include "decode/values/walk.h"
#include "sanitise/audit/audit.h"

typedef struct GivenSearch GivenSearch;

// `audit` must outlive it.
GivenSearch *given_search_new(Audit *audit);
void given_search_free(GivenSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GivenSearch, given_search_free)

// Whether the user gave none.
bool given_search_is_empty(const GivenSearch *search);

// Give it every value of the corpus. It notes the names under which a redacted value may be no
// secret.
void given_search_observe(GivenSearch *search, const Value *value);

// False if no value of the field is of use to it.
bool given_search_would_observe(const GivenSearch *search, const Field *field);

// `path` and `where` say where the field is, and are copied. `where` is NULL for its place in a
// line.
void given_search_field(GivenSearch *search, const Field *field, const char *path, uint64_t line,
                        const char *where);

// Call once, at the end.
void given_search_report(const GivenSearch *search);
