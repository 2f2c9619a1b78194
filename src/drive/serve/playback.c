#include "drive/serve/playback.h"

#include "core/base/shorten.h"
#include "decode/grpc/frames.h"
#include "decode/values/coding.h"
#include "decode/websocket/frame.h"
#include "drive/serve/turn_match.h"
#include "model/flow/heartbeat.h"
#include "model/flow/message_kind.h"

#define POLL_US (SECOND_US / 10) // an answer that took as long may have been waiting for news
#define CAUSE_US SECOND_US       // how long before a message its cause may have begun
#define LEAST_WAIT_FOR_WRITE_US (2 * SECOND_US)
#define POLICY_VIOLATION "\x03\xf0"

static const Transaction *recorded_of(const Playback *playback) {
    return playback->answering.step->recorded;
}

static void end(Playback *playback, const Headers *trailers) {
    playback->is_over = true;
    if (trailers)
        link_finish_call(playback->link, &playback->head, trailers);
    else
        link_abort(playback->link);
}

// The last write that began since the latest message, and before that event. Others' do not count,
// since they may never come.
static const ServedStep *cause_of(const Playback *playback, Moment moment, uint32_t *passed) {
    const Served *served = playback->server->served;
    const ServedStep *own = playback->answering.step;
    const ServedStep *cause = NULL;
    for (*passed = MAX(playback->passed, own->position); *passed + 1 < served->recording->count;
         ++*passed) {
        const ServedStep *step = &served->steps[*passed + 1];
        if (step->capture != own->capture || step->step->request_events[0] >= moment.event)
            break;
        if (step_follows_from(own, step) && !step->step->is_conversation &&
            moment.t_us - step->step->t_us < CAUSE_US)
            cause = step;
    }
    return cause;
}

// Whether what was recorded at that moment may be sent. If so, it is the latest thing.
static bool is_due(Playback *playback, Moment moment, bool may_have_cause, PlaybackWait *wait) {
    const ServedStep *own = playback->answering.step;
    double speed = playback->server->options->speed;
    int64_t pause_us = MAX(moment.t_us - playback->recorded_us, 0);
    int64_t due_us = playback->live_us + (speed > 0 ? (int64_t)((double)pause_us / speed) : 0);
    int64_t now_us = g_get_monotonic_time();
    uint32_t passed = playback->passed;
    const ServedStep *cause = may_have_cause ? cause_of(playback, moment, &passed) : NULL;
    if (cause && !client_has_played(playback->answering.client, cause)) {
        // Without credentials, the write may have been someone else's.
        bool is_own = own->step->is_conversation && own->user && cause->user;
        int64_t limit_us =
            playback->live_us +
            (own->step->is_conversation ? MAX(pause_us, LEAST_WAIT_FOR_WRITE_US) : pause_us);
        *wait = (PlaybackWait){is_own ? 0 : limit_us, true};
        if (is_own || now_us < limit_us)
            return false;
    }
    *wait = (PlaybackWait){now_us < due_us ? due_us : 0, false};
    if (now_us < due_us)
        return false;
    playback->passed = passed;
    playback->recorded_us = moment.t_us;
    playback->live_us = cause ? now_us : due_us;
    return true;
}

static Framing framing_of(const Playback *playback, const Message *head) {
    if (head->status < 100 ||
        status_rules_out_body(head->status, playback->live->request->method) ||
        message_is_trailers_only(head))
        return FRAMING_NONE;
    return playback->answering.step->step->is_conversation || head->trailers.count ||
                   !head->complete || head->framing == FRAMING_CHUNKED
               ? FRAMING_CHUNKED
               : FRAMING_LENGTH;
}

static void send_head(Playback *playback) {
    if (playback->has_sent_head)
        return;
    playback->has_sent_head = true;
    Message *head = &playback->head;
    *head = answer_response(&playback->answering, &playback->live->arena);
    head->framing = framing_of(playback, head);
    head->body_len = head->body.len;
    link_send_head(playback->link, head);
}

static void end_answer(Playback *playback) {
    send_head(playback);
    Headers trailers = answer_trailers(&playback->answering, &playback->live->arena);
    end(playback, playback->head.complete ? &trailers : NULL);
}

static PlaybackWait run_whole(Playback *playback) {
    const Step *step = playback->answering.step->step;
    const Transaction *recorded = recorded_of(playback);
    PlaybackWait wait = {0};
    if (!recorded->response || recorded->response->status == NO_STATUS) {
        if (recorded->response || step->was_dropped)
            end(playback, NULL);
        return wait;
    }
    Moment answered = {recorded->t_us + recorded->elapsed_us, step->response_events[0]};
    if (!is_due(playback, answered, recorded->elapsed_us >= POLL_US, &wait))
        return wait;
    send_head(playback);
    if (playback->head.framing != FRAMING_NONE)
        link_send_data(playback->link, playback->head.body);
    end_answer(playback);
    return wait;
}

