// Transactions as HAR 1.2, one entry to a line. Members that start with _ are ours, as the format
// allows.
#pragma once

#include "core/base/output.h"
#include "formats/common/selection.h"

// `version` is ofcap's own. The caller commits the output. `error` must not be NULL.
bool export_har(Selection *selection, const char *version, Output *output, GError **error);
