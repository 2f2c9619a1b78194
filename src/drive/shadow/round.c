#include "drive/shadow/round.h"

#include "core/base/error.h"
#include "core/base/terminal.h"

enum {
    RETRY_US = 500 * 1000,
    EXTRA_WAIT_US = 2000 * 1000
};

static bool start_part(ShadowRound *round, RoundPart *part, GError **error) {
    ShadowTarget *target = part->target;
    bool is_last = part == &round->parts[round->count - 1];
    if (!(part->capture = target_borrow_capture(target, error)))
        return false;
    if (is_last)
        g_array_set_size(round->carried->substitutions, 0);
    part->retry_us = 0;
    part->memory = target->memory;
    part->playing = (Playing){round->script,
                              round->script->recordings->pdata[0],
                              target->address,
                              target->host,
                              .substitutions = is_last ? round->carried->substitutions : NULL,
                              .arena = &round->carried->arena,
                              .pace.takes_any_answer = round->deadline_us != 0,
                              .memory = round->leader ? &part->memory : &target->memory,
                              .capture = part->capture};
    part->player = player_start(&target->session->play, &part->playing, error);
    return part->player != NULL;
}

bool round_start(ShadowRound *round, Script *script, ShadowTarget *targets, size_t count,
                 GError **error) {
    const Arrival *leader = round->leader;
    round->script = script;
    round->count = count;
    round->carried = verdict_new("", "");
    if (leader && (leader->is_crossed || !leader->transaction->response))
        round->deadline_us =
            g_get_monotonic_time() +
            MIN(leader->took_us + EXTRA_WAIT_US, (int64_t)targets->session->play.timeout_ms * 1000);
    for (size_t i = 0; i < count; i++) {
        round->parts[i].target = &targets[i];
        if (!start_part(round, &round->parts[i], error))
            return false;
    }
    return true;
}

void round_prepare_poll(ShadowRound *round, struct pollfd *descriptors, int *wait_ms) {
    for (size_t i = 0; i < MAX_HOSTS; i++) {
        Player *player = round->parts[i].player;
        int own_ms = player ? player_wait_ms(player) : -1;
        descriptors[i] = (struct pollfd){player ? player_descriptor(player) : -1, POLLIN, 0};
        *wait_ms = own_ms < 0 ? *wait_ms : MIN(*wait_ms, own_ms);
    }
}

static bool end_part(RoundPart *part, bool is_last_try, GError **error) {
    ShadowTarget *target = part->target;
    part->run = player_finish(g_steal_pointer(&part->player), error);
    g_clear_pointer(&part->capture, target_return_capture);
    int refusal = part->playing.refusal;
    if (!part->run)
        return false;
    target->memory.was_reached |= part->memory.was_reached;
    if (refusal && is_last_try && !target->memory.was_reached)
        return fail_with(error, "cannot connect to %s: %s; is the server running?",
                         target->address->shown, g_strerror(refusal));
    if (refusal && !is_last_try) {
        if (!target->is_down)
            terminal_warn("cannot connect to %s: %s; the shadow waits for it",
                          target->address->shown, g_strerror(refusal));
        target->is_down = true;
        target_look_up_again(target);
        g_clear_pointer(&part->run, run_free);
        part->retry_us = g_get_monotonic_time() + RETRY_US;
    } else if (target->is_down && part->playing.memory->channels.was_reached) {
        terminal_say("%s is up; the shadow goes on where it was", target->name);
        target->is_down = false;
    }
    return true;
}

bool round_go_on(ShadowRound *round, const struct pollfd *descriptors, bool is_last_try,
                 GError **error) {
    int64_t now_us = g_get_monotonic_time();
    if (round->deadline_us && now_us >= round->deadline_us)
        return round_stop(round, error);
    for (size_t i = 0; i < round->count; i++) {
        RoundPart *part = &round->parts[i];
        if (part->retry_us && now_us >= part->retry_us && !start_part(round, part, error))
            return false;
        if (part->player && (descriptors[i].revents || !player_wait_ms(part->player)) &&
            !player_go_on(part->player) && !end_part(part, is_last_try, error))
            return false;
    }
    return true;
}

bool round_stop(ShadowRound *round, GError **error) {
    round->was_stopped = true;
    for (size_t i = 0; i < round->count; i++) {
        RoundPart *part = &round->parts[i];
        if (part->retry_us && !start_part(round, part, error))
            return false;
        if (part->player)
            player_stop(part->player);
        if (part->player && !end_part(part, true, error))
            return false;
    }
    return true;
}

bool round_is_over(const ShadowRound *round) {
    bool is_over = round->script != NULL;
    for (size_t i = 0; i < round->count; i++)
        is_over &= round->parts[i].run != NULL;
    return is_over;
}

ShadowTarget *round_awaited(const ShadowRound *round) {
    for (size_t i = 0; i < round->count; i++) {
        if (round->parts[i].retry_us)
            return round->parts[i].target;
    }
    return NULL;
}

bool round_lost_a_host(const ShadowRound *round) {
    bool has_lost = false;
    for (size_t i = 0; i < round->count; i++) {
        const Run *run = round->parts[i].run;
        Ending last = run->results[run->count - 1].ending;
        has_lost |= last == ENDING_GIVEN_UP || last == ENDING_UNREACHABLE;
    }
    return has_lost;
}

void round_free(ShadowRound *round) {
    for (size_t i = 0; i < round->count; i++) {
        RoundPart *part = &round->parts[i];
        if (part->player) {
            player_stop(part->player);
            part->run = player_finish(part->player, NULL);
        }
        g_clear_pointer(&part->capture, target_return_capture);
        g_clear_pointer(&part->run, run_free);
    }
    g_clear_pointer(&round->script, script_free);
    g_clear_pointer(&round->carried, verdict_free);
    g_clear_pointer(&round->leader, arrival_free);
    g_free(round->may_renumber);
    g_free(round);
}
