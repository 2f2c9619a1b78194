// Shows what a host or its commands printed, without the secrets in it.
#pragma once

#include "drive/player/player.h"

// For an error that may quote such lines. `error` may be NULL, or unset.
void host_output_hide_in_error(Redactor *redactor, GError **error);

// Warns that the host has ended `when`, as `ending` says, with its last lines.
void host_output_warn(const Host *host, const char *when, const char *ending, Redactor *redactor);

// As host_ending, after a run, which is NULL if it failed.
char *host_output_ending(Host *host, const Recording *recording, const Run *run);

// Warns that the host ended so during that run.
void host_output_warn_of_run(const Playing *playing, const Run *run, const char *ending,
                             size_t limit);
