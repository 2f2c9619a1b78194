#include "drive/player/player.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "decode/grpc/frames.h"
#include "decode/values/coding.h"
#include "drive/player/pause.h"
#include "drive/player/request.h"
#include "drive/player/step_ending.h"
#include "drive/player/timers.h"
#include "drive/signing/digests.h"
#include "drive/signing/sigv4.h"
#include "wire/net/loop.h"

enum {
    LOOK_US = 200,
    READS_TO_A_TURN = 16,
    LOST_CORE_US = 1000,
    BUSY_US = 50 * 1000,
    STATUS_US = 100 * 1000,
    STOPPING_US = 2000,
    START_WAIT_MS = 1000, // for a stream to begin, on a host that may hold it back until its end
    MOST_TIMEOUTS = 5     // one after another, before the host is given up
};

static void advance(void *context);

static void on_begun(void *context, const PendingRequest *pending, const Transaction *so_far,
                     Span body) {
    Player *player = context;
    player->progress[pending->position] = PROGRESS_BEGUN;
    open_answers_hear(&player->open_answers, pending->position, so_far, body);
}

static void on_overran(void *context, size_t position, uint64_t surplus) {
    ((Player *)context)->run->results[position].surplus += surplus;
}

static void on_timer(uv_timer_t *timer) {
    Player *player = timer->data;
    player->passed += player->awaits_start;
    player->awaits_start = false;
    advance(player);
}

static void wake_after(Player *player, double wait_us) {
    uv_update_time(player->timer.loop);
    uv_timer_start(&player->timer, on_timer, (uint64_t)MIN(wait_us / 1000, G_MAXUINT32) + 1, 0);
}

static bool has_passed(Player *player, const Milestone *milestone) {
    if (milestone->kind >= MILESTONE_OPENED) {
        int64_t wait_us = turns_wait_us(&player->turns, milestone);
        if (wait_us > 0)
            wake_after(player, (double)wait_us);
        return !wait_us;
    }
    bool is_start = milestone->kind == MILESTONE_BEGUN;
    bool has_come =
        player->progress[milestone->step] >= (is_start ? PROGRESS_BEGUN : PROGRESS_ENDED);
    if (is_start && !has_come && !player->awaits_start)
        wake_after(player, START_WAIT_MS * 1000.0);
    if (has_come && player->awaits_start)
        uv_timer_stop(&player->timer);
    player->awaits_start = is_start && !has_come;
    return has_come;
}

static bool has_passed_milestones(Player *player, const Timing *timing) {
    while (player->passed < timing->milestones &&
           has_passed(player, &player->schedule->milestones[player->passed]))
        player->passed++;
    return player->passed >= timing->milestones;
}

static bool is_due(Player *player, const Timing *timing, int64_t pause_us) {
    double speed = player->options->speed;
    if (pause_us && !player->pause_end_us)
        player->pause_end_us = now_us(player) + pause_us;
    double due_us =
        MAX(speed > 0 ? (double)timing->due_us / speed : 0, (double)player->pause_end_us);
    double early_us = due_us > 0 ? due_us - (double)now_us(player) : 0;
    if (early_us > 0)
        wake_after(player, early_us);
    return early_us <= 0;
}

static bool has_own_values(Player *player) {
    if (!player->open_answers.answers.length ||
        step_role(player->playing->roles, player->next) == STEP_LEFT_OUT)
        return true;
    step_loader_read_ahead(&player->loader, player->next);
    int64_t wait_us = open_answers_wait_us(&player->open_answers, player->next,
                                           player->loader.upcoming.original, now_us(player));
    if (wait_us)
        wake_after(player, (double)wait_us);
    return !wait_us;
}

static int64_t pause_before(const Player *player, const StepPlan *plan) {
    const int64_t *pauses_us = player->playing->pauses_us;
    int64_t own_us = pauses_us ? pauses_us[player->next] : 0;
    bool is_played = step_role(player->playing->roles, player->next) != STEP_LEFT_OUT;
    return plan->follows_messages && is_played
               ? turns_pause_of_step_us(&player->turns, &plan->timing, own_us)
               : own_us;
}

