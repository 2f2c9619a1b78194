#include "drive/player/schedule.h"

#include "decode/grpc/frames.h"
#include "model/flow/heartbeat.h"
#include "model/flow/message_kind.h"

// What got no answer is waited for only when its capture ends, after all clients have left.
#define END_OF_CAPTURE UINT64_MAX
#define LAST_TO_LEAVE (UINT64_MAX - 1)

enum {
    SETTLE_US = 100 * 1000,
    SETTLE_ON_ONE_CONNECTION_US = 20 * 1000,
    LAST_LINGER_US = 200 * 1000
};

// A milestone or a move, by the capture's clocks.
typedef struct {
    Moment when;
    bool is_move;
    Milestone milestone;
    Move move;
    uint64_t kind; // of a message that is sent, as a hash
} ScheduleEvent;

static int by_event(const void *a, const void *b) {
    uint64_t left = ((const ScheduleEvent *)a)->when.event;
    uint64_t right = ((const ScheduleEvent *)b)->when.event;
    return (left > right) - (left < right);
}

static size_t step_of(const ScheduleEvent *event) {
    return event->is_move ? event->move.step : event->milestone.step;
}

static void add_milestone(GArray *events, Moment when, Milestone milestone) {
    g_array_append_vals(events, &(ScheduleEvent){when, .milestone = milestone}, 1);
}

static void add_message(GArray *events, const Transaction *recorded, size_t position, size_t i,
                        Moment when) {
    const StreamMessage *message = &recorded->messages[i];
    bool is_heartbeat = message->recurrence == RECURRENCE_HEARTBEAT;
    if (message->from == SENDER_SERVER && !is_heartbeat)
        add_milestone(events, when, (Milestone){position, MILESTONE_HEARD, i, 0});
    // An answer to a heartbeat is sent when the host's own comes.
    if (message->from == SENDER_SERVER || (is_heartbeat && message->type != MESSAGE_PING))
        return;
    g_auto(Arena) arena = {0};
    Span kind = message_kind_of(&arena, message);
    Move move = {position, .message = i};
    move.kind = message->type == MESSAGE_CLOSE                  ? MOVE_CLOSE
                : looks_like_heartbeat(recorded, message, kind) ? MOVE_HEARTBEAT
                                                                : MOVE_MESSAGE;
    g_array_append_vals(events, &(ScheduleEvent){when, true, .move = move, .kind = span_hash(kind)},
                        1);
}

// A gRPC client speaks before the server's head has come. Returns when the call began.
static Moment add_call(GArray *events, const Transaction *recorded, size_t position,
                       bool is_streamed) {
    Moment began = {recorded->t_us, recorded->request->first_event};
    Moment head = {recorded->t_us, MAX(began.event, recorded->response->first_event)};
    uint64_t first_heard =
        recorded->response->complete ? recorded->response->last_event : UINT64_MAX;
    for (size_t i = 0; i < recorded->message_count; i++) {
        if (recorded->messages[i].from == SENDER_SERVER)
            first_heard = MIN(first_heard, recorded->messages[i].event);
    }
    if (is_streamed)
        add_milestone(events, began, (Milestone){position, .kind = MILESTONE_OPENED});
    // A head that came by itself may be all that shows a watch to be in place.
    if (!is_streamed && head.event < first_heard)
        add_milestone(events, head, (Milestone){position, .kind = MILESTONE_BEGUN});
    return began;
}

// Its time is not recorded, so it has that of the message before it. A request that was never ended
// is done with at its last message.
static void add_request_end(GArray *events, const Transaction *recorded, size_t position,
                            Moment when) {
    uint64_t event = recorded->request->complete ? recorded->request->last_event : 0;
    for (size_t i = 0; i < recorded->message_count; i++) {
        const StreamMessage *message = &recorded->messages[i];
        if (message->from == SENDER_CLIENT || message->event < event)
            when = (Moment){message->t_us, MAX(when.event, message->event)};
    }
    when.event = MAX(when.event, event);
    Move move = {position, .kind = MOVE_END};
    g_array_append_vals(
        events, &(ScheduleEvent){when, true, .move = move, .kind = span_hash(SPAN("grpc"))}, 1);
}

