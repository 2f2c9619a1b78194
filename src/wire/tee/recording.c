#include "wire/tee/recording.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "wire/net/loop.h"
#include "wire/tee/child.h"
#include "wire/tee/descriptors.h"
#include "wire/tee/monitor.h"
#include "wire/tee/scheduling.h"

#include <unistd.h>

enum {
    DRAIN_CHECK_MS = 20,
    DRAIN_MAX_MS = 2000,
    CTRL_C_DELAY_MS = 1000,
    SAME_SIGNAL_MS = 250,
    WATCHER_TIMEOUT_MS = 5000,
    // For a shadow to catch up, after a signal and after the command.
    SHADOW_TIMEOUT_AFTER_SIGNAL_MS = 2000,
    SHADOW_TIMEOUT_MS = 20000,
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
    EventBuffer event_buffer;
    Spool *spool; // until the event buffer has it
    Notices notices;
    Resolver resolver;
    Tee tee;
    Monitor monitor;
    Child command;
    Child watcher;
    Child shadow;
    uv_signal_t signals[G_N_ELEMENTS(STOP_SIGNALS)];
    int stop_signal; // the latest, or 0
    uint64_t stop_signal_ms;
    uv_timer_t drain;
    uint64_t drain_deadline_ms;
    uint64_t drained_bytes;
    SpoolStatus disk; // once ended
} Recorder;

static void end(Recorder *recorder) {
    recorder->stage = ENDED;
    uv_timer_stop(&recorder->drain);
    relays_close_all(&recorder->tee.relays);
    monitor_stop(&recorder->monitor);
    recorder->disk = event_buffer_finish(&recorder->event_buffer);
    // It ends by itself, once it has shown all of the capture.
    uv_update_time(&recorder->loop);
    child_stop(&recorder->watcher, SIGTERM, WATCHER_TIMEOUT_MS);
    child_stop(&recorder->shadow, SIGTERM,
               recorder->stop_signal ? SHADOW_TIMEOUT_AFTER_SIGNAL_MS : SHADOW_TIMEOUT_MS);
}

static void on_drain_check(uv_timer_t *timer) {
    Recorder *recorder = timer->data;
    const Relays *relays = &recorder->tee.relays;
    uint64_t bytes = relays->bytes[CAPTURE_FROM_CLIENT] + relays->bytes[CAPTURE_FROM_SERVER];
    bool quiet = bytes == recorder->drained_bytes && relays_at_rest(relays);
    recorder->drained_bytes = bytes;
    if (!relays->open.length || quiet || uv_now(timer->loop) >= recorder->drain_deadline_ms)
        end(recorder);
}

static void begin_draining(Recorder *recorder) {
    recorder->stage = DRAINING;
    tee_stop_listening(&recorder->tee);
    recorder->drain_deadline_ms = uv_now(&recorder->loop) + DRAIN_MAX_MS;
    uv_timer_start(&recorder->drain, on_drain_check, 0, DRAIN_CHECK_MS);
}

// Ctrl-C goes to the whole foreground group, and a second one would cut short a clean-up.
static bool may_have_reached_command(int signal_number) {
    return signal_number == SIGINT &&
           (tcgetpgrp(STDIN_FILENO) == getpgrp() || tcgetpgrp(STDERR_FILENO) == getpgrp());
}

static void begin_stopping(Recorder *recorder, int signal_number) {
    if (recorder->command.running) {
        recorder->stage = AWAITING_COMMAND;
        child_stop(&recorder->command, signal_number,
                   may_have_reached_command(signal_number) ? CTRL_C_DELAY_MS : 0);
    } else if (recorder->stage == RECORDING) {
        begin_draining(recorder);
    } else if (recorder->stage == ENDED) {
        child_stop(&recorder->shadow, SIGTERM, 0);
    }
}

static void skip_wait(Recorder *recorder) {
    // It needs a moment for its verdict, and is killed if it takes longer.
    if (recorder->stage == ENDED && recorder->shadow.next_signal == SIGTERM)
        child_stop(&recorder->shadow, SIGTERM, 0);
    if (recorder->stage == DRAINING)
        end(recorder);
    else
        child_stop(recorder->stage == ENDED ? &recorder->watcher : &recorder->command, SIGKILL, 0);
}