// Gives a gRPC call the body that goes out with its head. Messages that could not be read go as
// they were recorded.
static void add_messages(Player *player, PendingRequest *pending, Message *request) {
    const Transaction *recorded = pending->recorded;
    if (grpc_request_is_withheld(recorded)) {
        request->body = transaction_is_http2(recorded, request) ? SPAN_ABSENT : request->body;
        return;
    }
    pending->is_streamed = pending->conversation && grpc_request_is_streamed(recorded);
    request->complete &= !pending->is_streamed;
    g_autoptr(GString) frames = g_string_new(NULL);
    for (size_t i = 0; !pending->is_streamed && i < recorded->message_count; i++) {
        if (recorded->messages[i].from == SENDER_CLIENT)
            grpc_append_message(frames, request,
                                carry_into_message(&player->carrier, pending->position, recorded, i,
                                                   &pending->arena));
    }
    request->body = grpc_body_of_frames(&pending->arena, request, span_of_buffer(frames));
}

// What the client computed is computed again, from the request as it now is.
static Span finish_request(Player *player, PendingRequest *pending, int64_t wall_us,
                           bool lacks_times) {
    Arena *arena = &pending->arena;
    const Transaction *recorded = pending->recorded;
    const Host *host = player->playing->host;
    Span key = player->options->aws_key;
    bool is_sigv4 = key.ptr && sigv4_is_signed(recorded->request);
    g_autoptr(Transaction) edited =
        carry_into_request(&player->carrier, pending->position, recorded, wall_us, lacks_times);
    bool is_call = message_is_grpc(recorded->request) && !recorded->request->body.len;
    if (!edited && (is_sigv4 || is_call || recorded->redaction_count))
        edited = transaction_borrow(recorded);
    if (is_call)
        add_messages(player, pending, edited->request);
    Message *request = (edited ?: recorded)->request;
    Span content = request_content(arena, recorded->request, request);
    if (edited)
        digests_update(arena, request, request_content(arena, recorded->request, recorded->request),
                       content);
    if (edited && key.ptr && sigv4_is_signed(request)) {
        request_set_length(arena, request, content);
        sigv4_sign(arena, request, content, key, wall_us);
    }
    Span bytes = request_bytes(arena, recorded, request, content);
    if (!host || !host->config->sign)
        return bytes;
    GString *signed_bytes = g_string_new(NULL);
    host_sign(host->config, host, bytes, signed_bytes, &player->error);
    return arena_adopt(arena, signed_bytes);
}

static void send_next(Player *player, const StepPlan *plan) {
    const Step *step = &player->playing->recording->steps[player->next];
    StepGate gate = player->playing->gate;
    int64_t wall_us = player->capture.wall_start_us + now_us(player);
    player->latest = &player->connections[plan->channel];
    player->latest->all = &player->all;
    player->latest_is_done = plan->is_last;
    player->pause_end_us = 0;
    player->run->results[player->next].time = (Period){wall_us, wall_us};
    if (!step->is_sendable || (step->is_failed_attempt && !player->options->is_exact) ||
        step_role(player->playing->roles, player->next) == STEP_LEFT_OUT ||
        (gate.is_open && !gate.is_open(player->run, player->next, gate.context))) {
        player->progress[player->next] = PROGRESS_ENDED;
        return;
    }
    LoadedStep loaded = step_loader_take(&player->loader, player->next);
    PendingRequest *pending = g_new(PendingRequest, 1);
    *pending = (PendingRequest){.position = player->next,
                                .recorded = loaded.original,
                                .is_sanitised = loaded.is_sanitised,
                                .added_us = now_us(player)};
    pending->shorter_ms = step_shorter_timeout_ms(player, step, pending->recorded);
    if (step->is_conversation)
        pending->conversation = turns_open(&player->turns, player->next);
    if (plan->is_overlapped && !player->options->is_exact)
        open_answers_add(&player->open_answers, player->next, pending->added_us);
    pending->bytes = player->options->is_exact
                         ? request_unchanged(&pending->arena, pending->recorded)
                         : finish_request(player, pending, wall_us, loaded.lacks_times);
    if (player->error)
        pending_free(pending);
    else
        played_connection_add(player->latest, pending);
}

