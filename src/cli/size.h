// The value of --rotate.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// K, KB and KiB all mean 1024, in either letter case; likewise M, G and T.
bool read_rotate_size(const char *text, uint64_t *size, GError **error);
