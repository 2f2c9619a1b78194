#include "drive/serve/forwarding.h"

#include "core/base/words.h"
#include "core/message/event_stream.h"
#include "decode/grpc/frames.h"
#include "decode/values/coding.h"
#include "decode/websocket/frame.h"
#include "drive/player/request.h"
#include "drive/serve/addresses.h"
#include "drive/serve/answer.h"
#include "drive/serve/crossing.h"
#include "drive/serve/own_headers.h"
#include "drive/signing/digests.h"

enum {
    BAD_GATEWAY = 502,
    GRPC_STATUS_UNAVAILABLE = GRPC_STATUS_OK + 14
};

typedef struct {
    const Forwarding *forwarding;
    Transaction *edited; // a borrow of the live one
} ForwardedRequest;

static void translate_field(const Field *field, void *context) {
    const ForwardedRequest *request = context;
    const Bindings *bindings = request->forwarding->client->to_upstream;
    if (bindings && (field->part == PART_PATH || field->part == PART_QUERY ||
                     field->part == PART_HEADER || field->part == PART_BODY))
        *field->bytes = field_with_variables(&request->forwarding->live->arena, request->edited,
                                             field, bindings);
}

// The client has been told to go on already, and nothing is compressed or upgraded on the way.
static void drop_own_headers(Headers *headers) {
    bool is_h2c = headers_list_has(headers, SPAN("Upgrade"), SPAN("h2c"));
    size_t kept = 0;
    for (size_t i = 0; i < headers->count; i++) {
        Span name = headers->items[i].name;
        if (!word_is_among(name, "Expect Sec-WebSocket-Extensions") &&
            !(is_h2c && word_is_among(name, "Upgrade Connection HTTP2-Settings")))
            headers->items[kept++] = headers->items[i];
    }
    headers->count = kept;
}

// In the live transaction's arena.
static Span frames_of_new_messages(Forwarding *forwarding) {
    Transaction *live = forwarding->live;
    GString *frames = g_string_new(NULL);
    for (; forwarding->messages_sent < live->message_count; forwarding->messages_sent++) {
        StreamMessage message = live->messages[forwarding->messages_sent];
        Transaction alone = {.request = live->request, .messages = &message, .message_count = 1};
        field_of_stream_message(&alone, 0, translate_field,
                                &(ForwardedRequest){forwarding, &alone});
        if (message.type == MESSAGE_GRPC)
            grpc_append_message(frames, live->request, message.body);
        else
            frame_append(frames, &message, g_random_int());
    }
    return arena_adopt(&live->arena, frames);
}

void forwarding_start(Forwarding *forwarding, void (*changed)(void *context), void *context) {
    Transaction *live = forwarding->live;
    MockServer *server = forwarding->server;
    if (address_is_stale(server->wires.address))
        resolver_ask(&server->resolver, server->wires.address);
    g_autoptr(Transaction) edited = transaction_borrow(live);
    Message *request = edited->request;
    fields_of_message(request, ROLE_REQUEST, translate_field,
                      &(ForwardedRequest){forwarding, edited});
    drop_own_headers(&request->headers);
    if (live->message_count)
        request->body =
            grpc_body_of_frames(&live->arena, request, frames_of_new_messages(forwarding));
    request->complete = true;
    Span content = request_content(&live->arena, live->request, request);
    if (request->body.ptr != live->request->body.ptr)
        digests_update(&live->arena, request,
                       request_content(&live->arena, live->request, live->request), content);
    forwarding->call = upstream_call_start(
        &server->wires, live, request_bytes(&live->arena, live, request, content),
        forwarding->takes_turns && message_is_grpc(request), changed, context);
}

void forwarding_stop(Forwarding *forwarding) {
    g_clear_pointer(&forwarding->call, upstream_call_free);
}

static bool is_fallback(const Forwarding *forwarding, int status) {
    const GArray *fallbacks = forwarding->server->options->fallbacks;
    for (guint i = 0; i < fallbacks->len; i++) {
        int fallback = g_array_index(fallbacks, int, i);
        if (fallback == status || fallback == status_as_http(status))
            return true;
    }
    return false;
}

static ForwardingState fail(Forwarding *forwarding, const char *failure) {
    Arena *arena = &forwarding->live->arena;
    MockServer *server = forwarding->server;
    if (server->wires.address->has_name)
        resolver_ask(&server->resolver, server->wires.address);
    forwarding->failure = arena_copy(arena, span_of_string(failure)).ptr;
    forwarding->status = BAD_GATEWAY;
    if (is_fallback(forwarding, BAD_GATEWAY))
        return FORWARDING_DECLINED;
    link_send_text(forwarding->link, forwarding->live->request, BAD_GATEWAY,
                   GRPC_STATUS_UNAVAILABLE,
                   arena_printf(arena, "ofcap: no answer from %s: %s\n",
                                server->options->upstream_name, failure));
    return FORWARDING_ENDED;
}

