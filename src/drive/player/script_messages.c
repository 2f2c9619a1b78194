#include "drive/player/script_messages.h"

#include "core/message/event_stream.h"
#include "decode/values/field.h"
#include "model/flow/heartbeat.h"

void conversation_prepare(Transaction *recorded) {
    if (message_is_event_stream(recorded->response))
        event_stream_to_messages(recorded);
    for (size_t i = 0; i < recorded->message_count; i++)
        recorded->messages[i].counterpart = (uint32_t)i + 1;
}

uint64_t event_of_record(const Transaction *prepared, const Redaction *record) {
    size_t position = where_message(record->where);
    if (position < prepared->message_count)
        return prepared->messages[position].event;
    const Message *response = prepared->response;
    if (!response || span_starts_with(record->where, SPAN("request.")))
        return prepared->request->first_event;
    if (span_starts_with(record->where, SPAN("response.trailer")))
        return response->last_event;
    if (!prepared->event_count || !transaction_has_events(prepared) ||
        !span_equal(record->where, SPAN("response.body")))
        return response->first_event;
    size_t low = 0;
    for (size_t high = prepared->message_count - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((size_t)(span_end(prepared->messages[middle].body) - response->body.ptr) <=
            record->offset)
            low = middle + 1;
        else
            high = middle;
    }
    return prepared->messages[low].event;
}

int64_t conversation_end_us(const Transaction *prepared) {
    int64_t end_us = prepared->t_us + MAX(prepared->elapsed_us, 0);
    if (prepared->message_count)
        end_us = MAX(end_us, prepared->messages[prepared->message_count - 1].t_us);
    return transaction_capture_start_us(prepared) + end_us;
}

static int by_time(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void add_actions(GArray *actions_us, const Transaction *recorded) {
    for (size_t i = 0; i < recorded->message_count; i++) {
        const StreamMessage *message = &recorded->messages[i];
        int64_t time_us = transaction_capture_start_us(recorded) + message->t_us;
        if (message->from == SENDER_CLIENT && !message_type_is_control(message->type))
            g_array_append_val(actions_us, time_us);
    }
}

static void mark_step(const Recording *recording, size_t position, const GArray *actions_us) {
    size_t number = recording->answers->first + position;
    g_autoptr(Transaction) sanitised = run_transaction(recording->answers, position);
    g_autoptr(Transaction) original = transaction_load(recording->originals, number);
    heartbeats_mark(sanitised, actions_us);
    transaction_store(recording->answers->store, number, sanitised);
    for (size_t i = 0; original && i < MIN(original->message_count, sanitised->message_count); i++)
        original->messages[i].recurrence = sanitised->messages[i].recurrence;
    if (original)
        transaction_store(recording->originals, number, original);
}

void recording_mark_heartbeats(const Recording *recording) {
    g_autoptr(GArray) actions_us = g_array_new(FALSE, FALSE, sizeof(int64_t));
    bool has_conversation = false;
    for (size_t i = 0; i < recording->count; i++) {
        g_autoptr(Transaction) recorded =
            recording->steps[i].is_conversation ? run_transaction(recording->answers, i) : NULL;
        g_array_append_val(actions_us, recording->answers->results[i].time.from_us);
        if (recorded)
            add_actions(actions_us, recorded);
        has_conversation |= recorded != NULL;
    }
    if (has_conversation)
        g_array_sort(actions_us, by_time);
    for (size_t i = 0; i < recording->count; i++) {
        if (recording->steps[i].is_conversation)
            mark_step(recording, i, actions_us);
    }
}
