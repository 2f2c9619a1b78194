// The lists of a verdict that its page holds as --json does.
#pragma once

#include "analyse/compare/verdict.h"
#include "core/json/writer.h"

void verdict_write_substitutions(JsonWriter *json, const Verdict *verdict);

// Writes its members into the open object. Only an unchecked place has "operation" and "index".
void verdict_write_mask(JsonWriter *json, const Mask *mask);
