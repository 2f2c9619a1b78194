// Two runs of bytes as rows of hex, or of Latin-1 if they read as text.
#pragma once

#include "report/html/paired_rows.h"

// A side may be absent. `mark`, which may be NULL, is put on the bytes that differ.
void paired_bytes_add(PairedRows *rows, unsigned depth, const Span sides[2], const Mark *mark);
