// Talking to a person: messages and progress on standard error, and text made safe to show.
#pragma once

#include "core/base/span.h"

// Appends `text` with control characters, direction overrides and bytes that are not UTF-8
// written as escapes, so that captured text cannot drive a terminal.
void terminal_escape(GString *out, Span text);

// One escaped line on standard error: as it is, or after "ofcap: warning: ".
void terminal_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define terminal_warn(...) terminal_say("ofcap: warning: " __VA_ARGS__)

// Says each line of `text`. Whatever it quotes must have been escaped, for its own line breaks.
void terminal_say_lines(const char *text);

// Says an error's message after "ofcap: ".
void terminal_say_error(const GError *error);

// Appends one word of a command for the user to run, in quotes if a shell needs them.
void terminal_append_argument(GString *out, Span word);

// Rewrites the live line, which the next message clears. Nothing unless standard error is a
// terminal.
void terminal_status(const char *format, ...) G_GNUC_PRINTF(1, 2);
void terminal_clear_status(void);

// Call freely, from any thread: it sets the live line once the work has taken half a second, and
// then at intervals.
void terminal_progress(const char *doing, uint64_t done, uint64_t total);

// For a command with a live line of its own: terminal_progress does nothing any more.
void terminal_end_progress(void);

// Whether `fd` is a terminal that wants colour. Respects NO_COLOR.
bool terminal_has_colour(int fd);

// The terminal's width, or 0 if `fd` is not one.
size_t terminal_columns(int fd);

// For "%zu line%s".
static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
