// Opening and closing an event loop.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <uv.h>

bool loop_open(uv_loop_t *loop, GError **error);

// Closes it with all its handles, for a program that is about to end. The signals that it caught
// are ignored from now on, since a late one would replace the exit status.
void loop_close_at_exit(uv_loop_t *loop, const int *signals, size_t count);
