// Captured bytes as words of a POSIX shell script. What is appended is only ever data to the shell,
// and holds no control character, so that the script is also safe to show.
#pragma once

#include "core/base/span.h"

// A word made by shell_append_quoted carries no NUL and no newline, and its length has a limit.
bool shell_fits_word(Span text);

// Part of a word; `out` must not end inside quotes. `text` must fit.
void shell_append_quoted(GString *out, Span text);

// Commands, one to a line and each after `indent`, that write exactly `bytes`.
void shell_append_printing(GString *out, const char *indent, Span bytes);
