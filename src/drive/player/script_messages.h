// What a script makes of its conversations before they are played; private to script.c.
#pragma once

#include "model/flow/recording.h"

// Gives an event stream its events as messages, and each message itself as its counterpart.
void conversation_prepare(Transaction *recorded);

// The capture's event at which the record's secret passed.
uint64_t event_of_record(const Transaction *prepared, const Redaction *record);

// When the last that is known of it happened, in microseconds since the epoch.
int64_t conversation_end_us(const Transaction *prepared);

// Marks the heartbeats in its stored transactions, which takes the times of all its steps.
void recording_mark_heartbeats(const Recording *recording);
