#include "core/message/event_stream.h"

#define MEDIA_TYPE SPAN("text/event-stream")
#define BOM SPAN("\xef\xbb\xbf")

bool message_is_event_stream(const Message *response) {
    // Extraction asks this of every chunked response, and a value rules itself out sooner than a
    // name.
    for (size_t i = 0; response && response->status == 200 && i < response->headers.count; i++) {
        if (span_starts_with_nocase(response->headers.items[i].value, MEDIA_TYPE))
            return span_equal_nocase(message_media_type(response), MEDIA_TYPE);
    }
    return false;
}

Span event_stream_take(Span *rest) {
    Span text = span_from(*rest, span_starts_with(*rest, BOM) ? BOM.len : 0);
    const char *start = NULL;
    for (size_t at = 0, end; (end = span_until(text, at, "\r\n")) < text.len;) {
        bool is_blank = end == at;
        start = start ?: is_blank || text.ptr[at] == ':' ? NULL : text.ptr + at;
        at = end + 1 + (text.ptr[end] == '\r' && span_at(text, end + 1) == '\n');
        if (!start || is_blank)
            *rest = span_from(text, at);
        if (start && is_blank)
            return span_between(start, rest->ptr);
    }
    return SPAN_ABSENT;
}

bool event_stream_is_plain(const Message *response) {
    return message_is_event_stream(response) &&
           !headers_find(&response->headers, SPAN("Content-Encoding")).ptr;
}

void event_stream_note(Transaction *transaction, Span body, Moment now) {
    Span rest = span_from(body, transaction->events_read);
    while (event_stream_take(&rest).ptr)
        transaction_add_event(transaction, now);
    transaction->events_read = body.len - rest.len;
}

void event_stream_to_messages(Transaction *transaction) {
    const Message *response = transaction->response;
    Moment last = {transaction->t_us + transaction->elapsed_us, response->last_event};
    transaction->message_count = 0;
    for (Span rest = response->body; rest.len;) {
        Span event = event_stream_take(&rest);
        // One that lacks its blank line counts if the stream has no more to come.
        if (!event.ptr && (!rest.len || rest.ptr[0] == ':' || !response->complete ||
                           transaction_may_be_left(transaction)))
            break;
        size_t count = transaction->message_count;
        Moment end = count < transaction->event_count ? transaction->events[count] : last;
        transaction_add_message(transaction,
                                (StreamMessage){SENDER_SERVER, MESSAGE_EVENT, end.t_us, end.event,
                                                .body = event.ptr ? event : rest});
        rest = event.ptr ? rest : SPAN_ABSENT;
    }
}
