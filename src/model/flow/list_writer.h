// Writes one candidate list after another.
#pragma once

#include "model/flow/candidates.h"

typedef struct ListWriter ListWriter;

ListWriter *list_writer_new(void);
void list_writer_begin(ListWriter *writer, Span body);

// In the order of a walk of that body. `reasons` is not 0.
void list_writer_add(ListWriter *writer, const Candidate *candidate, unsigned reasons);

// For candidate_list_left_out. False if there was no room, which gives the list up.
bool list_writer_add_hash(ListWriter *writer, uint64_t hash);

// Those hashes. What it has held in an earlier list may be appended again.
GString *list_writer_hashes(const ListWriter *writer);

// Absent if it would be much larger than the body, or has an unescaped text of several kilobytes.
Span list_writer_finish(ListWriter *writer, Arena *arena);

void list_writer_free(ListWriter *writer);
