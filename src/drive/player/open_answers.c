#include "drive/player/open_answers.h"

#include "decode/values/coding.h"
#include "model/flow/uses.h"

enum {
    LONGEST_START = 4 << 20, // of a body, in bytes; a value after that comes only with the end
    READ_AGAIN_US = 20 * 1000,
    // A source does not say how much of a body had come, and the rest may only show back what the
    // request brings, as a watch does. So a wait is little longer than the recorded client's, and
    // an answer that was once waited for in vain is not waited for again.
    LONGEST_RECORDED_WAIT_US = 2000 * 1000,
    MORE_WAIT_US = 500 * 1000
};

// Both bodies are cut after the same number of these. Then no value is cut in two, and none is
// paired with an earlier one of its kind.
#define PIECE_ENDS "\n>}]"

typedef struct {
    size_t position;
    Transaction *recorded;
    Transaction *own;  // a borrow of that with the host's head; NULL until it has come
    GString *body;     // the host's so far, perhaps compressed
    Bindings *offered; // what later requests could take from the recorded answer; may be NULL
    Bindings *given;   // the host's values, as of the last reading; NULL before the first
    Arena reading;     // holds the body of `own`
    bool has_news;     // since then
    int64_t read_us;
    size_t waiting; // the step that `until_us` is for; 0 if there is none
    int64_t until_us;
    bool was_missed;
} OpenAnswer;

static void open_answer_free(void *item) {
    OpenAnswer *answer = item;
    transaction_free(answer->own);
    transaction_free(answer->recorded);
    g_string_free(answer->body, TRUE);
    g_clear_pointer(&answer->offered, bindings_free);
    g_clear_pointer(&answer->given, bindings_free);
    arena_clear(&answer->reading);
    g_free(answer);
}

void open_answers_clear(OpenAnswers *open) {
    g_queue_clear_full(&open->answers, open_answer_free);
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
    *answer = (OpenAnswer){position, recording_original(open->carrier->recording, position),
                           .body = g_string_new(NULL)};
    // Trailers come with the end, and interim answers are learnt then too.
    answer->recorded->interim_count = answer->recorded->response->trailers.count = 0;
    g_queue_push_tail(&open->answers, answer);
}

static Transaction *with_head(const Transaction *recorded, const Message *head) {
    Transaction *own = transaction_borrow(recorded);
    own->redaction_count = 0;
    own->response = transaction_new_message(own);
    own->response->status = head->status;
    for (size_t i = 0; i < head->headers.count; i++) {
        const Header *header = &head->headers.items[i];
        transaction_add_header(own, &own->response->headers,
                               (Header){arena_copy(&own->arena, header->name),
                                        arena_copy(&own->arena, header->value)});
    }
    return own;
}

void open_answers_hear(OpenAnswers *open, size_t position, const Transaction *so_far, Span body) {
    OpenAnswer *answer = find_answer(open, position);
    if (!answer)
        return;
    const Step *step = step_at(open, position);
    size_t len = MIN(body.len, LONGEST_START);
    answer->has_news |= !answer->own || len > answer->body->len;
    if (len > answer->body->len)
        span_append(answer->body, span_slice(body, answer->body->len, len));
    if (answer->own)
        return;
    answer->own = with_head(answer->recorded, so_far->response);
    answer->own->time_us = g_get_real_time();
    if (!step->keeps_jar)
        jar_learn(open->carrier->jar, step->index, answer->recorded, answer->own);
}

bool open_answers_end(OpenAnswers *open, size_t position) {
    OpenAnswer *answer = find_answer(open, position);
    if (!answer)
        return false;
    bool has_begun = answer->own != NULL;
    g_queue_remove(&open->answers, answer);
    open_answer_free(answer);
    return has_begun;
}

// Its first `*count` pieces; sets `*count` to how many there were.
static Span first_pieces(Span body, size_t *count) {
    size_t end = 0;
    size_t taken = 0;
    for (size_t at; taken < *count && (at = span_until(body, end, PIECE_ENDS)) < body.len; taken++)
        end = at + 1;
    *count = taken;
    return body.ptr ? span_slice(body, 0, end) : body;
}

