// Which recorded reads would show what a write has done.
#pragma once

#include "drive/explore/survey.h"

// A few reads of different operations, the likeliest first, for the caller to free. Each needs only
// the write itself, and steps before the position `anchor`.
GPtrArray *read_backs_of(const SurveyStep *write, size_t anchor);
