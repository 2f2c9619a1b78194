// The table of what each operation was asked, what it answered, and whether the hosts agree.
#pragma once

#include "analyse/compare/exploration.h"
#include "drive/explore/catalogue.h"

// The operation's row, which is added if it has none. It is valid until the next is added.
Coverage *coverage_enter(Exploration *exploration, const char *operation);

// Keeps `statuses` sorted, and each in it once.
void statuses_add(GArray *statuses, int status);

// A row keeps the worst that it is told.
void coverage_note_agreement(Exploration *exploration, const char *operation, Agreement agreement);

// Call once, after the search.
void coverage_count_variations(Exploration *exploration, const Catalogue *catalogue);