// Requests begin in the recorded order, so each waits until the one before it has gone out.
static bool finish_latest(Player *player) {
    if (!player->latest)
        return true;
    played_connection_flush(player->latest);
    if (!played_connection_is_clear(player->latest))
        return false;
    if (player->latest_is_done)
        played_connection_release(player->latest);
    player->latest = NULL;
    return true;
}

static void give_up(Player *player) {
    int64_t wall_us = player->capture.wall_start_us + now_us(player);
    for (; player->next < player->run->count; player->next++)
        player->run->results[player->next] =
            (StepResult){{wall_us, wall_us},
                         .blocked_by = player->silent_since,
                         .ending = player->is_stopped ? ENDING_NOT_SENT : ENDING_GIVEN_UP};
    for (size_t i = 0; i < player->schedule->channel_count; i++)
        played_connection_release(&player->connections[i]);
    player->moved = player->schedule->moves->len;
    turns_leave_all(&player->turns);
}

static void show_progress(Player *player) {
    if (player->playing->memory)
        return;
    if (!player->playing->status) {
        terminal_progress("replaying", player->next, player->run->count);
    } else if (now_us(player) >= player->next_status_us) {
        player->next_status_us = now_us(player) + STATUS_US;
        terminal_status("%s: step %zu of %zu", player->playing->status, player->next,
                        player->run->count);
    }
}

// Those that come before the next step. Returns whether they are all made.
static bool make_moves(Player *player) {
    const GArray *moves = player->schedule->moves;
    for (; player->moved < moves->len; player->moved++) {
        const Move *move = &g_array_index(moves, Move, player->moved);
        if (move->before > player->next)
            break;
        player->turns.context.next_client_event = move->event;
        if (!finish_latest(player) || !has_passed_milestones(player, &move->timing) ||
            !turns_can_move(&player->turns, move) ||
            !is_due(player, &move->timing, turns_pause_us(&player->turns, move)))
            return false;
        player->pause_end_us = 0;
        turns_move(&player->turns, move);
    }
    player->turns.context.next_client_event =
        player->next < player->run->count
            ? player->playing->recording->steps[player->next].request_events[0]
            : UINT64_MAX;
    return true;
}

static bool must_give_up(const Player *player) {
    return player->error || player->refusal || player->is_stopped ||
           (player->timeouts >= MOST_TIMEOUTS && !player->memory->never_gives_up);
}

static void advance(void *context) {
    Player *player = context;
    for (; !must_give_up(player) && make_moves(player) && player->next < player->run->count;
         player->next++) {
        const StepPlan *plan = &player->schedule->plans[player->next];
        // Pipelined requests go out in one write.
        bool joins_latest =
            player->latest == &player->connections[plan->channel] && !player->latest->has_streams;
        if (!has_passed_milestones(player, &plan->timing) ||
            !is_due(player, &plan->timing, pause_before(player, plan)) || !has_own_values(player) ||
            (!joins_latest && !finish_latest(player)))
            break;
        send_next(player, plan);
    }
    show_progress(player);
    if (finish_latest(player) && must_give_up(player))
        give_up(player);
    if (has_done_all(player))
        uv_timer_stop(&player->timer);
}

static bool observe_next(Player *player) {
    SpareTime *spare = &player->spare;
    return spare->observed < player->run->count &&
           player->progress[spare->observed] == PROGRESS_ENDED && spare_time_observe(spare);
}

// The host is busy only once the latest request has gone out. A few steps are taken at a time,
// since an answer may be waiting. Returns whether there may be more.
static bool use_spare_time(Player *player) {
    if (!player->spare.observable || player->latest)
        return false;
    int64_t began_us = now_us(player);
    step_loader_read_ahead(&player->loader, player->next);
    size_t taken = 0;
    while (taken < HELD_STEPS && observe_next(player))
        taken++;
    wires_note_time_away(&player->all.wires, (uint64_t)(now_us(player) - began_us) / 1000);
    return taken == HELD_STEPS;
}

// Grows when a request is queued, and again when it has gone out.
static size_t sending_progress(const Player *player) {
    return 2 * player->next + !player->latest;
}

