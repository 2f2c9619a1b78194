#include "report/html/page_side.h"

#include "decode/document/protobuf_json.h"
#include "sanitise/corpus/writer.h"

enum {
    LARGEST_BODY = 1 << 20,
    // Once the bodies add up to the budget, only small ones are kept: a browser must load it all.
    BODY_BUDGET = 64 << 20,
    SMALL_BODY = 4 << 10
};

struct SideMaker {
    const PageValues *values;
    PagePlaces *places;
    GString *text;
    SeenFields *without_places;
};

SideMaker *side_maker_new(const PageValues *values) {
    SideMaker *maker = g_new(SideMaker, 1);
    *maker = (SideMaker){values, page_places_new(), g_string_new(NULL), g_new0(SeenFields, 1)};
    return maker;
}

void side_maker_free(SideMaker *maker) {
    page_places_free(maker->places);
    g_string_free(maker->text, TRUE);
    g_free(maker->without_places);
    g_free(maker);
}

static size_t largest_body(uint64_t bytes_before) {
    return bytes_before < BODY_BUDGET ? LARGEST_BODY : SMALL_BODY;
}

// Takes out of the message what is too large, and what a corpus line would hide from grep in
// base64, and writes a member that stands for it.
static void move_body_aside(PageSide *side, JsonWriter *json, const char *role, Message *message) {
    if (!message)
        return;
    message->encoded_body = SPAN_ABSENT;
    Span body = message->body;
    if (body.len > largest_body(side->bytes_before + side->body_bytes)) {
        write_open(json, role, '{');
        write_count(json, "left_out", body.len);
        write_close(json, '}');
        message->body = SPAN_ABSENT;
        side->left_out_count++;
        return;
    }
    side->body_bytes += body.len;
    if (body.len && !span_is_utf8(body)) {
        write_open(json, role, '{');
        write_latin1(json, "bytes", body);
        write_close(json, '}');
        message->body = SPAN_ABSENT;
    }
}

// The same for each message of its stream, by position.
static void move_messages_aside(PageSide *side, JsonWriter *json, Transaction *shown) {
    write_open(json, "messages", '{');
    for (size_t i = 0; i < shown->message_count; i++) {
        StreamMessage *streamed = &shown->messages[i];
        g_autofree char *position = g_strdup_printf("%zu", i);
        Message message = {.body = streamed->body};
        if (streamed->type == MESSAGE_CLOSE && message.body.len) {
            write_open(json, position, '{');
            write_count(json, "code", close_code(message.body));
            write_text(json, "reason", close_reason(message.body));
            write_close(json, '}');
        } else {
            move_body_aside(side, json, position, &message);
        }
        streamed->body = message.body;
    }
    write_close(json, '}');
}

static void show_as_json(Arena *arena, Span *bytes, const Node *root) {
    if (root)
        *bytes = protobuf_to_json(arena, root, PROTOBUF_JSON_PLACES);
}

// The script reads no Protocol Buffers.
static void decode_protobuf(Transaction *shown) {
    Arena *arena = &shown->arena;
    if (shown->request)
        show_as_json(arena, &shown->request->body, protobuf_parse_body(arena, shown, ROLE_REQUEST));
    if (shown->response)
        show_as_json(arena, &shown->response->body,
                     protobuf_parse_body(arena, shown, ROLE_RESPONSE));
    for (size_t i = 0; i < shown->message_count; i++)
        show_as_json(arena, &shown->messages[i].body, protobuf_parse_message(arena, shown, i));
}

static void write_edited_line(PageSide *side, JsonWriter *json, Transaction *shown) {
    decode_protobuf(shown);
    move_body_aside(side, json, "request", shown->request);
    move_body_aside(side, json, "response", shown->response);
    if (shown->message_count)
        move_messages_aside(side, json, shown);
    write_literal(json, "line", SPAN(""));
    corpus_append_line(json->out, shown);
    g_string_truncate(json->out, json->out->len - strlen("\n"));
}

static Span body_of(const Message *message) {
    return message ? message->body : SPAN_ABSENT;
}

static bool is_kept_as_it_is(Arena *arena, Transaction *transaction, Role role,
                             uint64_t bytes_before) {
    Span body = body_of(role == ROLE_REQUEST ? transaction->request : transaction->response);
    return !body.ptr || (body.len <= largest_body(bytes_before) &&
                         !protobuf_parse_body(arena, transaction, role));
}

// Whether write_edited_line would change nothing. A line that is at hand has only bodies of UTF-8.
static bool is_shown_whole(Transaction *transaction, uint64_t bytes_before) {
    g_auto(Arena) arena = {0};
    return !transaction->message_count &&
           is_kept_as_it_is(&arena, transaction, ROLE_REQUEST, bytes_before) &&
           is_kept_as_it_is(&arena, transaction, ROLE_RESPONSE,
                            bytes_before + body_of(transaction->request).len);
}

PageSide *side_maker_make(SideMaker *maker, const RoutedTransaction *routed, Span line,
                          uint64_t bytes_before, Arena *arena) {
    PageSide *side = arena_new(arena, PageSide, 1);
    side->bytes_before = bytes_before;
    Transaction *transaction = routed->transaction;
    g_autoptr(Transaction) edited = line.ptr && is_shown_whole(transaction, bytes_before)
                                        ? NULL
                                        : transaction_borrow(transaction);
    const Transaction *shown = edited ?: transaction;
    GString *text = g_string_truncate(maker->text, 0);
    JsonWriter json = {text, .compact = true, .spacing = JSON_NO_SPACE,
                       .escaping = JSON_TO_ONE_LINE, .depth = 1};
    write_open(&json, NULL, '{');
    if (shown->response && status_is_grpc(message_status(shown->response)))
        write_string(&json, "grpc_status", status_name(message_status(shown->response)).text);
    if (edited) {
        write_edited_line(side, &json, edited);
    } else {
        side->body_bytes = body_of(shown->request).len + body_of(shown->response).len;
        side->line = line;
        write_literal(&json, "line", SPAN(""));
    }
    size_t values_start = text->len;
    page_values_write(maker->values, maker->places, maker->without_places, &json, routed, shown);
    Span all = arena_copy(arena, span_of_buffer(text));
    side->start = span_slice(all, 0, values_start);
    side->values = span_from(all, values_start);
    return side;
}

bool page_side_fits(const PageSide *side, uint64_t bytes_before) {
    return side->bytes_before >= BODY_BUDGET || bytes_before + side->body_bytes < BODY_BUDGET;
}