static void learn(const Forwarding *forwarding, const Transaction *answer) {
    const MockServer *server = forwarding->server;
    if (!forwarding->step || (forwarding->is_only_similar && !forwarding_has_succeeded(forwarding)))
        return;
    g_autoptr(Transaction) plain = transaction_borrow(answer);
    transaction_decompress(plain, server->served->limit);
    crossing_learn(server->served, server->clients, forwarding->client, forwarding->step, plain);
}

// An answer of a stated length is held until its end. A gRPC call's status comes last, and is
// UNIMPLEMENTED only if no message came.
static bool is_ready(const UpstreamAnswer *answer) {
    const Message *response = answer->transaction->response;
    return answer->has_ended || response->status == 101 || message_is_event_stream(response) ||
           (answer->content.len && !headers_find(&response->headers, SPAN("Content-Length")).ptr);
}

// A link to the upstream itself would lead the client past the recording.
static Span with_own_address(const Forwarding *forwarding, Span text) {
    const Address *upstream = forwarding->server->options->upstream;
    Transaction *live = forwarding->live;
    char address[SOCKET_ADDRESS_TEXT_SIZE];
    socket_address_format(&upstream->resolved[0], address);
    Span given = span_of_string(upstream->text);
    text = addresses_replace(&live->arena, text,
                             url_split(given).authority.len ? url_split(given).authority : given,
                             own_address(live));
    return addresses_replace(&live->arena, text, span_of_string(address), own_address(live));
}

static void pass_head(Forwarding *forwarding, UpstreamAnswer *answer) {
    Message head = *answer->transaction->response;
    bool is_bodiless = status_rules_out_body(head.status, forwarding->live->request->method) ||
                       (answer->has_ended && message_is_trailers_only(&head));
    bool is_whole = answer->has_ended && head.complete && !head.trailers.count;
    head.framing = is_bodiless ? FRAMING_NONE : is_whole ? FRAMING_LENGTH : FRAMING_CHUNKED;
    Arena *arena = &forwarding->live->arena;
    const Header *headers = head.headers.items;
    head.headers.items = arena_new(arena, Header, head.headers.count);
    for (size_t i = 0; i < head.headers.count; i++)
        head.headers.items[i] =
            (Header){headers[i].name, with_own_address(forwarding, headers[i].value)};
    Span content = answer->content;
    if (head.framing == FRAMING_LENGTH && !message_is_grpc(&head) && span_is_utf8(content) &&
        !name_has_word(message_media_type(&head), "protobuf octet"))
        answer->content = with_own_address(forwarding, content);
    if (answer->content.ptr != content.ptr)
        digests_update(arena, &head, content, answer->content);
    head.body_len = answer->content.len;
    link_send_head(forwarding->link, &head);
    forwarding->has_sent_head = true;
}

static void pass_content(Forwarding *forwarding, const UpstreamAnswer *answer) {
    const Transaction *transaction = answer->transaction;
    if (answer->content.len > forwarding->content_passed)
        link_send_data(forwarding->link, span_from(answer->content, forwarding->content_passed));
    forwarding->content_passed = MAX(forwarding->content_passed, answer->content.len);
    if (transaction->response->status != 101)
        return;
    g_autoptr(GString) frames = g_string_new(NULL);
    for (; forwarding->messages_passed < transaction->message_count;
         forwarding->messages_passed++) {
        const StreamMessage *message = &transaction->messages[forwarding->messages_passed];
        if (message->from == SENDER_SERVER)
            frame_append(frames, message, 0);
    }
    link_send_data(forwarding->link, span_of_buffer(frames));
}

ForwardingState forwarding_run(Forwarding *forwarding) {
    if (forwarding->takes_turns)
        upstream_call_send(forwarding->call, frames_of_new_messages(forwarding),
                           forwarding->live->request->complete);
    UpstreamAnswer answer = upstream_call_answer(forwarding->call);
    if (answer.failure)
        return fail(forwarding, answer.failure);
    if (!answer.transaction || !is_ready(&answer))
        return FORWARDING_GOES_ON;
    const Message *response = answer.transaction->response;
    if (!forwarding->has_sent_head) {
        forwarding->status = message_status(response);
        if (is_fallback(forwarding, forwarding->status))
            return FORWARDING_DECLINED;
        pass_head(forwarding, &answer);
    }
    pass_content(forwarding, &answer);
    if (!answer.has_ended)
        return FORWARDING_GOES_ON;
    learn(forwarding, answer.transaction);
    if (response->complete)
        link_finish(forwarding->link, message_is_grpc_web(response) ? NULL : &response->trailers);
    else
        link_abort(forwarding->link);
    return FORWARDING_ENDED;
}
