// Finds the requests that were repeated and got another answer, and what came between.
#pragma once

#include "analyse/schema/model.h"

typedef struct Changes Changes;

Changes *changes_new(void);

// Both readings give it every transaction. `endpoint` is NULL for one without a request, and its
// last_index is still that of its previous request.
void changes_preview(Changes *changes, const Transaction *transaction);
void changes_add(Changes *changes, const Transaction *transaction, uint64_t index,
                 Endpoint *endpoint);

// Of AnswerChange. The Changes own it.
const GPtrArray *changes_found(const Changes *changes);

void changes_free(Changes *changes);
