#include "drive/player/step_ending.h"

#include "core/base/error.h"
#include "decode/values/coding.h"
#include "drive/player/kept.h"

#include <errno.h>

enum {
    HANGING_WAIT_MS = 250, // beyond twice the recorded time, for an operation that hangs
    HANGING_TIMEOUTS = 20, // after as long as this many, it gets a whole one again
};

static void count_timeouts(Player *player, const PendingRequest *pending, bool timed_out,
                           bool answered) {
    if (answered)
        player->timeouts = 0;
    // Requests that waited side by side count once. A short wait alone says nothing of the host.
    if (timed_out && !answered && pending->added_us >= player->last_timeout_us &&
        (!pending->shorter_ms || player->timeouts)) {
        player->timeouts++;
        player->last_timeout_us = now_us(player);
    }
}

static size_t now_s(void) {
    return (size_t)(g_get_monotonic_time() / G_USEC_PER_SEC) + 1;
}

static void note_hanging(const Player *player, const PendingRequest *pending, Ending ending) {
    void *operation = (void *)player->playing->recording->steps[pending->position].operation;
    if (ending == ENDING_ANSWERED)
        g_hash_table_remove(player->memory->hanging, operation);
    else if (ending == ENDING_TIMED_OUT && !pending->shorter_ms && pending->recorded->response &&
             !pending->conversation && !player->playing->pace.takes_any_answer)
        g_hash_table_insert(player->memory->hanging, operation, GSIZE_TO_POINTER(now_s()));
}

// Traffic that goes on would fall ever further behind if each request to an operation that hangs
// cost the whole timeout. While all of the host hangs, writes still wait, so that few are lost.
uint64_t step_shorter_timeout_ms(const Player *player, const Step *step,
                                 const Transaction *recorded) {
    size_t since_s =
        GPOINTER_TO_SIZE(g_hash_table_lookup(player->memory->hanging, step->operation));
    uint64_t whole_ms = player->options->timeout_ms;
    if (!player->playing->memory || !since_s || step->is_conversation ||
        (step->is_write && player->timeouts) ||
        (now_s() - since_s) * 1000 / HANGING_TIMEOUTS > whole_ms)
        return 0;
    uint64_t own_ms = HANGING_WAIT_MS + 2 * (uint64_t)MAX(recorded->elapsed_us, 0) / 1000;
    return own_ms < whole_ms ? own_ms : 0;
}

// Running out of descriptors or ports is no fault of the host's.
static void note_unreachable(Player *player, int cause) {
    const char *address = player->playing->address->shown;
    if (player->error || player->is_stopped)
        return;
    if (cause == EMFILE || cause == ENFILE || cause == ENOBUFS || cause == ENOMEM ||
        (cause == EADDRNOTAVAIL && player->all.was_reached))
        (void)fail_with(&player->error, "ofcap cannot open another connection to %s: %s", address,
                        g_strerror(cause));
    else if (!player->all.was_reached && player->playing->memory)
        player->refusal = cause;
    else if (!player->all.was_reached)
        (void)fail_with(&player->error, "cannot connect to %s: %s; is the server running?", address,
                        g_strerror(cause));
}

// Under TLS 1.3, a host refuses a client's certificate only after the first request has gone.
static void note_tls_failure(Player *player) {
    const char *failure = player->all.wires.tls_failure;
    if (failure && !player->was_answered && !player->memory->was_answered && !player->error &&
        !player->is_stopped)
        (void)fail_with(&player->error, "the TLS handshake with %s failed: %s",
                        player->playing->address->text, failure);
}

static void read_answer(Player *player, const PendingRequest *pending, Transaction *transaction,
                        Ending ending) {
    transaction->exact = true;
    transaction->conn = pending->recorded->conn;
    transaction->time_us = player->capture.wall_start_us + transaction->t_us;
    transaction->closed_by =
        ending == ENDING_CLOSED || ending == ENDING_RESET ? CLOSED_BY_SERVER : CLOSED_BY_NOBODY;
    transaction_decompress(transaction, player->options->max_decompressed);
    transaction_read_cut_body(transaction, player->options->max_decompressed);
    transaction->request->wire = SPAN_ABSENT;
}

static void note_result(Player *player, const PendingRequest *pending, Transaction *transaction) {
    StepResult *result = &player->run->results[pending->position];
    result->time.from_us = transaction->time_us;
    result->status = transaction->response ? message_status(transaction->response) : 0;
    if (transaction->response && !pending->conversation)
        result->time.to_us = transaction->time_us + transaction->elapsed_us;
    transaction_trim(transaction);
}

// Takes over the transaction.
static void learn_and_keep(Player *player, PendingRequest *pending, Transaction *transaction,
                           bool has_learnt_head) {
    const Step *step = &player->playing->recording->steps[pending->position];
    const Transaction *recorded = pending->recorded;
    LoadedStep loaded = {pending->recorded, pending->is_sanitised, false};
    HeldStep *held = spare_time_hold(&player->spare, pending->position, &loaded, transaction);
    pending->recorded = loaded.original;
    if (!player->options->is_exact && (player->playing->memory || !has_done_all(player)) &&
        !player->refusal) {
        Binder binder = player->binder;
        binder.parsed = held ? &held->parsed : NULL;
        binder_learn(&binder, step->index, recorded, transaction);
        if (!has_learnt_head && !step->keeps_jar)
            jar_learn(player->carrier.jar, step->index, recorded, transaction);
    }
    if (transaction && !held) {
        transaction_store(player->run->store, pending->position, transaction);
        transaction_free(transaction);
    }
}

void step_ended(void *context, PendingRequest *pending, Transaction *transaction, Ending ending,
                int cause) {
    Player *player = context;
    uint64_t index = player->playing->recording->steps[pending->position].index;
    StepResult *result = &player->run->results[pending->position];
    bool answered = transaction && transaction->response;
    result->ending = player->is_stopped && ending != ENDING_ANSWERED ? ENDING_NOT_SENT : ending;
    result->cause = ending == ENDING_TIMED_OUT
                        ? (int)MIN(pending_timeout_ms(pending, player->all.timeout_ms), G_MAXINT)
                        : cause;
    result->time.to_us = player->capture.wall_start_us + now_us(player);
    if (transaction)
        read_answer(player, pending, transaction, ending);
    bool has_learnt_head = pending->conversation
                               ? conversation_end(pending->conversation, transaction)
                               : open_answers_end(&player->open_answers, pending->position);
    if (pending->conversation && conversation_was_broken_off(pending->conversation))
        player->run->host.was_kept_waiting |= player->playing->pace.wait_us > 0;
    if (transaction && pending->conversation)
        transaction->closed_at = (Moment){now_us(player), player->all.wires.events};
    if (transaction)
        note_result(player, pending, transaction);
    player->was_answered |= answered;
    player->was_understood |= result->status >= 100 && result->status != 400;
    note_tls_failure(player);
    if (ending == ENDING_UNREACHABLE) {
        result->blocked_by = player->silent_since;
        note_unreachable(player, cause);
    }
    player->silent_since = answered ? 0 : player->silent_since ?: index;
    note_hanging(player, pending, ending);
    count_timeouts(player, pending, ending == ENDING_TIMED_OUT || cause == ETIMEDOUT, answered);
    learn_and_keep(player, pending, transaction, has_learnt_head);
    player->progress[pending->position] = PROGRESS_ENDED;
}
