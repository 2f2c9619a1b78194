// Time limits that also pass under faketime, which can freeze or hurry the monotonic clock.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TIMEOUT_VARIABLE "OFCAP_HOST_TIMEOUT"

typedef struct {
    int64_t ms;
} Deadline;

// Good to about 10 ms.
Deadline deadline_in(int64_t ms);
bool deadline_has_passed(Deadline deadline);

// The seconds that a command of a host may take: TIMEOUT_VARIABLE's if it is set, else `usual`.
// 0 if the variable is bad.
int deadline_seconds(int usual, GError **error);
