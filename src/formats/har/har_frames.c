#include "formats/har/har_frames.h"

#include "decode/websocket/frame.h"
#include "formats/har/har_bytes.h"
#include "formats/har/har_entry.h"

#include <inttypes.h>
#include <math.h>

// The year 9999.
static const double LAST_TIME_S = 253402300799;

static void write_frame(JsonWriter *json, const StreamMessage *message, int64_t start_us) {
    int64_t time_us = MAX(start_us + message->t_us, 0);
    g_autofree char *time = g_strdup_printf("%" PRId64 ".%06" PRId64, time_us / G_USEC_PER_SEC,
                                            time_us % G_USEC_PER_SEC);
    Span body = message->body.ptr ? message->body : SPAN("");
    bool is_text = message->type == MESSAGE_TEXT && span_is_utf8(body);
    g_autofree char *base64 = is_text ? NULL : g_base64_encode((const guchar *)body.ptr, body.len);
    write_open(json, NULL, '{');
    write_string(json, "type", message->from == SENDER_CLIENT ? "send" : "receive");
    write_literal(json, "time", span_of_string(time));
    write_count(json, "opcode", frame_opcode(message->type));
    write_text(json, "data", is_text ? body : span_of_string(base64));
    if (message->type == MESSAGE_TEXT && !is_text)
        write_string(json, "_encoding", "base64");
    if (!message->body.ptr)
        write_bool(json, "_withheld", true);
    write_close(json, '}');
}

void har_write_frames(JsonWriter *json, const Transaction *transaction) {
    if (!transaction_is_websocket(transaction))
        return;
    write_string(json, "_resourceType", "websocket");
    write_open(json, "_webSocketMessages", '[');
    for (size_t i = 0; i < transaction->message_count; i++) {
        if (transaction->messages[i].type != MESSAGE_GRPC)
            write_frame(json, &transaction->messages[i], transaction_capture_start_us(transaction));
    }
    write_close(json, ']');
}

bool har_read_frame(Arena *arena, const JsonNode *item, StreamMessage *message) {
    Span way = har_text(item, "type");
    Span data = har_text(item, "data");
    double time_s = har_number(item, "time");
    double opcode = har_text(item, "opcode").ptr ? har_number(item, "opcode") : 1;
    *message = (StreamMessage){
        .from = span_equal(way, SPAN("send")) ? SENDER_CLIENT : SENDER_SERVER,
        .t_us = time_s > 0 && time_s < LAST_TIME_S ? llround(time_s * G_USEC_PER_SEC) : -1};
    if (!data.ptr || (message->from == SENDER_SERVER && !span_equal(way, SPAN("receive"))) ||
        !frame_type_of((uint8_t)CLAMP(opcode, 0, UINT8_MAX), &message->type) ||
        json_member(item, SPAN("_withheld")))
        return false;
    bool is_text = message->type == MESSAGE_TEXT && !har_text(item, "_encoding").ptr;
    message->body = !data.len ? data
                    : is_text ? har_bytes_of_utf8(arena, data)
                              : har_bytes_of_base64(arena, data);
    return message->body.ptr && (!message_type_is_control(message->type) ||
                                 message->body.len <= LONGEST_CONTROL_PAYLOAD);
}
