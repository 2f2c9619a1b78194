#include "drive/player/open_answers.h"

#include "analyse/diff/answer.h"
#include "decode/values/coding.h"
#include "model/flow/uses.h"

enum {
    LONGEST_SEARCHED = 1 << 20, // bytes of a body
    // A page ends by itself. Any other answer may be waiting for a later request, so it gets little
    // longer than the recorded client gave it.
    MORE_PAGE_WAIT_US = 5000 * 1000,
    LONGEST_RECORDED_WAIT_US = 2000 * 1000,
    MORE_WAIT_US = 500 * 1000
};

typedef struct {
    size_t position;
    Transaction *recorded;
    int64_t sent_us;
    Transaction *own; // has only the host's response headers; NULL until they have come
    GString *body;    // the start of the host's, perhaps compressed
    Arena unpacked;   // holds `text`
    Span text;        // that, decompressed
    size_t text_from; // how many bytes of `body` it was made from
    // What later requests could take from the recorded answer; each is NULL until it is needed.
    Bindings *in_head;
    Bindings *in_body;
    size_t waiting; // the step that `until_us` is for; 0 if there is none
    int64_t until_us;
} OpenAnswer;

static void open_answer_free(void *item) {
    OpenAnswer *answer = item;
    transaction_free(answer->recorded);
    transaction_free(answer->own);
    g_string_free(answer->body, TRUE);
    arena_clear(&answer->unpacked);
    g_clear_pointer(&answer->in_head, bindings_free);
    g_clear_pointer(&answer->in_body, bindings_free);
    g_free(answer);
}

void open_answers_clear(OpenAnswers *open) {
    g_queue_clear_full(&open->answers, open_answer_free);
    g_slist_free(g_steal_pointer(&open->missed));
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

void open_answers_add(OpenAnswers *open, size_t position, int64_t now_us) {
    OpenAnswer *answer = g_new(OpenAnswer, 1);
    *answer = (OpenAnswer){position, recording_original(open->carrier->recording, position), now_us,
                           .body = g_string_new(NULL)};
    g_queue_push_tail(&open->answers, answer);
}

static Transaction *copy_head(const Message *response) {
    Transaction *copy = transaction_new();
    copy->time_us = g_get_real_time();
    copy->response = transaction_new_message(copy);
    copy->response->status = response->status;
    copy->response->headers = transaction_copy_headers(copy, &response->headers);
    return copy;
}

// A head is learnt at once, and a body only when it is whole. In a part of one, a record may be
// paired with another than its own, and a wrong value would go into requests from then on.
void open_answers_hear(OpenAnswers *open, size_t position, const Transaction *so_far, Span body) {
    OpenAnswer *answer = find_answer(open, position);
    if (!answer)
        return;
    size_t len = MIN(body.len, LONGEST_SEARCHED);
    if (len > answer->body->len)
        span_append(answer->body, span_slice(body, answer->body->len, len));
    if (answer->own)
        return;
    answer->own = copy_head(so_far->response);
    const Step *step = step_at(open, position);
    if (!answers_are_unrelated(answer->recorded->response, so_far->response))
        binder_learn_head(open->binder, step->index, answer->recorded, so_far);
    if (!step->keeps_jar)
        jar_learn(open->carrier->jar, step->index, answer->recorded, answer->own);
}

bool open_answers_end(OpenAnswers *open, size_t position) {
    OpenAnswer *answer = find_answer(open, position);
    if (!answer)
        return false;
    bool has_head = answer->own != NULL;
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

static bool has_shown(const OpenAnswers *open, OpenAnswer *answer, Span value) {
    if (answer->text.len && span_find(answer->text, value) != SPAN_NOT_FOUND)
        return true;
    if (answer->text_from == answer->body->len)
        return false;
    arena_clear(&answer->unpacked);
    answer->text_from = answer->body->len;
    answer->text = message_decompress_start(
        &answer->unpacked, answer->own->response,
        arena_copy(&answer->unpacked, span_of_buffer(answer->body)), open->binder->limit);
    return has_shown(open, answer, value);
}

typedef struct {
    const OpenAnswers *open;
    OpenAnswer *answer;
    bool is_found;
} UnknownSearch;

// A value that the host has given just as it was recorded needs no binding. To wait any longer
// would move the request out of the time in which the answer was open, such as a build's.
static void note_unknown(const Use *use, void *context) {
    UnknownSearch *search = context;
    if (search->is_found || !use->variable)
        return;
    const Variable *known =
        bindings_find(search->open->binder->bindings, use->text, &use->variable->meaning);
    search->is_found =
        !(known && known->own.ptr) && !has_shown(search->open, search->answer, use->text);
}

static bool sends_unknown(const OpenAnswers *open, OpenAnswer *answer, const Transaction *recorded,
                          const Bindings *values) {
    UnknownSearch search = {open, answer, false};
    uses_of_message(recorded, ROLE_REQUEST, values, note_unknown, &search);
    return search.is_found;
}

static bool needs_head(const OpenAnswers *open, OpenAnswer *answer, const Transaction *recorded) {
    if (answer->own)
        return false;
    if (!answer->in_head)
        answer->in_head = values_in(open, answer, answer->recorded->response->headers, SPAN(""));
    return sends_unknown(open, answer, recorded, answer->in_head);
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
    return sends_unknown(open, answer, recorded, answer->in_body);
}

static int64_t deadline_us(const OpenAnswer *answer, const Step *later, int64_t now_us) {
    const Transaction *recorded = answer->recorded;
    bool is_page = message_is_html(recorded->response);
    int64_t recorded_us = is_page ? recorded->elapsed_us
                                  : MIN(later->t_us - recorded->t_us, LONGEST_RECORDED_WAIT_US);
    return MAX(answer->sent_us + recorded_us, now_us) +
           (is_page ? MORE_PAGE_WAIT_US : MORE_WAIT_US);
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
        answer->until_us = deadline_us(answer, later, now_us);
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
