// Small blocks that a thread has freed, for it to use again. A batch of transactions frees hundreds
// at once, where malloc keeps seven of each size.
#pragma once

#include <stddef.h>

// As g_malloc. `size` is not 0.
void *block_take(size_t size);

// As g_free, on any thread, with the size that was asked for.
void block_return(void *block, size_t size);
