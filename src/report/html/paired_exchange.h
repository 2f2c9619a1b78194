// Both sides of one transaction, part by part, for page/scripts/paired_exchange.js.
#pragma once

#include "analyse/compare/verdict.h"
#include "core/json/writer.h"

typedef struct {
    size_t limit;   // of what a body may unpack to
    uint64_t bytes; // of the rows so far; once there are too many, the rest are brief
} RowBudget;

// Writes "response", "messages" and "request", each a list of {where, marks, rows}, and "marks".
void paired_exchange_write(JsonWriter *json, const Outcome *outcome, RowBudget *budget);
