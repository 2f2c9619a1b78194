#include "wire/net/loop.h"

#include "core/base/error.h"

bool loop_open(uv_loop_t *loop, GError **error) {
    int status = uv_loop_init(loop);
    return status == 0 || fail_with(error, "cannot start the event loop: %s", uv_strerror(status));
}

static void close_handle(uv_handle_t *handle, void *unused G_GNUC_UNUSED) {
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void loop_close_at_exit(uv_loop_t *loop, const int *signals, size_t count) {
    // Closing a signal's handle brings back its default action.
    sigset_t late;
    sigemptyset(&late);
    for (size_t i = 0; i < count; i++)
        sigaddset(&late, signals[i]);
    pthread_sigmask(SIG_BLOCK, &late, NULL);
    uv_walk(loop, close_handle, NULL);
    for (size_t i = 0; i < count; i++)
        (void)signal(signals[i], SIG_IGN);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}
