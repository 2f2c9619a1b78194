// Errors are GErrors whose message is one line for the user: what failed, on which file or
// address, and what to do next.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define OFCAP_ERROR g_quark_from_static_string("ofcap")

enum {
    OFCAP_ERROR_FAILED,
    OFCAP_ERROR_LINES,       // more lines follow the first, which quote another program
    OFCAP_ERROR_CLOSED_PIPE, // the reader of standard output has left, which is no failure
    OFCAP_ERROR_LATE         // the time that was allowed has passed
};

// These return false, so that a function can end with `return fail_with(...)`.
#define fail_with(error, ...)                                                                      \
    (g_set_error(error, OFCAP_ERROR, OFCAP_ERROR_FAILED, __VA_ARGS__), false)
#define fail_with_lines(error, ...)                                                                \
    (g_set_error(error, OFCAP_ERROR, OFCAP_ERROR_LINES, __VA_ARGS__), false)
// Appends ": " and the text for errno.
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), false)

void error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The word in the NULL-terminated `known` that takes the fewest edits to reach from `typed`.
const char *nearest_word(const char *typed, const char *const *known);