// timeout(1) signals a process and then its group, and wrappers pass on what the group got too.
// Such a pair is one request to stop.
static void on_signal(uv_signal_t *handle, int signal_number) {
    Recorder *recorder = handle->data;
    uint64_t now = uv_now(handle->loop);
    if (!recorder->stop_signal)
        begin_stopping(recorder, signal_number);
    else if (signal_number != recorder->stop_signal ||
             now - recorder->stop_signal_ms >= SAME_SIGNAL_MS)
        skip_wait(recorder);
    else
        return;
    recorder->stop_signal = signal_number;
    recorder->stop_signal_ms = now;
}

// To die of the signal that ended the recording is no failure of the command's.
static int command_status(const Recorder *recorder) {
    const Child *command = &recorder->command;
    return command->killed_by && command->killed_by == recorder->stop_signal ? 0 : command->status;
}

static void on_command_exit(void *owner) {
    begin_draining(owner);
}

static void on_watcher_exit(void *owner) {
    Recorder *recorder = owner;
    if (recorder->stage < DRAINING)
        notices_warn(&recorder->notices, "the --watch view has ended; recording goes on");
}

static void on_shadow_exit(void *owner) {
    Recorder *recorder = owner;
    const Child *shadow = &recorder->shadow;
    if (shadow->killed_by)
        notices_warn(&recorder->notices, "the shadow has ended by signal %d, without a verdict%s",
                     shadow->killed_by, recorder->stage < DRAINING ? "; recording goes on" : "");
    else if (recorder->stage < DRAINING)
        notices_warn(&recorder->notices, "the shadow has ended with status %d; recording goes on",
                     shadow->status);
}

// A signal is only acted on once the loop runs, so one during the start still ends cleanly.
static void catch_signals(Recorder *recorder) {
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++) {
        struct sigaction inherited = {0};
        (void)sigaction(STOP_SIGNALS[i], NULL, &inherited);
        if (STOP_SIGNALS[i] == SIGHUP && inherited.sa_handler == SIG_IGN)
            continue; // under nohup
        uv_signal_t *handle = &recorder->signals[i];
        uv_signal_init(&recorder->loop, handle);
        handle->data = recorder;
        uv_signal_start(handle, on_signal, STOP_SIGNALS[i]);
        uv_unref((uv_handle_t *)handle);
    }
}

static bool start_command(Recorder *recorder, GError **error) {
    char **command = recorder->options->command;
    if (!command)
        return true;
    const char *bound = g_array_index(recorder->routes, Route, 0).bound;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "OFCAP_LISTEN", bound, TRUE);
    const TlsServer *local = routes_local_ca(recorder->routes);
    if (local)
        environment = g_environ_setenv(environment, "OFCAP_CA", tls_server_ca_path(local), TRUE);
    recorder->command = (Child){.owner = recorder, .on_exit = on_command_exit};
    ChildOptions options = {.file = command[0], .arguments = command, .environment = environment};
    return child_start(&recorder->command, &recorder->loop, &options, error);
}

// Another ofcap, which follows the capture.
static void start_reader(Recorder *recorder, Child *child, char **words, const char *what) {
    if (!words)
        return;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_add_many(builder, "--", recorder->path, NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    char program[PATH_MAX] = "ofcap";
    (void)uv_exepath(program, &(size_t){sizeof program});
    g_autofree char *id = g_strdup_printf("%d", getpid());
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), RECORDER_VARIABLE, id, TRUE);
    ChildOptions options = {program, arguments, environment, .apart = true};
    g_autoptr(GError) error = NULL;
    if (!child_start(child, &recorder->loop, &options, &error))
        notices_warn(&recorder->notices, "no %s: %s", what, error->message);
}

static void on_name_answer(void *owner, Address *upstream, Address *found) {
    Recorder *recorder = owner;
    g_autofree char *warning =
        address_move(upstream, found, routes_listen_at(recorder->routes, found));
    if (warning)
        notices_warn(&recorder->notices, "%s", warning);
    relays_take_answer(&recorder->tee.relays, upstream);
}

