#include "report/terminal/conversation.h"

#include "core/base/terminal.h"
#include "report/terminal/body.h"

#include <inttypes.h>

enum {
    LONGEST_INLINE = 160
};

static bool fits_one_line(Span text) {
    return text.len <= LONGEST_INLINE && span_is_utf8(text) &&
           span_find_byte(text, '\n') == SPAN_NOT_FOUND &&
           span_find_byte(text, '\0') == SPAN_NOT_FOUND;
}

static void print_stream_message(Printer *printer, const Transaction *transaction,
                                 size_t position) {
    const StreamMessage *message = &transaction->messages[position];
    bool is_sent = message->from == SENDER_CLIENT;
    int64_t after_ms = MAX(message->t_us - transaction->t_us, 0) / 1000;
    print_text(printer, TEXT_FAINT, "%4zu %4" PRId64 ".%03ds %c ", position, after_ms / 1000,
               (int)(after_ms % 1000), is_sent ? '>' : '<');
    print_text(printer, is_sent ? TEXT_BOLD : TEXT_CYAN, "%s", MESSAGE_TYPE_NAMES[message->type]);
    Span body = message->body;
    if (message->type == MESSAGE_CLOSE && body.len) {
        print_text(printer, TEXT_PLAIN, " %u", close_code(body));
        body = close_reason(body);
    }
    bool is_inline = message->type != MESSAGE_GRPC && fits_one_line(body);
    if (!body.ptr)
        print_span(printer, TEXT_RED, SPAN(" (withheld)"));
    else if (!is_inline)
        print_text(printer, TEXT_FAINT, " (%zu byte%s)", body.len, plural(body.len));
    if (is_inline && body.len) {
        print_span(printer, TEXT_PLAIN, SPAN(" "));
        print_span(printer, TEXT_PLAIN, body);
    }
    print_end(printer);
    if (!is_inline && body.len)
        print_message_body(printer, transaction, position);
}

void print_conversation(Printer *printer, const Transaction *transaction) {
    if (!transaction->message_count)
        return;
    print_end(printer);
    print_span(printer, TEXT_BOLD, SPAN("Messages:"));
    print_end(printer);
    for (size_t i = 0; i < transaction->message_count && !*printer->error; i++)
        print_stream_message(printer, transaction, i);
}