// New bindings, from the recorded answer with just that much of its body. `own` may be NULL.
static Bindings *learn_apart(const OpenAnswers *open, const OpenAnswer *answer, Span body,
                             const Transaction *own) {
    g_autoptr(Transaction) start = transaction_borrow(answer->recorded);
    start->response->body = body;
    Binder binder = {bindings_new(), open->binder->script, open->binder->index_shift,
                     .state = open->binder->state, .limit = open->binder->limit};
    binder_learn(&binder, step_at(open, answer->position)->index, start, own);
    return binder.bindings;
}

static Span start_of(Span body) {
    return body.len > LONGEST_START ? span_slice(body, 0, LONGEST_START) : body;
}

static void read_so_far(const OpenAnswers *open, OpenAnswer *answer, int64_t now_us) {
    Message *response = answer->own->response;
    size_t count = SIZE_MAX;
    arena_clear(&answer->reading);
    Span come = arena_copy(&answer->reading, span_of_buffer(answer->body));
    come = message_decompress_start(&answer->reading, response, come, open->binder->limit);
    response->body = first_pieces(start_of(come), &count);
    g_clear_pointer(&answer->given, bindings_free);
    answer->given =
        learn_apart(open, answer, first_pieces(start_of(answer->recorded->response->body), &count),
                    answer->own);
    answer->has_news = false;
    answer->read_us = now_us;
}

typedef struct {
    Bindings *bindings; // the run's
    const OpenAnswer *answer;
    bool lacks_value;
} ValueSearch;

static bool is_bound(const Bindings *bindings, const Variable *like) {
    const Variable *variable = bindings_find(bindings, like->value, &like->meaning);
    return variable && variable->own.ptr;
}

// Only what a request needs is taken so early, since the whole answer is the surer guide.
static void take_value(const Use *use, void *context) {
    const ValueSearch *search = context;
    const Variable *given =
        use->variable ? bindings_find(search->answer->given, use->text, NULL) : NULL;
    for (; given; given = given->next) {
        Variable *variable =
            given->own.ptr ? bindings_enter(search->bindings, given->value, &given->meaning) : NULL;
        if (variable && !variable->own.ptr) {
            bindings_bind(search->bindings, variable, given->own);
            variable->index = given->index;
        }
    }
}

// The jar has the head's cookies, under any name. A text that is as recorded binds nothing.
static void note_lack(const Use *use, void *context) {
    ValueSearch *search = context;
    const Transaction *own = search->answer->own;
    if (search->lacks_value || !use->variable || is_bound(search->bindings, use->variable))
        return;
    search->lacks_value = !own || !(use_is_cookie(use) ||
                                    (use->text.len >= SHORT_VALUE &&
                                     span_find(own->response->body, use->text) != SPAN_NOT_FOUND));
}

static bool lacks_value(const OpenAnswers *open, const OpenAnswer *answer,
                        const Transaction *recorded) {
    ValueSearch search = {open->binder->bindings, answer, false};
    if (answer->given)
        uses_of_message(recorded, ROLE_REQUEST, answer->given, take_value, &search);
    uses_of_message(recorded, ROLE_REQUEST, answer->offered, note_lack, &search);
    return search.lacks_value;
}

static bool must_wait(const OpenAnswers *open, OpenAnswer *answer, size_t position,
                      const Transaction *recorded, int64_t now_us) {
    const Step *step = step_at(open, answer->position);
    const Step *later = step_at(open, position);
    if (later->request_events[0] < step->response_events[0])
        return false;
    if (!answer->offered)
        answer->offered =
            learn_apart(open, answer, start_of(answer->recorded->response->body), NULL);
    if (!lacks_value(open, answer, recorded))
        return false;
    if (answer->has_news && (!answer->given || now_us >= answer->read_us + READ_AGAIN_US)) {
        read_so_far(open, answer, now_us);
        if (!lacks_value(open, answer, recorded))
            return false;
    }
    if (answer->waiting != position)
        answer->until_us =
            now_us + CLAMP(later->t_us - step->t_us, 0, LONGEST_RECORDED_WAIT_US) + MORE_WAIT_US;
    answer->waiting = position;
    answer->was_missed |= now_us >= answer->until_us;
    return !answer->was_missed;
}

int64_t open_answers_wait_us(OpenAnswers *open, size_t position, const Transaction *recorded,
                             int64_t now_us) {
    bool waits = false;
    for (const GList *node = open->answers.head; node; node = node->next)
        waits |= must_wait(open, node->data, position, recorded, now_us);
    return waits ? READ_AGAIN_US : 0;
}
