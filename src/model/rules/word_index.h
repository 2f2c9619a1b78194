// Finds, among thousands of patterns, the few that may match a text. A pattern is filed under one
// of its literal words, which any text that it matches must also hold.
#pragma once

#include "core/base/span.h"

typedef struct WordIndex WordIndex;

WordIndex *word_index_new(void);
void word_index_free(WordIndex *index);

// Files `item`, which applies only where each of `patterns` matches.
void word_index_add(WordIndex *index, const Span *patterns, size_t count, void *item);

// Appends each item that may apply to `texts`, some perhaps twice.
void word_index_find(const WordIndex *index, const Span *texts, size_t count, GPtrArray *items);
