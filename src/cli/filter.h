// The options that choose transactions, as `ls` and the commands like it take them.
#pragma once

#include "core/message/transaction.h"

typedef struct Filter Filter;

// For Command.shared_options.
extern const GOptionEntry filter_options[];

// What those options ask for. NULL, with `error` set, if one of them is mistaken.
Filter *filter_from_options(GError **error);

// Whether no option was given, so that everything matches.
bool filter_is_empty(const Filter *filter);

// A transaction must satisfy every option, and any one value of each, and no value of a --not-
// option. `index` is its INDEX.
bool filter_matches(const Filter *filter, const Transaction *transaction, uint64_t index);

void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)
