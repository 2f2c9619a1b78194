// What the commands that read a whole source have in common.
#pragma once

#include "cli/input.h"

// Call once it has been read. An empty corpus is an error; a capture may just have seen no traffic
// yet, which is a warning. Returns the exit status.
int reading_finish(const Input *input, uint64_t transactions, GError **error);