// A host on this machine may answer sooner than a sleeping core wakes, so look before sleeping. On
// a busy machine that loses the core for a whole time slice, and a sleeper is woken sooner.
static void run_loop(Player *player, uv_loop_t *loop) {
    unsigned rounds = 0;
    for (int64_t busy_until_us = 0; uv_loop_alive(loop);) {
        if (use_spare_time(player)) {
            uv_run(loop, UV_RUN_NOWAIT);
            continue;
        }
        // Timers and new connections are the loop's, so it must have its turns.
        if (++rounds % READS_TO_A_TURN && wires_read_sole(&player->all.wires))
            continue;
        size_t progress = sending_progress(player);
        int64_t until_us = g_get_monotonic_time() + LOOK_US;
        for (int64_t now_us = until_us - LOOK_US; now_us >= busy_until_us && now_us < until_us &&
                                                  uv_run(loop, UV_RUN_NOWAIT) &&
                                                  sending_progress(player) == progress;) {
            int64_t yielded_us = g_get_monotonic_time();
            g_thread_yield();
            now_us = g_get_monotonic_time();
            busy_until_us = now_us - yielded_us > LOST_CORE_US ? now_us + BUSY_US : 0;
        }
        if (sending_progress(player) == progress)
            uv_run(loop, UV_RUN_ONCE);
    }
}

static void warn_of_tls(const Player *player) {
    const Playing *playing = player->playing;
    const char *name = player->run->host.name;
    if (player->all.wires.tls_failure)
        terminal_warn("TLS with %s failed during the run: %s", name, player->all.wires.tls_failure);
    if (playing->address->is_tls || player->was_understood ||
        !playing->recording->answers->host.is_tls)
        return;
    terminal_warn(
        "%s understood no request, and the recording is of TLS; if it speaks that too, %s", name,
        playing->host && playing->host->config->start ? "add 'tls = yes' to its [host]"
                                                      : "begin its address with https://");
}

static HostFacts facts_of(const Playing *playing) {
    const Host *host = playing->host;
    HostFacts facts = {.ports = {playing->address->port},
                       .is_tls = playing->address->is_tls,
                       .started_us = host ? host->started_us : 0,
                       .was_kept_waiting = playing->pace.wait_us >= SHORTEST_PAUSE_US};
    g_strlcpy(facts.name, host ? host->config->name : playing->address->shown, sizeof facts.name);
    g_strlcpy(facts.state, host && host->state ? host->state : "", sizeof facts.state);
    g_autoptr(Address) advertised =
        host && host->config->advertises
            ? address_parse("advertises", host->config->advertises, ADDRESS_TO_CONNECT, NULL)
            : NULL;
    facts.ports[1] = advertised ? advertised->port : 0;
    return facts;
}

static bool open_capture(Player *player, GError **error) {
    const Playing *playing = player->playing;
    if (playing->capture) {
        player->capture = *playing->capture;
        return true;
    }
    if (!playing->keeps_no_capture)
        return played_capture_create(
            &player->capture, player->options->dir, playing->name,
            playing->host ? playing->host->config->name : playing->address->text, error);
    player->capture =
        (PlayedCapture){capture_writer_discarding(), g_get_real_time(), g_get_monotonic_time()};
    return true;
}

