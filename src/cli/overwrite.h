// A slip in an output's name must not cost the evidence.
#pragma once

#include <glib.h>
#include <stdbool.h>

// False, with `error` set, if `output` is the source or any capture. NULL and "-" are standard
// output.
bool output_spares_evidence(const char *output, const char *source, GError **error);