// Before there is a capture or a command that a failure would have to undo.
static bool start_threads(Recorder *recorder, GError **error) {
    recorder->resolver = (Resolver){recorder, .on_answer = on_name_answer};
    return notices_start(&recorder->notices, &recorder->loop, error) &&
           (!routes_have_named_upstream(recorder->routes) ||
            resolver_start(&recorder->resolver, &recorder->loop, error)) &&
           (recorder->spool = spool_start(error));
}

static void stop_threads(Recorder *recorder) {
    g_clear_pointer(&recorder->spool, spool_cancel);
    resolver_stop(&recorder->resolver);
    notices_stop(&recorder->notices);
}

static bool start(Recorder *recorder, GError **error) {
    catch_signals(recorder);
    if (!start_threads(recorder, error))
        return false;
    CaptureOptions capture = recorder->options->capture;
    capture.start_us = g_get_real_time();
    gint64 start_us = g_get_monotonic_time();
    g_autoptr(CaptureFile) file = capture_file_create(&capture, error);
    if (!file)
        return false;
    recorder->path = g_strdup(capture_file_path(file));
    // The command's first request waits in the kernel's queue until the loop runs.
    if (!start_command(recorder, error)) {
        capture_file_remove(file);
        return false;
    }
    g_autofree char *replaced = g_strdup(capture_file_replaced(file));
    recorder->watcher = (Child){.owner = recorder, .on_exit = on_watcher_exit};
    recorder->shadow = (Child){.owner = recorder, .on_exit = on_shadow_exit};
    start_reader(recorder, &recorder->watcher, recorder->options->watcher, "--watch view");
    start_reader(recorder, &recorder->shadow, recorder->options->shadow, "shadow");
    descriptors_raise_limit();
    event_buffer_start(&recorder->event_buffer, &recorder->loop, g_steal_pointer(&recorder->spool),
                       g_steal_pointer(&file), start_us);
    tee_start(&recorder->tee, &recorder->loop, recorder->routes, &recorder->event_buffer,
              &recorder->notices, &recorder->resolver);
    uv_timer_init(&recorder->loop, &recorder->drain);
    recorder->drain.data = recorder;
    recorder->monitor = (Monitor){
        .tee = &recorder->tee, .path = recorder->path, .live = recorder->options->live_line};
    monitor_start(&recorder->monitor);
    monitor_announce(recorder->routes, recorder->path);
    if (replaced)
        terminal_say("The earlier capture is now %s", replaced);
    return true;
}

static bool open_loop(uv_loop_t *loop, GError **error) {
    // libuv aborts if it cannot make its first pipe.
    if (!descriptors_connection_limit(descriptors_in_use() + DESCRIPTORS_TO_START))
        descriptors_raise_limit();
    if (!descriptors_connection_limit(descriptors_in_use() + DESCRIPTORS_TO_START))
        return fail_with(error, "the limit on open files leaves no file descriptors for a "
                                "connection; raise it with 'ulimit -n'");
    return loop_open(loop, error);
}

bool recording_run(const RecordingOptions *options, RecordingOutcome *outcome, GError **error) {
    descriptors_fill_standard();
    g_autoptr(GArray) routes = routes_open(&options->routes, error);
    Recorder recorder = {.options = options, .routes = routes};
    if (!routes || !open_loop(&recorder.loop, error))
        return false;
    bool started = start(&recorder, error);
    if (started) {
        scheduling_use_short_slices(); // only now, or threads and children would inherit it
        uv_run(&recorder.loop, UV_RUN_DEFAULT);
        monitor_sum_up(&recorder.monitor, &recorder.disk, options->next_command);
    }
    stop_threads(&recorder);
    loop_close_at_exit(&recorder.loop, STOP_SIGNALS, G_N_ELEMENTS(STOP_SIGNALS));
    *outcome =
        (RecordingOutcome){.command_status = command_status(&recorder),
                           .lost_data = recorder.disk.lost_blocks || recorder.disk.sync_failure[0]};
    tee_clear(&recorder.tee);
    g_free(recorder.path);
    return started;
}
