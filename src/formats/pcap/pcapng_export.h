// A capture's events as the packets that could have carried them. Bytes, addresses and times are
// real; handshakes, sequence numbers and packet boundaries are made up.
#pragma once

#include "core/base/output.h"

// The capture's bytes, secrets and all. Sets `lost` if it lacks some. The caller commits the
// output. `error` must not be NULL.
bool export_pcapng(const char *capture_path, Output *output, bool *lost, GError **error);