static void send_message(Playback *playback, StreamMessage message) {
    send_head(playback);
    g_auto(Arena) arena = {0};
    g_autoptr(GString) frame = g_string_new(NULL);
    message.from = SENDER_SERVER;
    if (message.type == MESSAGE_GRPC)
        grpc_append_message(frame, &playback->head, message.body);
    else if (message.type == MESSAGE_EVENT)
        span_append(frame, message.body);
    else if (!playback->has_sent_close)
        frame_append(frame, &message, 0);
    playback->has_sent_close |= message.type == MESSAGE_CLOSE;
    link_send_data(playback->link,
                   grpc_body_of_frames(&arena, &playback->head, span_of_buffer(frame)));
}

static void send_recorded(Playback *playback, size_t position) {
    g_auto(Arena) arena = {0};
    Span body = answer_message(&playback->answering, &arena, position);
    StreamMessage message = recorded_of(playback)->messages[position];
    if (message.body.ptr)
        send_message(playback, (StreamMessage){.type = message.type, .body = body});
}

static bool is_heartbeat(const StreamMessage *message) {
    return message->type == MESSAGE_PING || message->type == MESSAGE_PONG ||
           (message->recurrence == RECURRENCE_HEARTBEAT && message->type != MESSAGE_EVENT &&
            message->type != MESSAGE_GRPC);
}

// Sends up to the next message that is the client's to send. False if it must wait before that.
static bool send_own_turn(Playback *playback, bool skips_wait, PlaybackWait *wait) {
    const Transaction *recorded = recorded_of(playback);
    for (; playback->next < recorded->message_count; playback->next++) {
        const StreamMessage *message = &recorded->messages[playback->next];
        if (playback->takes_turns && message_is_awaited(message))
            break;
        if (message->from == SENDER_CLIENT || is_heartbeat(message))
            continue;
        if (!skips_wait && !is_due(playback, (Moment){message->t_us, message->event},
                                   message->recurrence == RECURRENCE_NONE, wait))
            return false;
        send_recorded(playback, playback->next);
    }
    playback->next = MAX(playback->next, playback->resume);
    return true;
}

static void refuse(Playback *playback, const char *what, const Choice *nearest) {
    g_auto(Arena) arena = {0};
    const Message *request = playback->live->request;
    misses_hide_secrets(playback->server->misses, playback->answering.client, NULL, NULL);
    Span text = misses_add(playback->server->misses, &arena, request, what, nearest);
    if (transaction_is_websocket(recorded_of(playback))) {
        // There is room for the last line alone, which names the field.
        Span lines = span_trim(text);
        Span last = span_trim(span_between(memrchr(lines.ptr, '\n', lines.len), span_end(lines)));
        Span reason =
            arena_printf(&arena, POLICY_VIOLATION "ofcap: no match; %.*s", (int)last.len, last.ptr);
        reason.len = span_character_start(reason, MIN(reason.len, LONGEST_CONTROL_PAYLOAD));
        send_message(playback, (StreamMessage){.type = MESSAGE_CLOSE, .body = reason});
    } else if (playback->has_sent_head) {
        Headers failure = call_failure(&arena, GRPC_STATUS_UNIMPLEMENTED, text);
        end(playback, &failure);
    } else {
        link_send_text(playback->link, request, 501, GRPC_STATUS_UNIMPLEMENTED, text);
        playback->is_over = true;
    }
}

static void answer_heartbeat(Playback *playback, const Transaction *recorded, size_t position) {
    for (size_t i = position + 1; recorded == recorded_of(playback) && i < recorded->message_count;
         i++) {
        const StreamMessage *message = &recorded->messages[i];
        if (!is_heartbeat(message) || message_type_is_control(message->type))
            continue;
        if (message->from == SENDER_SERVER)
            send_recorded(playback, i);
        return;
    }
}

static void take_turn(Playback *playback, const TurnMatch *match) {
    ServedStep *step = match->choice.step;
    bool is_repeat = step == playback->answering.step && match->position < playback->next;
    playback->resume = is_repeat ? playback->next : 0;
    playback->answering.step = step;
    playback->next = match->position + 1;
    playback->recorded_us = step->recorded->messages[match->position].t_us;
    playback->live_us = g_get_monotonic_time();
    client_play(playback->answering.client, step);
    step->was_asked = true;
}

static void hear_content(Playback *playback, size_t position) {
    const Answering *answering = &playback->answering;
    const StreamMessage *message = &playback->live->messages[position];
    g_auto(Arena) scratch = {0};
    TurnMatch match = turn_match(
        &(TurnQuestion){answering->served, answering->clients, answering->client, playback->live,
                        position, playback->choices, answering->step, playback->next},
        &scratch, &playback->live->arena, playback->call_ids);
    const Transaction *recorded = match.choice.step ? match.choice.step->recorded : NULL;
    if (recorded && !match.choice.likeness.distance) {
        if (is_heartbeat(&recorded->messages[match.position]))
            answer_heartbeat(playback, recorded, match.position);
        else
            take_turn(playback, &match);
    } else if (looks_like_heartbeat(playback->live, message, message_kind_of(&scratch, message))) {
        StreamMessage answer = heartbeat_answer(playback->live, message);
        if (answer.body.ptr)
            send_message(playback, answer);
    } else {
        match.choice.step = match.choice.step ?: answering->step;
        refuse(playback, "a message of ", &match.choice);
    }
}

