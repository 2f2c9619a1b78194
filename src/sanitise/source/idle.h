// Keeps the memory of idle connections bounded.
//
// A connection's last transaction is not settled until another begins or the connection closes,
// which may take all day. Once such transactions weigh enough together, the large bodies of those
// that have waited longest move to a Store, until they are wanted. They are not sanitised, so they
// are encrypted, with a key that is only ever in memory.
#pragma once

#include "core/base/store.h"
#include "core/message/transaction.h"

typedef struct IdleTransaction IdleTransaction;

// Zeroed, it is empty.
typedef struct {
    GQueue waiting; // of IdleTransaction that are still in memory, oldest first
    size_t weight;  // of those
    Store *store;   // NULL until it is needed
    size_t stored;
    uint8_t key[16];
} IdleList;

// For a transaction that is whole, and whose bodies nobody will read for now. NULL if it is too
// small to matter.
IdleTransaction *idle_add(IdleList *list, Transaction *transaction);

// It is no longer idle. Its bodies stay where they are.
void idle_settle(IdleList *list, IdleTransaction *idle);

// Puts the bodies back, and frees `idle`. One that is not put back is for g_free.
void idle_restore(IdleList *list, IdleTransaction *idle);

void idle_clear(IdleList *list);
