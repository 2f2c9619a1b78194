#include "drive/player/turns.h"

#include "drive/player/pause.h"

enum {
    // Beyond the time that the recorded server took. A host that has left one message out is not
    // waited for as long again, unless one turns out only to have been late.
    FIRST_WAIT_US = 2000 * 1000,
    LATER_WAIT_US = 300 * 1000,
    LONGEST_RETRIED_US = 1000 * 1000, // of the recorded time, for what has been missed twice
    LONGEST_LINGER_US = 300 * 1000    // before leaving, for what should not come
};

static Conversation *conversation_at(const Turns *turns, size_t position) {
    return turns->conversations
               ? g_hash_table_lookup(turns->conversations, GSIZE_TO_POINTER(position))
               : NULL;
}

void turns_clear(Turns *turns) {
    g_clear_pointer(&turns->conversations, g_hash_table_unref);
}

Conversation *turns_open(Turns *turns, size_t position) {
    if (!turns->conversations)
        turns->conversations =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)conversation_free);
    Conversation *conversation = conversation_new(&turns->context, position);
    g_hash_table_insert(turns->conversations, GSIZE_TO_POINTER(position), conversation);
    return conversation;
}

// A recording's milestones are the same in each of its runs.
static gpointer key_of(const Milestone *milestone) {
    return GSIZE_TO_POINTER(milestone->step * 1000003 + milestone->message);
}

static unsigned times_missed(const Turns *turns, const Milestone *milestone) {
    return turns->pace.missed
               ? GPOINTER_TO_UINT(g_hash_table_lookup(turns->pace.missed, key_of(milestone)))
               : 0;
}

static int64_t message_wait_us(const Turns *turns, const Conversation *conversation,
                               const Milestone *milestone) {
    if (turns->pace.takes_any_answer)
        return conversation_has_stand_in(conversation, milestone->message) ? 0 : LATER_WAIT_US;
    unsigned missed = times_missed(turns, milestone);
    int64_t took_us = missed > 1 ? MIN(milestone->took_us, LONGEST_RETRIED_US) : milestone->took_us;
    unsigned late = turns->context.late_count;
    bool expects_little = missed || turns->missed_count > late ||
                          conversation_has_stand_in(conversation, milestone->message);
    int64_t more_us = expects_little ? LATER_WAIT_US : (int64_t)FIRST_WAIT_US << MIN(late, 4);
    return MIN(took_us + took_us / 4 + more_us, turns->timeout_us);
}

int64_t turns_wait_us(Turns *turns, const Milestone *milestone) {
    Conversation *conversation = conversation_at(turns, milestone->step);
    bool is_over = !conversation || conversation_has_ended(conversation);
    if (milestone->kind == MILESTONE_OPENED)
        return is_over || conversation_is_open(conversation) ? 0 : -1;
    if (!is_over && !conversation_has_heard(conversation, milestone->message)) {
        int64_t now_us = g_get_real_time();
        turns->waiting_since_us = turns->waiting_since_us ?: now_us;
        int64_t left_us = MAX(turns->waiting_since_us, turns->context.heard_us) +
                          message_wait_us(turns, conversation, milestone) - now_us;
        if (left_us > 0)
            return left_us;
        turns->missed_count += !conversation_stop_waiting(conversation, milestone->message);
        if (turns->pace.missed)
            g_hash_table_insert(turns->pace.missed, key_of(milestone),
                                GUINT_TO_POINTER(times_missed(turns, milestone) + 1));
    } else if (!is_over && turns->pace.missed) {
        g_hash_table_remove(turns->pace.missed, key_of(milestone));
    }
    turns->waiting_since_us = 0;
    return 0;
}

static int64_t recorded_pause_us(const Turns *turns, const Timing *timing) {
    return MAX(timing->settle_us, turns->pace.keeps_pauses ? pause_kept_us(timing->quiet_us) : 0);
}

int64_t turns_pause_us(const Turns *turns, const Move *move) {
    const Conversation *conversation = conversation_at(turns, move->step);
    if (!conversation || !conversation_is_open(conversation) || move->kind == MOVE_HEARTBEAT)
        return 0;
    size_t wait_count = turns->pace.wait_count;
    bool waits = turns->moves_made * wait_count % turns->move_count < wait_count;
    int64_t pause_us =
        move->kind == MOVE_MESSAGE
            ? recorded_pause_us(turns, &move->timing)
            : MAX(move->timing.settle_us, MIN(move->timing.quiet_us, LONGEST_LINGER_US));
    return MAX(pause_us, waits ? turns->pace.wait_us : 0);
}

int64_t turns_pause_of_step_us(const Turns *turns, const Timing *timing, int64_t own_us) {
    return MAX(recorded_pause_us(turns, timing), MIN(own_us, turns->pace.wait_us));
}

bool turns_can_move(const Turns *turns, const Move *move) {
    const Conversation *conversation = conversation_at(turns, move->step);
    return !conversation || !conversation_awaits_resend(conversation);
}

void turns_move(Turns *turns, const Move *move) {
    Conversation *conversation = conversation_at(turns, move->step);
    turns->moves_made++;
    if (conversation && move->kind == MOVE_LEAVE)
        conversation_leave(conversation);
    else if (conversation && move->kind == MOVE_END)
        conversation_end_request(conversation);
    else if (conversation)
        conversation_send(conversation, move->message);
}

static void leave(gpointer position G_GNUC_UNUSED, gpointer conversation,
                  gpointer context G_GNUC_UNUSED) {
    conversation_leave(conversation);
}

void turns_leave_all(Turns *turns) {
    if (turns->conversations)
        g_hash_table_foreach(turns->conversations, leave, NULL);
}
