#include "drive/player/open_answers.h"

#include "analyse/diff/answer.h"
#include "model/flow/uses.h"

enum {
    LONGEST_SEARCHED = 4 << 20, // bytes of a body
    // A page ends by itself. Any other answer may be waiting for a later request, so it gets little
    // longer than the recorded client gave it.
    MORE_PAGE_WAIT_US = 5000 * 1000,
    LONGEST_RECORDED_WAIT_US = 2000 * 1000,
    MORE_WAIT_US = 500 * 1000
};

typedef struct {
    size_t position;
    Transaction *recorded;
    bool has_head;
    // What later requests could take from the recorded answer; each is NULL until it is needed.
    Bindings *in_head;
    Bindings *in_body;
    size_t waiting; // the step that `until_us` is for; 0 if there is none
    int64_t until_us;
} OpenAnswer;

static void open_answer_free(void *item) {
    OpenAnswer *answer = item;
    transaction_free(answer->recorded);
    g_clear_pointer(&answer->in_head, bindings_free);
    g_clear_pointer(&answer->in_body, bindings_free);
    g_free(answer);
}

void open_answers_clear(OpenAnswers *open) {
    g_queue_clear_full(&open->answers, open_answer_free);
    g_slist_free(g_steal_pointer(&open->missed));
    g_clear_pointer(&open->settled, bindings_free);
}

static const Step *step_at(const OpenAnswers *open, size_t position) {
    return &open->carrier->recording->steps[position];
}

static OpenAnswer *find_answer(const OpenAnswers *open, size_t position) {
    const GList *node = open->answers.head;
    while (node && ((const OpenAnswer *)node->data)->position != position)
        node = node->next;
    return node ? node->data : NULL;
}

void open_answers_add(OpenAnswers *open, size_t position) {
    OpenAnswer *answer = g_new(OpenAnswer, 1);
    *answer =
        (OpenAnswer){position, .recorded = recording_original(open->carrier->recording, position)};
    g_queue_push_tail(&open->answers, answer);
}

// A body is learnt only when it is whole. In a part of one, a record may be paired with another
// than its own, and a wrong value would go into requests from then on.
void open_answers_hear(OpenAnswers *open, size_t position, const Transaction *so_far) {
    OpenAnswer *answer = find_answer(open, position);
    if (!answer || answer->has_head)
        return;
    answer->has_head = true;
    const Step *step = step_at(open, position);
    Transaction own = *so_far;
    own.time_us = g_get_real_time();
    if (!answers_are_unrelated(answer->recorded->response, own.response))
        binder_learn_head(open->binder, step->index, answer->recorded, &own);
    if (!step->keeps_jar)
        jar_learn(open->carrier->jar, step->index, answer->recorded, &own);
}

static void settle_value(const Variable *variable, void *settled) {
    bindings_enter(settled, variable->value, &variable->meaning);
}

bool open_answers_end(OpenAnswers *open, size_t position) {
    OpenAnswer *answer = find_answer(open, position);
    if (!answer)
        return false;
    if (answer->waiting && answer->in_body) {
        open->settled = open->settled ?: bindings_new();
        bindings_visit(answer->in_body, settle_value, open->settled);
    }
    bool has_head = answer->has_head;
    g_queue_remove(&open->answers, answer);
    open_answer_free(answer);
    return has_head;
}

// New bindings, with the values of just that head and body of the recorded answer.
static Bindings *values_in(const OpenAnswers *open, const OpenAnswer *answer, Headers headers,
                           Span body) {
    Message part = {.status = answer->recorded->response->status,
                    .headers = headers,
                    .body = body,
                    .complete = true};
    Transaction recorded = *answer->recorded;
    recorded.response = &part;
    recorded.interim_count = 0;
    Binder binder = {bindings_new(), open->binder->script, open->binder->index_shift,
                     .limit = open->binder->limit};
    binder_learn(&binder, step_at(open, answer->position)->index, &recorded, NULL);
    return binder.bindings;
}

typedef struct {
    const OpenAnswers *open;
    bool is_found;
} UnboundSearch;

static void note_unbound(const Use *use, void *context) {
    UnboundSearch *search = context;
    if (!use->variable)
        return;
    const Meaning *meaning = &use->variable->meaning;
    const Bindings *settled = search->open->settled;
    const Variable *known = bindings_find(search->open->binder->bindings, use->text, meaning);
    search->is_found |=
        !(known && known->own.ptr) && !(settled && bindings_find(settled, use->text, meaning));
}

static bool sends_unbound(const OpenAnswers *open, const Transaction *recorded,
                          const Bindings *values) {
    UnboundSearch search = {open, false};
    uses_of_message(recorded, ROLE_REQUEST, values, note_unbound, &search);
    return search.is_found;
}

static bool needs_head(const OpenAnswers *open, OpenAnswer *answer, const Transaction *recorded) {
    if (answer->has_head)
        return false;
    if (!answer->in_head)
        answer->in_head = values_in(open, answer, answer->recorded->response->headers, SPAN(""));
    return sends_unbound(open, recorded, answer->in_head);
}

// A source does not say how much of a body had come. Unless that is a page, a value that it shares
// with a write is taken to be the write's own, shown back as by a watch or a long poll.
static bool needs_body(const OpenAnswers *open, OpenAnswer *answer, const Step *later,
                       const Transaction *recorded) {
    const Message *response = answer->recorded->response;
    if (!response->complete || !response->body.len ||
        (later->is_write && !message_is_html(response)))
        return false;
    if (!answer->in_body) {
        Header type = {SPAN("Content-Type"),
                       headers_find(&response->headers, SPAN("Content-Type"))};
        answer->in_body =
            values_in(open, answer, (Headers){&type, type.value.ptr != NULL},
                      span_slice(response->body, 0, MIN(response->body.len, LONGEST_SEARCHED)));
    }
    return sends_unbound(open, recorded, answer->in_body);
}

static int64_t longest_wait_us(const Transaction *answered, const Step *later) {
    return message_is_html(answered->response)
               ? MAX(answered->elapsed_us, 0) + MORE_PAGE_WAIT_US
               : CLAMP(later->t_us - answered->t_us, 0, LONGEST_RECORDED_WAIT_US) + MORE_WAIT_US;
}

static int64_t wait_for_one_us(OpenAnswers *open, OpenAnswer *answer, size_t position,
                               const Transaction *recorded, int64_t now_us) {
    const Step *step = step_at(open, answer->position);
    const Step *later = step_at(open, position);
    if (later->request_events[0] < step->response_events[0] ||
        g_slist_find(open->missed, step->operation) ||
        !(needs_head(open, answer, recorded) || needs_body(open, answer, later, recorded)))
        return 0;
    if (answer->waiting != position)
        answer->until_us = now_us + longest_wait_us(answer->recorded, later);
    answer->waiting = position;
    if (now_us < answer->until_us)
        return answer->until_us - now_us;
    open->missed = g_slist_prepend(open->missed, (void *)step->operation);
    return 0;
}

int64_t open_answers_wait_us(OpenAnswers *open, size_t position, const Transaction *recorded,
                             int64_t now_us) {
    int64_t longest_us = 0;
    for (const GList *node = open->answers.head; node; node = node->next) {
        int64_t wait_us = wait_for_one_us(open, node->data, position, recorded, now_us);
        longest_us = MAX(longest_us, wait_us);
    }
    return longest_us;
}
