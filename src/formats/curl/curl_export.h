// A POSIX shell script with one curl command for each request. Captured text reaches the shell only
// through shell.h, and reaches curl only where curl reads no @file, glob or option in it.
#pragma once

#include "core/base/output.h"
#include "formats/common/selection.h"

// The caller commits the output. `error` must not be NULL.
bool export_curl(Selection *selection, Output *output, GError **error);
