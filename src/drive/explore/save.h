// --save: plays sequences to the old server once more, and keeps each as a recording in DIR/raw.
#pragma once

#include "drive/explore/catalogue.h"
#include "drive/explore/suspects.h"

// Fails if NAME or some NAME-N is a recording already, or if it cannot be a capture's name.
bool save_has_room(const char *dir, const Rules *rules, const char *name, GError **error);

// First each discovery, from the suspects in the same order, and then the variations that got a new
// answer. They are named NAME, NAME-2 and so on. Call it with the lock held.
bool save_exploration(SharedCheck *shared, const char *name, const Catalogue *catalogue,
                      const GPtrArray *ordered, Verdict *verdict, GError **error);