// Returns the event of its last message. An edited corpus may have any numbers, so they are made to
// rise.
static uint64_t add_conversation(GArray *events, const Recording *recording, size_t position) {
    const Step *step = &recording->steps[position];
    g_autoptr(Transaction) recorded = run_transaction(recording->answers, position);
    bool is_socket = transaction_is_websocket(recorded);
    Moment when = {step->t_us + (is_socket ? recorded->elapsed_us : 0),
                   step->response_events[is_socket]};
    bool is_call = message_is_grpc(recorded->request);
    bool is_streamed = grpc_request_is_streamed(recorded);
    if (recorded->message_count)
        when.event = MIN(when.event, recorded->messages[0].event);
    Moment began = when = is_call ? add_call(events, recorded, position, is_streamed) : when;
    if (!is_call)
        add_milestone(
            events, when,
            (Milestone){position, .kind = is_socket ? MILESTONE_OPENED : MILESTONE_BEGUN});
    bool has_closed = false;
    for (size_t i = 0; i < recorded->message_count; i++) {
        when = (Moment){recorded->messages[i].t_us, MAX(when.event, recorded->messages[i].event)};
        // The answer to a close is sent when the host's comes. Sent unasked, it would be echoed,
        // and the echo pass for the close that the host failed to send.
        bool is_close = recorded->messages[i].type == MESSAGE_CLOSE;
        bool is_clients = recorded->messages[i].from == SENDER_CLIENT;
        bool answers_close = is_close && has_closed;
        bool goes_with_request = is_call && !is_streamed;
        if (!is_clients || !(answers_close || goes_with_request))
            add_message(events, recorded, position, i, when);
        has_closed |= is_close;
    }
    if (is_streamed && (recorded->request->complete || !step->is_left)) {
        add_request_end(events, recorded, position, began);
        when.event =
            MAX(when.event, g_array_index(events, ScheduleEvent, events->len - 1).when.event);
    }
    Moment left = has_closed                  ? when
                  : recorded->closed_at.event ? recorded->closed_at
                                              : (Moment){0, LAST_TO_LEAVE};
    left.event = MAX(left.event, when.event);
    if (step->is_left)
        g_array_append_vals(
            events, &(ScheduleEvent){left, true, .move = {position, .kind = MOVE_LEAVE}}, 1);
    return when.event;
}

static void add_events(GArray *events, const Recording *recording, size_t position, size_t end) {
    const Step *step = &recording->steps[position];
    const uint64_t *response = step->response_events;
    Period time = recording->answers->results[position].time;
    Moment ended = {step->t_us + time.to_us - time.from_us, step->was_answered ? response[1]
                                                            : step->was_dropped
                                                                ? step->request_events[1]
                                                                : END_OF_CAPTURE};
    uint64_t last_message =
        step->is_conversation ? add_conversation(events, recording, position) : 0;
    ended.event = MAX(ended.event, last_message);
    if (!step->is_conversation && step->was_answered && position + 1 < end &&
        response[0] < response[1] && step[1].request_events[0] < response[1])
        add_milestone(events, (Moment){step->t_us, response[0]},
                      (Milestone){position, .kind = MILESTONE_BEGUN});
    if (!step->is_left)
        add_milestone(events, ended, (Milestone){position, .kind = MILESTONE_ENDED});
}

// One capture's events, on their way into the schedule.
typedef struct {
    Schedule *schedule;
    GArray *milestones;
    const Step *steps;
    int64_t base_us;
    int64_t latest_us; // of anything but a heartbeat
    const ScheduleEvent
        *unanswered;   // what a client did last, if nothing shows that the host is done with it
    bool has_messages; // since the last step
} Planning;

// `move` is NULL for a request.
static Timing timing_of(const Planning *planning, int64_t t_us, const ScheduleEvent *move) {
    const ScheduleEvent *before = planning->unanswered;
    int64_t quiet_us = MAX(t_us - planning->latest_us, 0);
    int64_t most_us = !before                                         ? 0
                      : !move || step_of(move) != step_of(before)     ? SETTLE_US
                      : before->is_move && move->kind != before->kind ? SETTLE_ON_ONE_CONNECTION_US
                                                                      : 0;
    return (Timing){planning->milestones->len, planning->base_us + t_us, quiet_us,
                    MIN(quiet_us, most_us)};
}

