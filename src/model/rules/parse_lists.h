// The lists of [redact] and [compare]. Private to rules/.
#pragma once

#include "model/rules/reader.h"
#include "model/rules/rules.h"

// Fills the method, endpoint and action of `scope` from what follows `section` in its heading.
bool parse_scope(RulesReader *reader, const char *section, Span text, Rule *scope);

// Adds a rule like `model` for each item.
bool parse_list(RulesReader *reader, Rules *rules, Rule model, Span value);
