// The report page for a replay: old and new side by side, with the differences and the masks.
#pragma once

#include "analyse/compare/verdict.h"
#include "model/rules/rules.h"

// The comparison must have kept its details. `path` is replaced whole or not at all.
bool page_write_verdict(const char *path, const Verdict *verdict, const Rules *rules,
                        GError **error);
