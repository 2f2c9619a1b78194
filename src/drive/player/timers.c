#include "drive/player/timers.h"

#include <glib.h>
#include <stdbool.h>

static bool is_running_timer(const uv_handle_t *handle) {
    return handle->type == UV_TIMER && uv_is_active(handle);
}

// Only a repeat starts a timer again without being told its callback. `ms` is not 0.
static void restart(uv_timer_t *timer, uint64_t ms) {
    uv_timer_set_repeat(timer, ms);
    uv_timer_again(timer);
    uv_timer_set_repeat(timer, 0);
}

static void postpone(uv_handle_t *handle, void *ms) {
    uv_timer_t *timer = (uv_timer_t *)handle;
    if (is_running_timer(handle))
        restart(timer, uv_timer_get_due_in(timer) + *(const uint64_t *)ms);
}

void timers_postpone(uv_loop_t *loop, uint64_t ms) {
    if (ms)
        uv_walk(loop, postpone, &ms);
}

static void expire(uv_handle_t *handle, void *unused G_GNUC_UNUSED) {
    if (is_running_timer(handle))
        restart((uv_timer_t *)handle, 1);
}

void timers_expire(uv_loop_t *loop) {
    uv_walk(loop, expire, NULL);
}
