#include "drive/explore/alone.h"

enum {
    LISTENING_FOR_MORE_US =
        10 * 1000,                    // beyond twice what the recorded answers took after the first
    LISTENING_FOR_ANY_US = 60 * 1000, // where none was recorded
    LONGEST_LISTENING_US = 300 * 1000
};

static bool is_said(const StreamMessage *message, Sender from) {
    return message->from == from && !message_type_is_control(message->type) &&
           message->recurrence != RECURRENCE_HEARTBEAT;
}

// The client's last message that the variation is about; else its first. 0 if it sends none.
static size_t count_until_varied(const Transaction *original, const Variation *variation) {
    size_t varied = 0;
    bool is_left_out = false;
    for (size_t i = 0; i < variation->edit_count; i++) {
        if (variation->edits[i].message > varied) {
            varied = variation->edits[i].message;
            is_left_out = !variation->edits[i].text.ptr;
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < original->message_count; i++) {
        const StreamMessage *message = &original->messages[i];
        if (is_said(message, SENDER_CLIENT) &&
            (message->counterpart <= varied || !count ||
             (is_left_out && original->messages[count - 1].counterpart < varied)))
            count = i + 1;
    }
    return count;
}

static bool other_step_began(const SurveyStep *step, uint64_t from, uint64_t to) {
    for (const SurveyStep *other = step + 1;
         other < step->survey->steps + step->survey->count && other->step->request_events[0] < to;
         other++) {
        if (other->step->request_events[0] > from)
            return true;
    }
    return false;
}

// Returns how long the client is to listen before it leaves.
static int64_t cut_down(Transaction *original, const SurveyStep *step, const Variation *variation) {
    StreamMessage *messages = original->messages;
    size_t until = variation ? count_until_varied(original, variation) : original->message_count;
    size_t end = until;
    while (end < original->message_count && is_said(&messages[end], SENDER_SERVER))
        end++;
    int64_t listening_us =
        end > until ? LISTENING_FOR_MORE_US + 2 * (messages[end - 1].t_us - messages[until].t_us)
                    : LISTENING_FOR_ANY_US;
    until += end > until;
    uint64_t prompted = original->request->first_event;
    size_t kept = 0;
    for (size_t i = 0; i < original->message_count; i++) {
        prompted = is_said(&messages[i], SENDER_CLIENT) ? messages[i].event : prompted;
        bool is_push = is_said(&messages[i], SENDER_SERVER) &&
                       other_step_began(step, prompted, messages[i].event);
        if (i < until ? !is_push
                      : messages[i].type == MESSAGE_CLOSE && messages[i].from == SENDER_CLIENT)
            messages[kept++] = messages[i];
    }
    original->message_count = kept;
    return variation ? MIN(listening_us, LONGEST_LISTENING_US) : 0;
}

void step_play_alone(Step *step, Transaction *original, Transaction *sanitised,
                     const SurveyStep *surveyed, const Variation *variation, Moment *clock) {
    int64_t listening_us = step->is_left ? cut_down(original, surveyed, variation) : 0;
    uint64_t shift = clock->event + 1 - original->request->first_event;
    Message *messages[] = {original->request, original->response, sanitised->request,
                           sanitised->response};
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
        messages[i]->first_event += shift;
        messages[i]->last_event += shift;
    }
    for (size_t i = 0; i < 2; i++) {
        step->request_events[i] += shift;
        step->response_events[i] += shift;
    }
    step->t_us = original->t_us = sanitised->t_us = clock->t_us;
    clock->event = MAX(step->request_events[1], step->response_events[1]);
    StreamMessage *recorded = sanitised->messages;
    sanitised->messages = arena_new(&sanitised->arena, StreamMessage, original->message_count);
    sanitised->message_count = original->message_count;
    for (size_t i = 0; i < original->message_count; i++) {
        StreamMessage *message = &original->messages[i];
        Span body = recorded[message->counterpart - 1].body;
        message->counterpart = (uint32_t)i + 1;
        message->event += shift;
        message->t_us = clock->t_us + (message->type == MESSAGE_CLOSE) * listening_us;
        clock->event = MAX(clock->event, message->event);
        sanitised->messages[i] = *message;
        sanitised->messages[i].body = body;
    }
    *clock = (Moment){.t_us = clock->t_us + listening_us, .event = clock->event + 1};
    original->closed_at = sanitised->closed_at = *clock;
    if (step->is_conversation)
        sanitised->elapsed_us = 0;
}
