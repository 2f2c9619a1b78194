// Finds the words that look like the output of a random generator.
#pragma once

#include "core/base/span.h"

// The first in `text`, or absent. A placeholder is no part of one.
Span random_word_find(Span text);
