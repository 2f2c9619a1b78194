#include "drive/serve/turn_match.h"

typedef struct {
    const TurnQuestion *question;
    Arena *scratch;
    RequestValues live;
    size_t due; // how many awaited messages come before the one that is
    TurnMatch best;
    size_t best_cost;
} TurnSearch;

bool message_is_awaited(const StreamMessage *message) {
    return message->from == SENDER_CLIENT && message->recurrence != RECURRENCE_HEARTBEAT &&
           message->type != MESSAGE_PING && message->type != MESSAGE_PONG;
}

static Likeness match_message(const TurnSearch *search, const ServedStep *step, size_t position,
                              Matching matching) {
    const TurnQuestion *question = search->question;
    const Transaction *recorded = step->recorded;
    int64_t start_us = transaction_capture_start_us(recorded);
    int64_t sent_us = start_us + recorded->messages[position].t_us;
    matching.served = question->served;
    matching.clients = question->clients;
    matching.client = question->client;
    matching.step = step;
    matching.live = question->live;
    matching.message_time = (MessageTime){{sent_us, sent_us}, start_us};
    matching.now_us = g_get_real_time();
    matching.counts_all = true;
    RequestValues values =
        message_values(search->scratch, recorded, position, question->served->limit);
    return values_match(&matching, &values, &search->live);
}

// Asking the last thing again is likelier than leaving one out. Another conversation is as good
// only until the first message.
static size_t cost_of(const TurnSearch *search, const ServedStep *step, size_t turn) {
    size_t steps = turn >= search->due ? 3 * (turn - search->due) : 2 * (search->due - turn);
    return 2 * steps + (step == search->question->step ? 0 : 1 + 4 * search->due);
}

static bool is_better(const TurnSearch *search, Likeness likeness, size_t cost) {
    const Likeness *best = &search->best.choice.likeness;
    if (!search->best.choice.step)
        return true;
    return likeness.distance != best->distance ? likeness.distance < best->distance
                                               : cost < search->best_cost;
}

static void search_step(TurnSearch *search, ServedStep *step, size_t from, size_t turn) {
    const Transaction *recorded = step->recorded;
    for (size_t i = from; i < recorded->message_count; i++) {
        const StreamMessage *message = &recorded->messages[i];
        size_t cost = cost_of(search, step, turn);
        turn += message_is_awaited(message);
        if (message->from != SENDER_CLIENT || message_type_is_control(message->type) ||
            !is_better(search, (Likeness){0}, cost))
            continue;
        Likeness likeness = match_message(search, step, i, (Matching){0});
        if (is_better(search, likeness, cost)) {
            search->best = (TurnMatch){{step, .likeness = likeness}, i};
            search->best_cost = cost;
        }
    }
}

TurnMatch turn_match(const TurnQuestion *question, Arena *scratch, Arena *arena, GArray *call_ids) {
    TurnSearch search = {question, scratch,
                         .live = message_values(scratch, question->live, question->message,
                                                question->served->limit)};
    for (size_t i = 0; i < question->next; i++)
        search.due += message_is_awaited(&question->step->recorded->messages[i]);
    search_step(&search, &question->served->steps[question->step->position], question->next,
                search.due);
    for (guint i = 0; i < question->choices->len; i++) {
        ServedStep *step = g_array_index(question->choices, Choice, i).step;
        if (step->step->is_conversation)
            search_step(&search, step, 0, 0);
    }
    if (search.best.choice.step && !search.best.choice.likeness.distance)
        match_message(&search, search.best.choice.step, search.best.position,
                      (Matching){.arena = arena, .call_ids = call_ids});
    return search.best;
}
