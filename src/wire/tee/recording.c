#include "wire/tee/recording.h"

#include "core/base/error.h"
#include "wire/tee/child.h"
#include "wire/tee/descriptors.h"
#include "wire/tee/monitor.h"

#include <unistd.h>

enum {
    DRAIN_CHECK_MS = 20,
    DRAIN_MAX_MS = 2000,
    CTRL_C_DELAY_MS = 1000,
    SAME_SIGNAL_MS = 250,
    WATCHER_PATIENCE_MS = 5000,
    // The loop's own, the capture, and a pipe for starting a child.
    DESCRIPTORS_TO_START = 10
};

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

typedef enum {
    RECORDING,
    AWAITING_COMMAND, // it was told to stop, and may have more to say to the server
    DRAINING,         // no new clients; what is under way may finish
    ENDED
} RecorderState;

typedef struct {
    const RecordingOptions *options;
    uv_loop_t loop;
    RecorderState stage;
    GArray *routes;
    char *path;
    Journal journal;
    Notices notices;
    Tee tee;
    Monitor monitor;
    Child command;
    Child watcher;
    uv_signal_t signals[G_N_ELEMENTS(STOP_SIGNALS)];
    int stop_signal; // the latest, or 0
    uint64_t stop_signal_ms;
    uv_timer_t drain;
    uint64_t drain_deadline_ms;
    uint64_t drained_bytes;
    SpoolStatus disk; // once ended
} Recorder;

static void end(Recorder *recording) {
    recording->stage = ENDED;
    uv_timer_stop(&recording->drain);
    relays_close_all(&recording->tee.relays);
    monitor_stop(&recording->monitor);
    recording->disk = journal_finish(&recording->journal);
    // It ends by itself, once it has shown all of the capture.
    uv_update_time(&recording->loop);
    child_stop(&recording->watcher, SIGTERM, WATCHER_PATIENCE_MS);
}

static void on_drain_check(uv_timer_t *timer) {
    Recorder *recording = timer->data;
    const Relays *relays = &recording->tee.relays;
    uint64_t bytes = relays->bytes[CAPTURE_FROM_CLIENT] + relays->bytes[CAPTURE_FROM_SERVER];
    bool quiet = bytes == recording->drained_bytes && relays_at_rest(relays);
    recording->drained_bytes = bytes;
    if (!relays->open.length || quiet || uv_now(timer->loop) >= recording->drain_deadline_ms)
        end(recording);
}

static void begin_draining(Recorder *recording) {
    recording->stage = DRAINING;
    tee_stop_listening(&recording->tee);
    recording->drain_deadline_ms = uv_now(&recording->loop) + DRAIN_MAX_MS;
    uv_timer_start(&recording->drain, on_drain_check, 0, DRAIN_CHECK_MS);
}

// Ctrl-C goes to the whole foreground group, and a second one would cut short a clean-up.
static bool may_have_reached_command(int signal_number) {
    return signal_number == SIGINT &&
           (tcgetpgrp(STDIN_FILENO) == getpgrp() || tcgetpgrp(STDERR_FILENO) == getpgrp());
}

static void begin_stopping(Recorder *recording, int signal_number) {
    if (recording->command.running) {
        recording->stage = AWAITING_COMMAND;
        child_stop(&recording->command, signal_number,
                   may_have_reached_command(signal_number) ? CTRL_C_DELAY_MS : 0);
    } else if (recording->stage == RECORDING) {
        begin_draining(recording);
    }
}

static void skip_wait(Recorder *recording) {
    if (recording->stage == DRAINING)
        end(recording);
    else
        child_stop(recording->stage == ENDED ? &recording->watcher : &recording->command, SIGKILL,
                   0);
}

// timeout(1) signals a process and then its group, and wrappers pass on what the group got too.
// Such a pair is one request to stop.
static void on_signal(uv_signal_t *handle, int signal_number) {
    Recorder *recording = handle->data;
    uint64_t now = uv_now(handle->loop);
    if (!recording->stop_signal)
        begin_stopping(recording, signal_number);
    else if (signal_number != recording->stop_signal ||
             now - recording->stop_signal_ms >= SAME_SIGNAL_MS)
        skip_wait(recording);
    else
        return;
    recording->stop_signal = signal_number;
    recording->stop_signal_ms = now;
}

// To die of the signal that ended the recording is no failure of the command's.
static int command_status(const Recorder *recording) {
    const Child *command = &recording->command;
    return command->killed_by && command->killed_by == recording->stop_signal ? 0 : command->status;
}

static void on_command_exit(void *owner) {
    begin_draining(owner);
}

static void on_watcher_exit(void *owner) {
    Recorder *recording = owner;
    if (recording->stage < DRAINING)
        notices_warn(&recording->notices, "the --watch view has ended; recording goes on");
}

