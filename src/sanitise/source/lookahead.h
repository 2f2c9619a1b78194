// Keeps memory bounded while transactions are given in the order in which they began.
//
// One that settles late (an unanswered request, an idle connection) would hold back all that began
// after it. So a forward pass frames the capture a second time, ahead of the main one, and lists
// the events that come late for their connection. The main pass applies just those, out of turn.
// An HTTP/2 stream that stays open while others go by would bring all of those along, so for such a
// one the forward pass hands over the transaction itself.
// The forward pass never goes back, so time stays linear.
#pragma once

#include "sanitise/source/pass.h"

typedef struct Lookahead Lookahead;

// Whether the pass's next transaction holds back so much that it should be settled out of turn.
bool lookahead_is_due(const Pass *pass);

// It borrows the pass.
Lookahead *lookahead_new(Pass *pass);
void lookahead_free(Lookahead *lookahead);

// Settles the pass's next transaction. Call only when that is due.
bool lookahead_settle(Lookahead *lookahead, GError **error);
