// What the fuzz targets share. A target aborts when an input breaks one of its promises.
#pragma once

#include "core/message/transaction.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A copy for g_free in an allocation of just its size, so that reading past it is seen.
char *exact_copy(Span bytes);

// Takes the text before the next `separator` off `rest`. False once nothing is left.
bool take_piece(Span *rest, Span separator, Span *piece);

// A file in memory that holds `bytes` until the next call.
const char *path_holding(Span bytes);

// The transaction's corpus line is one line of valid UTF-8 and valid JSON.
void check_corpus_line(const Transaction *transaction);
