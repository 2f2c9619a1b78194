// Runs a shell command under a small process of ofcap's own, which ends it and cleans up after it:
// when asked, and also when ofcap is interrupted, crashes or is killed.
#pragma once

#include "drive/hosts/supervision.h"

#include <glib.h>

typedef struct Supervisor Supervisor;

// Nothing of `command` is needed afterwards. Its `input` may be -1, for /dev/null.
Supervisor *supervisor_start(SupervisedCommand command, GError **error);

// Waits that long at most for the command's end, and returns whether it has come.
bool supervisor_wait(Supervisor *supervisor, int ms);

// Once it has ended: NULL if all went well; else such as "exited with status 3", for g_free.
char *supervisor_failure(const Supervisor *supervisor);

// Ends the command if need be, waits until all is cleaned up, and frees. Returns SUPERVISION_ bits.
int supervisor_end(Supervisor *supervisor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Supervisor, supervisor_end)
