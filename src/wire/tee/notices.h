// Messages from the loop to the user. Another thread writes them, so that a paused terminal or an
// unread pipe holds up no traffic. The loop runs until all are out.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <uv.h>

// Ready to use when zeroed, with `loop` set.
typedef struct {
    uv_loop_t *loop;
    GQueue waiting;
    uv_work_t work;
    bool writing;
} Notices;

// As terminal_say. Lines are dropped while very many are waiting.
void notices_say(Notices *notices, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define notices_warn(notices, ...) notices_say(notices, "ofcap: warning: " __VA_ARGS__)

// As terminal_status. False, with nothing shown, while other lines are waiting.
bool notices_status(Notices *notices, const char *text);
