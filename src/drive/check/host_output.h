// Shows what a host or its commands printed, without the secrets in it.
#pragma once

#include "drive/hosts/host.h"
#include "model/flow/recording.h"
#include "sanitise/redact/redactor.h"

// For an error that may quote such lines. `error` may be NULL, or unset.
void host_output_hide_in_error(Redactor *redactor, GError **error);

// Warns that the host has ended `when`, as `ending` says, with its last lines.
void host_output_warn(const Host *host, const char *when, const char *ending, Redactor *redactor);

// The same if it ended during this run.
void host_output_warn_if_ended(Host *host, const Recording *recording, const Run *run,
                               Redactor *redactor, size_t limit);
