// Transactions and captures in other tools' formats. The caller commits the output.
// `error` must not be NULL.
#pragma once

#include "core/base/output.h"
#include "sanitise/source/source.h"

// The chosen transactions of a sanitised source.
typedef struct {
    Source *source;
    bool (*chooses)(const void *context, const Transaction *transaction, uint64_t index);
    const void *context;
    uint64_t chosen;      // counted by selection_next
    uint64_t requestless; // chosen, but with no request to export
} Selection;

// The next chosen transaction that has a request; the caller owns it. NULL at the end, or with
// `error` set.
Transaction *selection_next(Selection *selection, GError **error);

// `version` is ofcap's own.
bool export_har(Selection *selection, const char *version, Output *output, GError **error);

bool export_curl(Selection *selection, Output *output, GError **error);

// The capture's bytes, secrets and all. Sets `lost` if it lacks some.
bool export_pcapng(const char *capture_path, Output *output, bool *lost, GError **error);
