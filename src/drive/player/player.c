#include "drive/player/player.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "decode/values/coding.h"
#include "drive/player/carry.h"
#include "drive/player/channel.h"

#include <errno.h>

enum {
    LOOK_US = 200,
    START_WAIT_MS = 1000, // for a stream to begin, on a host that may hold it back until its end
    MOST_TIMEOUTS = 5     // one after another, before the host is given up
};

typedef enum {
    PROGRESS_NONE,
    PROGRESS_BEGUN,
    PROGRESS_ENDED
} Progress;

typedef struct {
    const Performance *performance;
    Host host;
    Run *run;
    Grants *grants; // NULL if nothing is substituted
    int64_t wall_start_us;
    Channel **channels;
    Channel *latest; // of the last request, until that has gone out
    bool latest_is_done;
    uint8_t *progress; // of each step
    size_t next;       // step
    size_t passed;     // milestones
    uv_timer_t timer;
    bool awaits_start;
    uint64_t silent_since; // the index of the first of the latest steps that got no answer
    unsigned timeouts;
    int64_t last_timeout_us;
    int unreachable; // an errno value, if the first connection failed
} Player;

static void advance(void *context);

static void on_begun(void *context, const Errand *errand) {
    ((Player *)context)->progress[errand->position] = PROGRESS_BEGUN;
}

static void on_overran(void *context, size_t position, uint64_t surplus) {
    ((Player *)context)->run->answers[position].surplus += surplus;
}

static const char *describe_failure(Player *player, Ending ending, int cause) {
    Arena *arena = &player->run->arena;
    switch (ending) {
    case ENDING_TIMED_OUT:
        return arena_printf(arena, "timed out after %g s", (double)player->host.timeout_ms / 1000)
            .ptr;
    case ENDING_UNREACHABLE:
        return arena_printf(arena, "cannot connect: %s", g_strerror(cause)).ptr;
    case ENDING_RESET:
        return "the host reset the connection";
    case ENDING_LEFT:
        return "no answer came while the recorded client waited";
    default:
        return "the host closed the connection";
    }
}

static void count_timeouts(Player *player, const Errand *errand, bool timed_out, bool answered) {
    if (answered)
        player->timeouts = 0;
    // Requests that waited side by side count once.
    if (timed_out && !answered && errand->added_us >= player->last_timeout_us) {
        player->timeouts++;
        player->last_timeout_us = line_now_us(&player->host.line);
    }
}

static void on_ended(void *context, const Errand *errand, Transaction *transaction, Ending ending,
                     int cause) {
    Player *player = context;
    const Step *step = &player->performance->script->steps[errand->position];
    Answer *answer = &player->run->answers[errand->position];
    bool answered = transaction && transaction->response;
    answer->transaction = transaction;
    if (transaction) {
        transaction->exact = true;
        transaction->conn = step->recorded->conn;
        transaction->time_us = player->wall_start_us + transaction->t_us;
        transaction->closed_by =
            ending == ENDING_CLOSED || ending == ENDING_RESET ? CLOSED_BY_SERVER : CLOSED_BY_NOBODY;
        transaction_decompress(transaction, player->performance->max_decompressed);
    }
    if (!answered)
        answer->failure = describe_failure(player, ending, cause);
    if (ending == ENDING_UNREACHABLE) {
        answer->starved_by = player->silent_since;
        player->unreachable = player->host.was_reached ? 0 : cause;
    }
    player->silent_since = answered ? 0 : player->silent_since ?: step->index;
    count_timeouts(player, errand, ending == ENDING_TIMED_OUT || cause == ETIMEDOUT, answered);
    if (player->grants)
        grants_learn(player->grants, step, transaction);
    player->progress[errand->position] = PROGRESS_ENDED;
}

static void on_timer(uv_timer_t *timer) {
    Player *player = timer->data;
    player->passed += player->awaits_start;
    player->awaits_start = false;
    advance(player);
}

static bool has_passed_milestones(Player *player, const Cue *cue) {
    for (; player->passed < cue->milestones; player->passed++) {
        Milestone milestone = player->performance->schedule->milestones[player->passed];
        if (player->progress[milestone.step] <
            (milestone.is_start ? PROGRESS_BEGUN : PROGRESS_ENDED)) {
            if (milestone.is_start && !player->awaits_start)
                uv_timer_start(&player->timer, on_timer, START_WAIT_MS, 0);
            player->awaits_start = milestone.is_start;
            return false;
        }
        if (player->awaits_start)
            uv_timer_stop(&player->timer);
        player->awaits_start = false;
    }
    return true;
}

static bool is_due(Player *player, const Cue *cue) {
    double speed = player->performance->speed;
    double early_us =
        speed > 0 ? (double)cue->due_us / speed - (double)line_now_us(&player->host.line) : 0;
    if (early_us <= 0)
        return true;
    uv_update_time(player->timer.loop);
    uv_timer_start(&player->timer, on_timer, (uint64_t)MIN(early_us / 1000, G_MAXUINT32) + 1, 0);
    return false;
}

