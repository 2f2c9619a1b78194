// --jobs: threads that each start hosts of their own.
#pragma once

#include "model/rules/rules.h"

// Runs `work` on that many threads, this one among them, and waits for them. It is one thread if a
// host cannot run twice at once.
void workers_run(const Rules *rules, bool uses_new, size_t count, GThreadFunc work, void *context);
