// Which of a corpus's lines their capture would not give again.
#pragma once

#include "sanitise/source/origins.h"

typedef struct {
    uint64_t foreign; // of another recording with the same name, as a merge can leave
    uint64_t missing; // the capture lacks them, or their ends
} LostLines;

// Reads both the origin's file and its capture, which must have been located.
bool lost_lines_count(const CorpusOrigin *origin, LostLines *lost, GError **error);
