#include "drive/serve/exchange.h"

#include "core/base/terminal.h"
#include "decode/grpc/frames.h"
#include "decode/values/coding.h"
#include "decode/websocket/websocket.h"
#include "drive/player/translate.h"
#include "drive/serve/forwarding.h"
#include "drive/serve/playback.h"

#include <inttypes.h>

enum {
    ABANDONED_MS = 60 * 1000
};

typedef enum {
    EXCHANGE_READS,
    EXCHANGE_FORWARDS,
    EXCHANGE_PLAYS,
    EXCHANGE_IS_OVER
} ExchangeStage;

struct ServedExchange {
    MockServer *server;
    ClientPeer *peer;
    ClientLink link;
    ExchangeStage stage;
    Question question;
    Transaction *live;
    bool takes_turns;
    size_t received;
    GString *content;  // that is not yet the request's body or its messages; may be NULL
    WebSocket *socket; // NULL unless one is asked for
    ServedClient *client;
    GArray *choices;
    Choice similar; // what a write that matches nothing stands for, if the upstream takes it
    GArray *call_ids;
    Forwarding forwarding;
    Playback playback;
    uv_timer_t *timer; // NULL until it first waits
    GList waiting;     // in the server's, if it has the timer as its data
};

static ServedStep *chosen_step(const ServedExchange *exchange) {
    return exchange->choices->len ? g_array_index(exchange->choices, Choice, 0).step : NULL;
}

// A request that matched is shown as it was recorded, where every secret is known.
static void log_answer(ServedExchange *exchange, int status, bool is_from_upstream) {
    MockServer *server = exchange->server;
    const ServedStep *step = chosen_step(exchange);
    *(is_from_upstream ? &server->from_upstream : &server->from_recording) += 1;
    if (!server->options->logs_all)
        return;
    misses_hide_secrets(server->misses, exchange->client, NULL, NULL);
    g_auto(Arena) arena = {0};
    const char *failure = exchange->forwarding.failure;
    const char *upstream = server->options->upstream_name;
    Span action = step ? step_action(step->step) : SPAN_ABSENT;
    action.len *= span_at(action, 0) != '?';
    Span note = failure ? arena_printf(&arena, "  (%s: %s)", upstream, failure)
                : is_from_upstream || !step
                    ? SPAN("")
                    : arena_printf(&arena, "  (transaction %" PRIu64 ")", step->step->index);
    terminal_say("%-9s  %3s  %s%s%.*s%s", is_from_upstream ? upstream : "recording",
                 status ? status_name(status).text : "-",
                 misses_show_request(server->misses, &arena,
                                     (step ? step->recorded : exchange->live)->request)
                     .ptr,
                 action.len ? " " : "", (int)action.len, action.ptr ?: "", note.ptr);
}

static void stop_waiting(ServedExchange *exchange) {
    if (exchange->timer)
        uv_timer_stop(exchange->timer);
    if (g_steal_pointer(&exchange->waiting.data))
        g_queue_unlink(&exchange->server->waiting, &exchange->waiting);
}

static void run(ServedExchange *exchange);

static void run_and_flush(void *context) {
    ServedExchange *exchange = context;
    run(exchange);
    exchange->link.methods->flush(exchange->link.stream);
}

static void on_timer(uv_timer_t *timer) {
    run_and_flush(timer->data);
}

static void make_timer(ServedExchange *exchange) {
    if (!exchange->timer) {
        uv_timer_init(exchange->server->loop, exchange->timer = g_new(uv_timer_t, 1));
        exchange->timer->data = exchange;
    }
    uv_update_time(exchange->server->loop);
}

static void begin_waiting(ServedExchange *exchange, PlaybackWait wait) {
    make_timer(exchange);
    if (wait.until_us)
        uv_timer_start(exchange->timer, on_timer,
                       (uint64_t)MAX(wait.until_us - g_get_monotonic_time(), 0) / 1000 + 1, 0);
    if (wait.for_write) {
        exchange->waiting.data = exchange->timer;
        g_queue_push_tail_link(&exchange->server->waiting, &exchange->waiting);
    }
}

static void refuse(ServedExchange *exchange) {
    Misses *misses = exchange->server->misses;
    Transaction *live = exchange->live;
    const ServedStep *step = chosen_step(exchange);
    Choice nearest = step ? (Choice){0} : choice_nearest(&exchange->question, exchange->client);
    misses_hide_secrets(misses, exchange->client, &exchange->question.values, step ?: nearest.step);
    link_send_text(exchange->link, live->request, 501, GRPC_STATUS_UNIMPLEMENTED,
                   step ? misses_add_withheld(misses, &live->arena, live->request, step)
                        : misses_add(misses, &live->arena, live->request, "", &nearest));
    exchange->stage = EXCHANGE_IS_OVER;
}

