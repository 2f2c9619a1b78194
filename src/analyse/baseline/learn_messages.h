// What the samples show of a conversation: which messages may be missing, which come unasked, whose
// order varies, and then what each holds. Private to baseline/.
#pragma once

#include "analyse/baseline/learner.h"

// The walk over one location of every sample, for which a node is NULL where a sample lacks it.
typedef void (*NodeLearner)(Learner *learner, const Location *location, const Node **nodes);

// `answers` has one for each sample, or NULL.
void learn_messages(Learner *learner, const Transaction *recorded, Transaction *const *answers,
                    NodeLearner learn_node);
