// Finds the number or the length at which the old server's status changes. A rewrite that is off by
// one differs nowhere else.
#pragma once

#include "drive/explore/catalogue.h"

// Adds variations of the same place, between each two amounts that got different statuses. Two that
// are neighbours already become worth saving.
void limits_narrow(Catalogue *catalogue, const Variation *latest);