static void hear(Playback *playback, size_t position) {
    StreamMessage message = playback->live->messages[position];
    if (message.type == MESSAGE_PING) {
        send_message(playback, heartbeat_answer(playback->live, &message));
    } else if (message.type == MESSAGE_CLOSE) {
        send_own_turn(playback, true, NULL);
        send_message(playback, message);
        end(playback, &(Headers){0});
    } else if (message.type != MESSAGE_PONG && !playback->has_sent_close &&
               !(playback->has_sent_heartbeat &&
                 server_heartbeat_is_answered_by(playback->live, &message))) {
        // A heartbeat is no reason to hurry.
        g_auto(Arena) arena = {0};
        if (!looks_like_heartbeat(playback->live, &message, message_kind_of(&arena, &message)))
            send_own_turn(playback, true, NULL);
        hear_content(playback, position);
    }
}

static bool head_comes_first(const Transaction *recorded) {
    return !message_is_grpc(recorded->request) || !recorded->message_count ||
           recorded->response->first_event < recorded->messages[0].event;
}

static void end_conversation(Playback *playback) {
    const Transaction *recorded = recorded_of(playback);
    const Message *request = recorded->request;
    if (transaction_is_websocket(recorded)) {
        if (recorded->closed_by == CLOSED_BY_SERVER && !playback->has_sent_close)
            end(playback, NULL);
        return;
    }
    bool awaits_end = playback->takes_turns && !playback->live->request->complete &&
                      request->complete && request->last_event < recorded->response->last_event;
    if (playback->answering.step->step->is_left && recorded->closed_by != CLOSED_BY_SERVER &&
        !(playback->takes_turns && playback->live->request->complete && !request->complete))
        send_head(playback);
    else if (!awaits_end)
        end_answer(playback);
}

// The client has no more to say, where the recorded one had.
static void end_call_early(Playback *playback) {
    const Transaction *recorded = recorded_of(playback);
    if (recorded->response->complete && !transaction_is_error(recorded) && playback->has_sent_head)
        end_answer(playback);
    else
        refuse(playback, "the early end of ", &(Choice){.step = playback->answering.step});
}

static PlaybackWait run_conversation(Playback *playback) {
    if (head_comes_first(recorded_of(playback)))
        send_head(playback);
    while (playback->takes_turns && !playback->is_over &&
           playback->heard < playback->live->message_count)
        hear(playback, playback->heard++);
    PlaybackWait wait = {0};
    if (playback->is_over || playback->has_sent_close || !send_own_turn(playback, false, &wait))
        return wait;
    if (playback->next == recorded_of(playback)->message_count)
        end_conversation(playback);
    else if (message_is_grpc(playback->live->request) && playback->live->request->complete)
        end_call_early(playback);
    return (PlaybackWait){0};
}

// Sends a heartbeat if one is due, and ends the wait in time for the next.
static PlaybackWait beat(Playback *playback, PlaybackWait wait) {
    ServerHeartbeat heartbeat = playback->heartbeat;
    if (!heartbeat.period_us || playback->is_over || playback->has_sent_close)
        return wait;
    int64_t now_us = g_get_monotonic_time();
    if (now_us >= playback->heartbeat_us) {
        g_auto(Arena) arena = {0};
        Answering answering = playback->answering;
        answering.step = playback->heartbeat_step;
        send_message(playback,
                     heartbeat.body.ptr
                         ? (StreamMessage){.type = MESSAGE_TEXT, .body = heartbeat.body}
                         : (StreamMessage){
                               .type = answering.step->recorded->messages[heartbeat.position].type,
                               .body = answer_message(&answering, &arena, heartbeat.position)});
        playback->has_sent_heartbeat = true;
        playback->heartbeat_us = now_us + heartbeat.period_us;
    }
    wait.until_us = MIN(wait.until_us ?: INT64_MAX, playback->heartbeat_us);
    return wait;
}

PlaybackWait playback_run(Playback *playback) {
    if (!playback->live_us) {
        playback->live_us = g_get_monotonic_time();
        playback->recorded_us = recorded_of(playback)->t_us;
        playback->heartbeat = server_heartbeat_of(recorded_of(playback));
        playback->heartbeat_step = playback->answering.step;
        playback->heartbeat_us = playback->live_us + playback->heartbeat.period_us;
    }
    return playback->answering.step->step->is_conversation
               ? beat(playback, run_conversation(playback))
               : run_whole(playback);
}
