// Messages from the loop to the user. Another thread writes them, so that a paused terminal or an
// unread pipe holds up no traffic. The loop runs until all are out.
#pragma once

#include "wire/tee/background.h"

typedef struct {
    GQueue waiting;
    Background writer;
} Notices;

// `notices` is zeroed. Stop it once the loop has run out, also after a failure.
bool notices_start(Notices *notices, uv_loop_t *loop, GError **error);
void notices_stop(Notices *notices);

// As terminal_say. Lines are dropped while very many are waiting.
void notices_say(Notices *notices, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define notices_warn(notices, ...) notices_say(notices, "ofcap: warning: " __VA_ARGS__)

// As terminal_status. False, with nothing shown, while other lines are waiting.
bool notices_status(Notices *notices, const char *text);
