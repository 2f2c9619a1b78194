#include "drive/hosts/deadline.h"

#include "core/base/error.h"

#include <sys/times.h>
#include <unistd.h>

enum {
    LONGEST_TIMEOUT_S = 86400
};

Deadline deadline_in(int64_t ms) {
    struct tms unused;
    return (Deadline){(int64_t)times(&unused) * 1000 / sysconf(_SC_CLK_TCK) + ms};
}

bool deadline_has_passed(Deadline deadline) {
    return deadline_in(0).ms >= deadline.ms;
}

int deadline_seconds(int usual, GError **error) {
    const char *text = g_getenv(TIMEOUT_VARIABLE);
    gint64 seconds = usual;
    if (text && *text && !g_ascii_string_to_signed(text, 10, 1, LONGEST_TIMEOUT_S, &seconds, NULL))
        return fail_with(error, TIMEOUT_VARIABLE " must be from 1 to %d whole seconds, not '%s'",
                         LONGEST_TIMEOUT_S, text);
    return (int)seconds;
}
