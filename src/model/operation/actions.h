// Decides whether a field such as `method` picks the action at an endpoint, as in an RPC, or is
// ordinary data, as in a payment.
#pragma once

#include "core/message/transaction.h"
#include "model/rules/rules.h"

typedef struct Actions Actions;

// `rules` may be NULL, and must outlive it.
Actions *actions_new(const Rules *rules);

// `endpoint` is the name of the request's.
void actions_learn(Actions *actions, Transaction *transaction, Span endpoint);
void actions_name(const Actions *actions, Message *request, Span endpoint, GString *out);

void actions_free(Actions *actions);
