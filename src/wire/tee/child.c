#include "wire/tee/child.h"

#include "core/base/error.h"

#include <unistd.h>

enum {
    KILL_AFTER_MS = 5000,
    SIGNAL_STATUS_BASE = 128
};

static void on_process_exit(uv_process_t *process, int64_t status, int signal_number) {
    Child *child = process->data;
    child->running = false;
    child->killed_by = signal_number;
    child->status = signal_number ? SIGNAL_STATUS_BASE + signal_number : (int)status;
    uv_close((uv_handle_t *)&child->process, NULL);
    uv_close((uv_handle_t *)&child->timer, NULL);
    child->on_exit(child->owner);
}

bool child_start(Child *child, uv_loop_t *loop, const ChildOptions *options, GError **error) {
    uv_stdio_container_t streams[] = {
        {.flags = options->apart ? UV_IGNORE : UV_INHERIT_FD, .data.fd = STDIN_FILENO},
        {.flags = UV_INHERIT_FD, .data.fd = STDOUT_FILENO},
        {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO}};
    int status = uv_spawn(loop, &child->process,
                          &(uv_process_options_t){.exit_cb = on_process_exit,
                                                  .file = options->file,
                                                  .args = options->arguments,
                                                  .env = options->environment,
                                                  .flags = options->apart ? UV_PROCESS_DETACHED : 0,
                                                  .stdio = streams,
                                                  .stdio_count = G_N_ELEMENTS(streams)});
    if (status != 0) {
        uv_close((uv_handle_t *)&child->process, NULL);
        return fail_with(error, "cannot run %s: %s", options->file, g_strerror(-status));
    }
    uv_timer_init(loop, &child->timer);
    child->process.data = child->timer.data = child;
    child->running = true;
    return true;
}

static void send_next_signal(uv_timer_t *timer) {
    Child *child = timer->data;
    (void)uv_process_kill(&child->process, child->next_signal);
    child->next_signal = SIGKILL;
}

void child_stop(Child *child, int signal_number, uint64_t delay_ms) {
    if (!child->running)
        return;
    child->next_signal = signal_number;
    uv_timer_start(&child->timer, send_next_signal, delay_ms, KILL_AFTER_MS);
}