// A signal is only acted on once the loop runs, so one during the start still ends cleanly.
static void catch_signals(Recorder *recording) {
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++) {
        struct sigaction inherited = {0};
        (void)sigaction(STOP_SIGNALS[i], NULL, &inherited);
        if (STOP_SIGNALS[i] == SIGHUP && inherited.sa_handler == SIG_IGN)
            continue; // under nohup
        uv_signal_t *handle = &recording->signals[i];
        uv_signal_init(&recording->loop, handle);
        handle->data = recording;
        uv_signal_start(handle, on_signal, STOP_SIGNALS[i]);
        uv_unref((uv_handle_t *)handle);
    }
}

static bool start_command(Recorder *recording, GError **error) {
    char **command = recording->options->command;
    if (!command)
        return true;
    char bound[SOCKET_ADDRESS_TEXT_SIZE];
    route_format_bound(&g_array_index(recording->routes, Route, 0), bound);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "OFCAP_LISTEN", bound, TRUE);
    recording->command = (Child){.owner = recording, .on_exit = on_command_exit};
    ChildOptions options = {.file = command[0], .arguments = command, .environment = environment};
    return child_start(&recording->command, &recording->loop, &options, error);
}

static void start_watcher(Recorder *recording) {
    if (!recording->options->watcher)
        return;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)recording->options->watcher);
    g_strv_builder_add(builder, recording->path);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    char program[PATH_MAX] = "ofcap";
    (void)uv_exepath(program, &(size_t){sizeof program});
    recording->watcher = (Child){.owner = recording, .on_exit = on_watcher_exit};
    ChildOptions options = {.file = program, .arguments = arguments, .apart = true};
    g_autoptr(GError) error = NULL;
    if (!child_start(&recording->watcher, &recording->loop, &options, &error))
        notices_warn(&recording->notices, "no --watch view: %s", error->message);
}

static bool start(Recorder *recording, GError **error) {
    catch_signals(recording);
    CaptureOptions capture = recording->options->capture;
    capture.start_us = g_get_real_time();
    gint64 start_us = g_get_monotonic_time();
    g_autoptr(CaptureFile) file = capture_file_create(&capture, error);
    if (!file)
        return false;
    recording->path = g_strdup(capture_file_path(file));
    // The command's first request waits in the kernel's queue until the loop runs.
    if (!start_command(recording, error)) {
        capture_file_remove(file);
        return false;
    }
    recording->notices.loop = &recording->loop;
    start_watcher(recording);
    descriptors_raise_limit();
    journal_start(&recording->journal, &recording->loop, g_steal_pointer(&file), start_us);
    tee_start(&recording->tee, &recording->loop, recording->routes, &recording->journal,
              &recording->notices);
    uv_timer_init(&recording->loop, &recording->drain);
    recording->drain.data = recording;
    recording->monitor = (Monitor){
        .tee = &recording->tee, .path = recording->path, .live = recording->options->live_line};
    monitor_start(&recording->monitor);
    monitor_announce(recording->routes, recording->path);
    return true;
}

static bool open_loop(uv_loop_t *loop, GError **error) {
    // libuv aborts if it cannot make its first pipe.
    if (!descriptors_connection_limit(descriptors_in_use() + DESCRIPTORS_TO_START))
        descriptors_raise_limit();
    if (!descriptors_connection_limit(descriptors_in_use() + DESCRIPTORS_TO_START))
        return fail_with(error, "the limit on open files leaves no file descriptors for a "
                                "connection; raise it with 'ulimit -n'");
    int status = uv_loop_init(loop);
    return status == 0 || fail_with(error, "cannot start the event loop: %s", uv_strerror(status));
}

static void close_handle(uv_handle_t *handle, void *unused G_GNUC_UNUSED) {
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void close_loop(uv_loop_t *loop) {
    // Closing the signal handles brings back the default action, and a late signal would then
    // replace the exit status.
    sigset_t late;
    sigemptyset(&late);
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++)
        sigaddset(&late, STOP_SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, &late, NULL);
    uv_walk(loop, close_handle, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++)
        (void)signal(STOP_SIGNALS[i], SIG_IGN);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}

bool recording_run(const RecordingOptions *options, RecordingOutcome *outcome, GError **error) {
    descriptors_fill_standard();
    g_autoptr(GArray) routes = routes_open(options->listens, options->upstreams, error);
    Recorder recording = {.options = options, .routes = routes};
    if (!routes || !open_loop(&recording.loop, error))
        return false;
    bool started = start(&recording, error);
    if (started) {
        uv_run(&recording.loop, UV_RUN_DEFAULT);
        monitor_sum_up(&recording.monitor, &recording.disk, options->next_command);
    }
    close_loop(&recording.loop);
    *outcome = (RecordingOutcome){.command_status = command_status(&recording),
                                  .lost_data = recording.disk.lost_blocks > 0};
    tee_clear(&recording.tee);
    g_free(recording.path);
    return started;
}
