// A connection's queue of transactions.
#pragma once

#include "decode/http1/state.h"

Exchange *exchange_reserve(HttpConnection *connection, HttpEvent event);
// It has a message now.
void exchange_fill(HttpConnection *connection, Exchange *exchange);
void exchange_stop_waiting(HttpConnection *connection, Exchange *exchange);
// Where to add an anomaly about `exchange`, which may be NULL or not yet filled.
Transaction *exchange_notes(HttpConnection *connection, Exchange *exchange);
// Adds a copy of the anomaly there.
void exchange_add_note(HttpConnection *connection, Exchange *exchange, Anomaly anomaly);