static void begin_playing(ServedExchange *exchange) {
    MockServer *server = exchange->server;
    ServedStep *step = chosen_step(exchange);
    const Message *response = step ? step->recorded->response : NULL;
    if (!step || (response && !response->body.ptr)) {
        refuse(exchange);
        return;
    }
    log_answer(exchange, response ? message_status(response) : 0, false);
    exchange->stage = EXCHANGE_PLAYS;
    exchange->playback =
        (Playback){server,
                   exchange->link,
                   exchange->live,
                   {server->served, server->clients, exchange->client, step, exchange->live,
                    exchange->call_ids, exchange->peer->is_tls, server->options->upstream != NULL},
                   exchange->choices,
                   exchange->call_ids,
                   .takes_turns = exchange->takes_turns};
}

static void play(ServedExchange *exchange) {
    choices_play(&exchange->question, exchange->client, exchange->choices, &exchange->live->arena,
                 exchange->call_ids);
    for (GList *link = exchange->server->waiting.head; link && chosen_step(exchange)->is_write;
         link = link->next)
        uv_timer_start(link->data, on_timer, 0, 0);
}

static void find_similar(ServedExchange *exchange) {
    exchange->similar = choice_similar_write(&exchange->question, exchange->client);
    if (!exchange->similar.is_played || !exchange->similar.step->is_login)
        return;
    client_unref(exchange->client);
    exchange->client = client_ref(identify_afresh(&exchange->question, exchange->peer));
    exchange->similar = choice_similar_write(&exchange->question, exchange->client);
}

static void run_forwarding(ServedExchange *exchange) {
    Forwarding *forwarding = &exchange->forwarding;
    bool had_answer = forwarding->has_sent_head;
    ForwardingState state = forwarding_run(forwarding);
    if (!had_answer && (forwarding->has_sent_head || state == FORWARDING_ENDED))
        log_answer(exchange, forwarding->status, true);
    if (state == FORWARDING_GOES_ON)
        return;
    forwarding_stop(forwarding);
    exchange->stage = EXCHANGE_IS_OVER;
    if (state == FORWARDING_DECLINED) {
        begin_playing(exchange);
    } else if (exchange->similar.step && forwarding_has_succeeded(forwarding)) {
        g_array_append_val(exchange->choices, exchange->similar);
        play(exchange);
    }
}

static void run(ServedExchange *exchange) {
    if (exchange->stage == EXCHANGE_FORWARDS)
        run_forwarding(exchange);
    if (exchange->stage != EXCHANGE_PLAYS)
        return;
    stop_waiting(exchange);
    PlaybackWait wait = playback_run(&exchange->playback);
    if (exchange->playback.is_over)
        exchange->stage = EXCHANGE_IS_OVER;
    else if (wait.until_us || wait.for_write)
        begin_waiting(exchange, wait);
}

static void choose(ServedExchange *exchange) {
    MockServer *server = exchange->server;
    Transaction *live = exchange->live;
    if (!exchange->takes_turns)
        transaction_decompress(live, server->served->limit);
    exchange->question = (Question){
        server->served,
        server->clients,
        live,
        request_values(&live->arena, live, !exchange->takes_turns, server->served->limit),
        exchange->socket != NULL,
        g_get_real_time()};
    exchange->client =
        client_ref(identify_client(&exchange->question, exchange->peer, exchange->choices));
    const ServedStep *step = chosen_step(exchange);
    if (step)
        play(exchange);
    else if (server->options->upstream && !exchange->takes_turns)
        find_similar(exchange);
    if (server->options->upstream) {
        exchange->stage = EXCHANGE_FORWARDS;
        exchange->forwarding = (Forwarding){server,
                                            exchange->link,
                                            live,
                                            exchange->client,
                                            step ?: exchange->similar.step,
                                            .is_only_similar = !step,
                                            .takes_turns = exchange->takes_turns};
        forwarding_start(&exchange->forwarding, run_and_flush, exchange);
    } else {
        begin_playing(exchange);
    }
    run(exchange);
}

