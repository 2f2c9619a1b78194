// Gives steps their endpoints and operations, once `operations` has learnt from all of the source.
#pragma once

#include "model/flow/recording.h"
#include "model/operation/operations.h"

// `recorded` is the step's, as it is sanitised.
void name_step(Operations *operations, Step *step, Transaction *recorded);

// Those that have no name yet.
void name_steps(Operations *operations, const Recording *recording);