static void prepare(Player *player) {
    const PlayOptions *options = player->options;
    const Playing *playing = player->playing;
    const Recording *recording = playing->recording;
    HostMemory *memory = player->memory = playing->memory ?: &player->own_memory;
    if (!playing->memory)
        *memory = host_memory_new();
    Run *run = player->run = run_new(NULL, 0, recording->count);
    run->host = facts_of(playing);
    player->loader.recording = recording;
    spare_time_init(&player->spare, options, playing, run);
    player->schedule = schedule_new(recording);
    player->connections = g_new0(PlayedConnection, player->schedule->channel_count);
    player->progress = g_new0(uint8_t, recording->count);
    player->timeouts = MIN(memory->timeouts, MOST_TIMEOUTS - 1);
    player->carrier = (Carrier){recording,
                                run,
                                memory->bindings,
                                memory->jar,
                                playing->substitutions,
                                playing->arena,
                                options->sends_own_address,
                                playing->host && playing->host->config->sign};
    bool keeps_variables = !playing->memory && !playing->repeats_steps;
    player->binder = (Binder){memory->bindings,
                              playing->script,
                              recording->index_shift,
                              .state = run_state(run),
                              .limit = options->max_decompressed,
                              .rebinds = playing->repeats_steps,
                              .bodies = keeps_variables ? &player->bound_bodies : NULL};
    player->all = (Channels){.wires = {&player->loop, playing->address, player->capture.writer,
                                       .start_us = player->capture.start_us},
                             .timeout_ms = options->timeout_ms,
                             .context = player,
                             .begun = on_begun,
                             .ended = step_ended,
                             .overran = on_overran,
                             .settled = advance,
                             .http1 = memory->channels.http1,
                             .http2 = memory->channels.http2,
                             .reuses = memory->channels.reuses,
                             .closes_after = memory->channels.closes_after};
    player->open_answers = (OpenAnswers){&player->carrier, &player->binder, .missed = NULL};
    player->turns = (Turns){{&player->carrier, &player->binder, .is_exact = options->is_exact},
                            playing->pace,
                            (int64_t)MIN(options->timeout_ms, G_MAXUINT32) * 1000,
                            .move_count = player->schedule->moves->len};
    player->turns.pace.keeps_pauses = playing->pauses_us != NULL;
}

Player *player_start(const PlayOptions *options, Playing *playing, GError **error) {
    g_autofree Player *player = g_new(Player, 1);
    *player = (Player){options, .playing = playing};
    if (!loop_open(&player->loop, error))
        return NULL;
    if (!open_capture(player, error)) {
        uv_loop_close(&player->loop);
        return NULL;
    }
    prepare(player);
    uv_timer_init(&player->loop, &player->timer);
    player->timer.data = player;
    advance(player);
    return g_steal_pointer(&player);
}

int player_descriptor(const Player *player) {
    return uv_backend_fd(&player->loop);
}

int player_wait_ms(Player *player) {
    uv_update_time(&player->loop);
    return uv_backend_timeout(&player->loop);
}

bool player_go_on(Player *player) {
    return uv_run(&player->loop, UV_RUN_NOWAIT);
}

// Whatever waits has a timer, and knows how to end when that runs out.
void player_stop(Player *player) {
    player->is_stopped = true;
    player->all.timeout_ms = 1;
    advance(player);
    for (; uv_run(&player->loop, UV_RUN_NOWAIT); g_usleep(STOPPING_US))
        timers_expire(&player->loop);
}

static void remember(const Player *player) {
    HostMemory *memory = player->memory;
    memory->channels = player->all;
    memory->timeouts = player->timeouts;
    memory->was_reached |= player->all.was_reached;
    memory->was_answered |= player->was_answered;
}

Run *player_finish(Player *player, GError **error) {
    Playing *playing = player->playing;
    g_autoptr(Run) run = player->run;
    g_autoptr(CaptureWriter) writer = playing->capture ? NULL : player->capture.writer;
    uv_close((uv_handle_t *)&player->timer, NULL);
    uv_run(&player->loop, UV_RUN_DEFAULT);
    uv_loop_close(&player->loop);
    spare_time_finish(&player->spare);
    step_loader_clear(&player->loader);
    turns_clear(&player->turns);
    open_answers_clear(&player->open_answers);
    recording_note_busy(playing->recording, run);
    if (!player->error && !player->is_stopped && !player->memory->was_reached)
        warn_of_tls(player);
    remember(player);
    playing->refusal = player->refusal;
    bool has_failed = player->error != NULL;
    if (has_failed)
        g_propagate_error(error, player->error);
    g_free(player->all.wires.tls_failure);
    host_memory_clear(&player->own_memory);
    schedule_free(player->schedule);
    g_free(player->connections);
    g_free(player->progress);
    g_free(player);
    if (has_failed || (writer && !capture_writer_finish(writer, error)))
        return NULL;
    playing->kept = writer ? g_strdup(capture_writer_path(writer)) : NULL;
    return g_steal_pointer(&run);
}

Run *player_play(const PlayOptions *options, Playing *playing, GError **error) {
    Player *player = player_start(options, playing, error);
    if (!player)
        return NULL;
    run_loop(player, &player->loop);
    terminal_clear_status();
    return player_finish(player, error);
}
