// HTML's named character references; private to values/.
#pragma once

#include "decode/values/escape.h"

// Reads the reference that `raw` starts with, such as "&pound;", into `escape`, whose `start` is
// set.
bool read_named_entity(Span raw, Escape *escape);
