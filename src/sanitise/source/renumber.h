// Gives placeholders new numbers, in the order of their first use. Lines from several files can
// then stand together, though __REDACTED_1__ is another secret in each.
#pragma once

#include "core/message/transaction.h"

typedef struct Renumbering Renumbering;

Renumbering *renumbering_new(void);
void renumbering_free(Renumbering *renumbering);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Renumbering, renumbering_free)

// Edits the sanitised transaction and its records. Those of one `group` share their placeholders.
// Returns whether anything changed.
bool renumbering_apply(Renumbering *renumbering, Transaction *transaction, uint64_t group);

// The number that this one was given in place of; 0 if it was not given.
uint64_t renumbering_earlier(const Renumbering *renumbering, uint64_t number);
