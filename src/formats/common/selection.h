// The chosen transactions of a sanitised source, for an export.
#pragma once

#include "sanitise/source/source.h"

typedef struct {
    Source *source;
    bool (*chooses)(const void *context, const Transaction *transaction, uint64_t index);
    const void *context;
    const char *doing;    // for the progress line, or NULL
    uint64_t chosen;      // counted by selection_next
    uint64_t requestless; // chosen, but with no request to export
} Selection;

// The next chosen transaction that has a request; the caller owns it. NULL at the end, or with
// `error` set, which must not be NULL.
Transaction *selection_next(Selection *selection, GError **error);
