// So that Ctrl-C leaves no half-written file among those that are whole, and no process.
#pragma once

#include <glib.h>

// SIGINT, SIGTERM and SIGHUP delete `path` before they end the program, unless it handles or
// ignores them itself. One file at a time; `path` must last until it is forgotten.
void unfinished_mark(const char *path);
void unfinished_forget(const char *path);

// The same signals also call this first, in their handler. There can be one such function.
void unfinished_call_at_signal(void (*clean_up)(void));

// Does both now, says the message and exits with status 2, for a fault that no caller could mend.
// It allocates nothing. Of several threads, the first one speaks.
G_GNUC_NORETURN void unfinished_exit(const char *message);