static void send_next(Player *player, const Cue *cue) {
    const Performance *performance = player->performance;
    const Step *step = &performance->script->steps[player->next];
    Channel **channel = &player->channels[cue->channel];
    player->latest = *channel = *channel ?: channel_new(&player->host);
    player->latest_is_done = cue->is_last;
    if (cue->is_last)
        *channel = NULL;
    if (step->unsendable) {
        player->progress[player->next] = PROGRESS_ENDED;
        return;
    }
    Errand *errand = g_new(Errand, 1);
    *errand = (Errand){.position = player->next,
                       .recorded = step->recorded,
                       .added_us = line_now_us(&player->host.line)};
    errand->bytes = player->grants
                        ? carry_into_request(&errand->arena, step, player->next, player->grants,
                                             performance->supplied, player->run)
                        : step->recorded->request->wire;
    channel_add(player->latest, errand);
}

// Requests begin in the recorded order, so each waits until the one before it has gone out.
static bool finish_latest(Player *player) {
    if (!player->latest)
        return true;
    channel_flush(player->latest);
    if (!channel_is_clear(player->latest))
        return false;
    if (player->latest_is_done)
        channel_release(player->latest);
    player->latest = NULL;
    return true;
}

static void give_up(Player *player) {
    const Schedule *schedule = player->performance->schedule;
    for (; player->next < player->run->count; player->next++)
        player->run->answers[player->next] =
            (Answer){.failure = "not sent: the host has stopped answering",
                     .starved_by = player->silent_since};
    for (size_t i = 0; i < schedule->channel_count; i++) {
        if (player->channels[i])
            channel_release(g_steal_pointer(&player->channels[i]));
    }
    uv_timer_stop(&player->timer);
}

static void advance(void *context) {
    Player *player = context;
    for (; player->next < player->run->count && !player->unreachable &&
           player->timeouts < MOST_TIMEOUTS;
         player->next++) {
        const Cue *cue = &player->performance->schedule->cues[player->next];
        // Pipelined requests go out in one write.
        bool joins_latest = player->latest && player->latest == player->channels[cue->channel];
        if (!has_passed_milestones(player, cue) || !is_due(player, cue) ||
            (!joins_latest && !finish_latest(player)))
            break;
        send_next(player, cue);
    }
    terminal_progress("replaying", player->next, player->run->count);
    if (finish_latest(player) && (player->unreachable || player->timeouts >= MOST_TIMEOUTS))
        give_up(player);
}

// A host on this machine may answer sooner than a sleeping core wakes, so look before sleeping.
static void run_loop(Player *player, uv_loop_t *loop) {
    while (uv_loop_alive(loop)) {
        size_t next = player->next;
        int64_t until_us = g_get_monotonic_time() + LOOK_US;
        while (uv_run(loop, UV_RUN_NOWAIT) && player->next == next &&
               g_get_monotonic_time() < until_us)
            g_thread_yield();
        if (player->next == next)
            uv_run(loop, UV_RUN_ONCE);
    }
}

static void play(Player *player) {
    uv_loop_t *loop = player->host.line.loop;
    uv_timer_init(loop, &player->timer);
    player->timer.data = player;
    advance(player);
    run_loop(player, loop);
    uv_close((uv_handle_t *)&player->timer, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    terminal_clear_status();
}

static CaptureWriter *create_capture(const char *dir, const Address *address, int64_t start_us,
                                     GError **error) {
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(start_us / G_USEC_PER_SEC);
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *name = g_strdup_printf("%s-%s", time, address->text);
    return capture_writer_create(
        &(CaptureOptions){.dir = dir, .replay = true, .suggestion = name, .start_us = start_us},
        error);
}

Run *player_play(const Performance *performance, Address *address, char **kept, GError **error) {
    size_t count = performance->script->count;
    int64_t wall_start_us = g_get_real_time();
    int64_t start_us = g_get_monotonic_time();
    g_autoptr(CaptureWriter) capture =
        create_capture(performance->dir, address, wall_start_us, error);
    if (!capture)
        return NULL;
    uv_loop_t loop;
    int status = uv_loop_init(&loop);
    if (status != 0) {
        g_set_error(error, OFCAP_ERROR, OFCAP_ERROR_FAILED, "cannot start the event loop: %s",
                    uv_strerror(status));
        return NULL;
    }
    g_autoptr(Run) run = run_new(address->text, address->port, count);
    g_autoptr(Grants) grants =
        performance->wanted ? grants_new(performance->wanted, performance->redactor) : NULL;
    g_autofree Channel **channels = g_new0(Channel *, performance->schedule->channel_count);
    g_autofree uint8_t *progress = g_new0(uint8_t, count);
    Player player = {.performance = performance,
                     .run = run,
                     .grants = grants,
                     .wall_start_us = wall_start_us,
                     .channels = channels,
                     .progress = progress};
    player.host = (Host){.line = {&loop, address, capture, start_us, 0},
                         .timeout_ms = performance->timeout_ms,
                         .context = &player,
                         .begun = on_begun,
                         .ended = on_ended,
                         .overran = on_overran,
                         .settled = advance};
    play(&player);
    if (player.unreachable) {
        g_set_error(error, OFCAP_ERROR, OFCAP_ERROR_FAILED,
                    "cannot connect to %s: %s; is the server running?", address->text,
                    g_strerror(player.unreachable));
        return NULL;
    }
    if (!capture_writer_finish(capture, error))
        return NULL;
    *kept = g_strdup(capture_writer_path(capture));
    return g_steal_pointer(&run);
}
