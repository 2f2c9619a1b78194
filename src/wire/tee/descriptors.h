// How many connections the process's limit on open files leaves room for.
#pragma once

#include <stddef.h>

// Opens /dev/null in place of a closed standard stream, whose number a socket or the capture would
// otherwise take, and with it the messages.
void descriptors_fill_standard(void);

// Raises the limit as far as is allowed. Children that are started afterwards inherit it.
void descriptors_raise_limit(void);

// How many are open now.
size_t descriptors_in_use(void);

// Each connection takes two, beside `in_use` and a few kept for the capture. The limit is read
// afresh, since it can be changed from outside.
size_t descriptors_connection_limit(size_t in_use);
