// Carries transactions, in order, from one thread to another. Reading, sanitising and writing then
// overlap, and the output is the same bytes as from one thread. It holds a few megabytes, or one
// transaction if that is larger.
#pragma once

#include "message/transaction.h"

typedef struct Conveyor Conveyor;

// Runs on the conveyor's own thread, at either end.
typedef void (*ConveyorWork)(Conveyor *conveyor, void *context);

// NULL if there is no use for `wanted` threads here, or none is to be had: do the work directly.
// OFCAP_THREADS overrides the choice.
Conveyor *conveyor_start(unsigned wanted, ConveyorWork work, void *context);

// Takes over the transaction. False if the other end has stopped.
bool conveyor_put(Conveyor *conveyor, Transaction *transaction);

// The caller owns the transaction. NULL once the other end has closed and all is taken.
Transaction *conveyor_take(Conveyor *conveyor);

// For the end that puts: there are no more.
void conveyor_close(Conveyor *conveyor);

// For the end that takes: no more are wanted.
void conveyor_refuse(Conveyor *conveyor);

// Waits for the thread to end, so close or refuse first.
void conveyor_free(Conveyor *conveyor);