ServedExchange *exchange_begin(MockServer *server, ClientPeer *peer, ClientLink link,
                               Transaction *live) {
    ServedExchange *exchange = g_new(ServedExchange, 1);
    *exchange = (ServedExchange){server,
                                 peer,
                                 link,
                                 .live = live,
                                 .choices = g_array_new(FALSE, FALSE, sizeof(Choice)),
                                 .call_ids = g_array_new(FALSE, FALSE, sizeof(CallId))};
    live->exact = true;
    live->listen = span_of_string(server->bound);
    live->response = NULL;
    translate_websocket(live);
    if (headers_list_has(&live->request->headers, SPAN("Upgrade"), SPAN("websocket"))) {
        live->response = transaction_new_message(live);
        exchange->socket = websocket_new(live);
    }
    // Any call may turn out to be a stream, if the recording does not know it.
    exchange->takes_turns =
        exchange->socket ||
        (!live->request->complete &&
         (served_takes_turns(server->served, live->request) ||
          (message_is_grpc(live->request) && !message_is_grpc_web(live->request) &&
           !served_route(server->served, live->request, ROUTE_EXACT))));
    if (exchange->takes_turns || live->request->complete)
        choose(exchange);
    return exchange;
}

static void read_call_messages(ServedExchange *exchange) {
    Transaction *live = exchange->live;
    size_t first = live->message_count;
    size_t read = grpc_read_messages(live, (StreamMessage){.from = SENDER_CLIENT},
                                     span_of_buffer(exchange->content), 0);
    g_string_erase(exchange->content, 0, (gssize)read);
    for (size_t i = first; i < live->message_count; i++) {
        StreamMessage *message = &live->messages[i];
        if (message->is_compressed)
            message->body = grpc_decompress(&live->arena, live->request, message->body,
                                            exchange->server->served->limit);
        message->is_compressed = false;
    }
}

void exchange_receive(ServedExchange *exchange, Span bytes) {
    if (exchange->stage == EXCHANGE_IS_OVER)
        return;
    if ((exchange->received += bytes.len) > LARGEST_REQUEST) {
        terminal_warn("a client sent more than %d MiB in one request, and is cut off",
                      LARGEST_REQUEST >> 20);
        exchange->stage = EXCHANGE_IS_OVER;
        link_abort(exchange->link);
        return;
    }
    if (exchange->socket) {
        websocket_data(exchange->socket, SENDER_CLIENT, bytes, 0, 0);
    } else {
        span_append(exchange->content = exchange->content ?: g_string_new(NULL), bytes);
        if (exchange->takes_turns)
            read_call_messages(exchange);
    }
    run(exchange);
}

void exchange_end_request(ServedExchange *exchange) {
    Message *request = exchange->live->request;
    request->complete = true;
    if (exchange->stage != EXCHANGE_READS) {
        run(exchange);
        return;
    }
    if (exchange->content)
        request->wire = request->body =
            arena_adopt(&exchange->live->arena, g_steal_pointer(&exchange->content));
    choose(exchange);
}

static void give_up(uv_timer_t *timer) {
    ServedExchange *exchange = timer->data;
    forwarding_stop(&exchange->forwarding);
    exchange->forwarding.failure = "no answer, and the client has left";
    exchange->stage = EXCHANGE_IS_OVER;
    log_answer(exchange, 0, true);
    link_abort(exchange->link);
    exchange->link.methods->flush(exchange->link.stream);
}

bool exchange_outlasts_client(ServedExchange *exchange) {
    if (exchange->stage == EXCHANGE_FORWARDS) {
        // The client may be gone altogether, and an upstream that hangs would keep its socket.
        if (!exchange->timer) {
            make_timer(exchange);
            uv_timer_start(exchange->timer, give_up, ABANDONED_MS, 0);
        }
        return !exchange->forwarding.has_sent_head;
    }
    return exchange->timer && uv_is_active((uv_handle_t *)exchange->timer) && !exchange->socket;
}

static void free_handle(uv_handle_t *handle) {
    g_free(handle);
}

void exchange_free(ServedExchange *exchange) {
    stop_waiting(exchange);
    if (exchange->timer)
        uv_close((uv_handle_t *)exchange->timer, free_handle);
    forwarding_stop(&exchange->forwarding);
    g_clear_pointer(&exchange->client, client_unref);
    websocket_free(exchange->socket);
    if (exchange->content)
        g_string_free(exchange->content, TRUE);
    g_array_unref(exchange->choices);
    g_array_unref(exchange->call_ids);
    transaction_free(exchange->live);
    g_free(exchange);
}
