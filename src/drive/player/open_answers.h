// Answers that are still coming when a later request falls due. The recorded client may have used
// what had come of one: a browser sends a head's cookie, and fetches a page's scripts, before the
// page has ended. Such a request waits until the host has given its own values.
#pragma once

#include "drive/player/binder.h"
#include "drive/player/carry.h"

// Zeroed but for the first two, it is ready.
typedef struct {
    const Carrier *carrier;
    const Binder *binder;
    GQueue answers;
    GSList *missed; // the operations whose answers were waited for in vain
} OpenAnswers;

void open_answers_clear(OpenAnswers *open);

// That step has been sent, and the recording has a request between its answer's start and end.
void open_answers_add(OpenAnswers *open, size_t position, int64_t now_us);

// Takes in what has come of a step's answer. Does nothing unless the step was added.
void open_answers_hear(OpenAnswers *open, size_t position, const Transaction *so_far, Span body);

// The step has ended. Returns whether the jar has its cookies already.
bool open_answers_end(OpenAnswers *open, size_t position);

// How much longer the recorded request at that position is to wait for them; 0 if it may go.
int64_t open_answers_wait_us(OpenAnswers *open, size_t position, const Transaction *recorded,
                             int64_t now_us);
