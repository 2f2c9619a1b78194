// Another tool's file to a new capture. What was skipped, and why, is said on standard error.
#pragma once

#include "formats/common/importer.h"

// Tells the format by content. Returns the capture's path, for g_free, and sets `lost` if the file
// is damaged or lacks some of the traffic's bytes. After an error there is no capture.
// `error` must not be NULL.
char *import_file(const ImportOptions *options, bool *lost, GError **error);
