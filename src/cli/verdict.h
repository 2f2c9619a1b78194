// The options and reports that `replay`, `check` and `explore` share.
#pragma once

#include "cli/command.h"
#include "cli/tls_flags.h"
#include "drive/check/session.h"

enum {
    MOST_JOBS = 256
};

// For a command's own list of options.
typedef struct {
    char **secrets;
    char *timeout, *junit, *html;
    gboolean strict, json, verbose;
} VerdictFlags;

extern VerdictFlags verdict_flags;

// clang-format off
#define VERDICT_OPTIONS \
    {"secret", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &verdict_flags.secrets, \
     "A secret that only the client knew, by its header, key or parameter", "NAME=VALUE"}, \
    {"strict", 0, 0, G_OPTION_ARG_NONE, &verdict_flags.strict, \
     "Fail on minor differences too, and on unstable ones", NULL}, \
    {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &verdict_flags.timeout, \
     "How long to wait for a connection or an answer (default 30; less in explore)", "SECONDS"}, \
    {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verdict_flags.verbose, \
     "List every cause, mask, minor difference, unchecked place and unused rule", NULL}, \
    {"json", 0, 0, G_OPTION_ARG_NONE, &verdict_flags.json, "Print the result as JSON", NULL}, \
    {"junit", 0, 0, G_OPTION_ARG_FILENAME, &verdict_flags.junit, \
     "Also write a JUnit report", "FILE"}, \
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &verdict_flags.html, \
     "Also write a page with both sides next to each other", "FILE"}, \
    TLS_OPTIONS
// clang-format on

// Appends those that a rerun command needs to reach the same hosts. A secret is left out.
void verdict_flags_append(GString *command);

// Finite, and not negative.
bool read_number(const char *text, double *number);

// Of --speed. `text` may be NULL, which leaves `speed` as it is.
bool read_speed(const char *text, double *speed, GError **error);

// From 1 to `most`. `text` may be NULL, which leaves `count` as it is.
bool is_count(Span text, size_t most, size_t *count);
bool read_count(const char *flag, const char *text, size_t most, size_t *count, GError **error);

// Fills the session from those flags, and readies the process for many connections. Playing changes
// a server's state, so a report that cannot be written is refused now. `source` is what it must not
// overwrite.
bool verdict_prepare(CheckSession *session, const Invocation *invocation, const char *source,
                     GError **error);

// Writes the reports, and gives the exit status. `verdict` is NULL after an error.
int verdict_report(Verdict *verdict, const Rules *rules, bool was_damaged, GError **error);
