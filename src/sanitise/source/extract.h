// Captures to a corpus.
#pragma once

#include "sanitise/source/extraction.h"

// Writes the corpus, and tells the user what was done. Sets `lost` if a capture lost data.
bool extraction_run(const Extraction *extraction, bool *lost, GError **error);
