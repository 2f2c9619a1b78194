#include "drive/shadow/lag.h"

#include "core/base/terminal.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    STATUS_US = 250 * 1000,
    USUAL_LINE_US = 60 * 1000 * 1000,
    FAR_US = 10 * 1000 * 1000 // behind, which is also how often that is said
};

void lag_note(Lag *lag, int64_t ended_us) {
    lag->latest_us = MAX(g_get_real_time() - ended_us, 0);
    lag->most_us = MAX(lag->most_us, lag->latest_us);
}

void lag_tell(Lag *lag, bool is_idle) {
    int64_t now_us = g_get_monotonic_time();
    if (now_us < lag->status_due_us)
        return;
    lag->status_due_us = now_us + STATUS_US;
    lag->said_us = lag->said_us ?: now_us;
    int64_t behind_us = is_idle ? 0 : lag->latest_us;
    g_autofree char *line =
        g_strdup_printf("Shadow: %" PRIu64 " transaction%s played, with a lag of %.1f s",
                        lag->played, plural(lag->played), (double)behind_us / G_USEC_PER_SEC);
    bool is_far = behind_us >= FAR_US;
    if (isatty(STDERR_FILENO)) {
        terminal_status("%s", line);
    } else if (now_us - lag->said_us >= (is_far ? FAR_US : USUAL_LINE_US) &&
               (is_far || lag->played > lag->said_played)) {
        terminal_say("%s", line);
        lag->said_us = now_us;
        lag->said_played = lag->played;
    }
}
