// Numbered byte strings, which move to a private, nameless temporary file once they pass a
// megabyte. A long recording and its runs are kept here, so that the heap does not grow with them.
#pragma once

#include "core/base/arena.h"

typedef struct Store Store;

// A store is shared by counting its owners.
Store *store_new(void);
Store *store_ref(Store *store);
void store_unref(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_unref)

// Keeps a copy. Numbers may come in any order.
void store_put(Store *store, size_t number, Span bytes);

// The same in two steps, for a string that is made piece by piece: write it into the room for
// `most` bytes that the first gives, and then give its number and its length.
char *store_begin(Store *store, size_t most);
void store_end(Store *store, size_t number, size_t len);

// A copy in `arena`; absent if nothing was put under that number. Several threads may get
// at once, while none puts.
Span store_get(const Store *store, size_t number, Arena *arena);

// The same, but the store forgets it, and gives its room on the disk back.
Span store_take(Store *store, size_t number, Arena *arena);

// The file is private, and is for this build on this machine only. Loading gives NULL for a file
// that is absent or damaged.
bool store_save(const Store *store, const char *path, GError **error);
Store *store_load(const char *path);
