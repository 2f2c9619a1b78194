// Tells JSON from other text, for a reader that needs no tree.
#pragma once

#include "core/base/span.h"

// Whether json_parse would take it.
bool json_is_valid(Span text);
