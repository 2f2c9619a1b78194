// One difference, as page/scripts/difference.js shows it.
#pragma once

#include "analyse/compare/verdict.h"
#include "core/json/writer.h"

// Writes its members into the open object.
void page_difference_write(JsonWriter *json, const Verdict *verdict, const Difference *difference);

// Writes "mark", if that is among the marks of that transaction on the page.
void page_mark_write(JsonWriter *json, const Verdict *verdict, uint64_t index, const Mark *mark);