static void plan_event(Planning *planning, const ScheduleEvent *event, size_t next_step) {
    int64_t t_us = event->when.t_us;
    bool was_left = planning->unanswered && planning->unanswered->when.event == LAST_TO_LEAVE;
    if (event->when.event == LAST_TO_LEAVE)
        t_us = planning->latest_us + (was_left ? 0 : LAST_LINGER_US);
    bool is_conversation = planning->steps[step_of(event)].is_conversation;
    planning->has_messages |= is_conversation;
    if (event->is_move) {
        Move move = event->move;
        move.event = event->when.event;
        move.before = next_step;
        move.timing = timing_of(planning, t_us, event);
        g_array_append_val(planning->schedule->moves, move);
    } else {
        Milestone milestone = event->milestone;
        milestone.took_us = MAX(t_us - planning->latest_us, 0);
        g_array_append_val(planning->milestones, milestone);
        if (milestone.kind == MILESTONE_BEGUN && !is_conversation)
            planning->schedule->plans[milestone.step].is_overlapped = true;
    }
    MilestoneKind kind = event->milestone.kind;
    bool is_opening = is_conversation && (kind == MILESTONE_OPENED || kind == MILESTONE_BEGUN);
    planning->unanswered = event->is_move || is_opening ? event : NULL;
    planning->latest_us = MAX(planning->latest_us, t_us);
}

static void plan_step(Planning *planning, GHashTable *latest, size_t position) {
    Schedule *schedule = planning->schedule;
    const Step *step = &planning->steps[position];
    StepPlan *before = g_hash_table_lookup(latest, &step->conn);
    schedule->plans[position] = (StepPlan){before ? before->channel : schedule->channel_count++,
                                           timing_of(planning, step->t_us, NULL), true,
                                           .follows_messages = planning->has_messages};
    if (before)
        before->is_last = false;
    g_hash_table_insert(latest, (void *)&step->conn, &schedule->plans[position]);
    planning->latest_us = MAX(planning->latest_us, step->t_us);
    planning->unanswered = NULL;
    planning->has_messages = false;
}

// The steps from `start` to `end` are one capture's, in which event numbers give the order.
static void schedule_capture(Schedule *schedule, GArray *milestones, const Recording *recording,
                             size_t start, size_t end) {
    const Step *steps = recording->steps;
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(ScheduleEvent));
    g_autoptr(GHashTable) latest = g_hash_table_new(g_int64_hash, g_int64_equal); // by connection
    for (size_t i = start; i < end; i++)
        add_events(events, recording, i, end);
    g_array_sort(events, by_event);
    const ScheduleEvent *items = (const ScheduleEvent *)events->data;
    int64_t base_us = (start ? schedule->plans[start - 1].timing.due_us : 0) - steps[start].t_us;
    Planning planning = {schedule, milestones, steps, base_us, .latest_us = steps[start].t_us};
    for (size_t i = start, passed = 0; i <= end; i++) {
        // An edited corpus may have any numbers: a request never waits for a later one's answer.
        while (passed < events->len && step_of(&items[passed]) < i &&
               (i == end || items[passed].when.event < steps[i].request_events[0]))
            plan_event(&planning, &items[passed++], i);
        if (i < end)
            plan_step(&planning, latest, i);
    }
}

Schedule *schedule_new(const Recording *recording) {
    Schedule *schedule = g_new0(Schedule, 1);
    schedule->plans = g_new0(StepPlan, recording->count);
    schedule->moves = g_array_new(FALSE, FALSE, sizeof(Move));
    GArray *milestones = g_array_new(FALSE, FALSE, sizeof(Milestone));
    for (size_t start = 0, end = 1; start < recording->count; start = end++) {
        while (end < recording->count && !recording->steps[end].begins_capture)
            end++;
        schedule_capture(schedule, milestones, recording, start, end);
    }
    schedule->milestones = (Milestone *)g_array_free(milestones, FALSE);
    return schedule;
}

void schedule_free(Schedule *schedule) {
    g_free(schedule->plans);
    g_free(schedule->milestones);
    g_array_unref(schedule->moves);
    g_free(schedule);
}
