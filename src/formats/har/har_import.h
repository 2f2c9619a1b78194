// HAR. One pass finds the entries and their times; the next writes each request and response at
// its own time, so that event numbers give causal order as they do in a recording.
#pragma once

#include "formats/common/importer.h"

// Calls importer_begin unless it fails, and leaves the capture to be finished.
bool import_har(Importer *importer, GError **error);
