#include "decode/http1/framer_state.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"

#include <inttypes.h>

enum {
    FIRST_BUFFER = 500,
    LARGEST_REUSED = 2 * 1024 // an idle connection keeps its buffers, and there may be thousands
};

GString *framer_empty_wire(Framer *framer) {
    return framer->wire ? g_string_truncate(framer->wire, 0) : g_string_sized_new(FIRST_BUFFER);
}

void framer_begin_section(Framer *framer, FramerState state) {
    framer->state = state;
    framer->section_start = framer->line_start = framer->wire->len;
    framer->lines = 0;
}

// The buffer's bytes and then `rest`, for the transaction to own.
static Span keep_buffer(Framer *framer, GString **buffer, Span rest) {
    Arena *arena = &framer->transaction->arena;
    size_t len = (*buffer)->len;
    if (len + rest.len > ARENA_LARGEST_COPY) {
        span_append(*buffer, rest);
        Span adopted = arena_adopt(arena, *buffer);
        *buffer = g_string_sized_new(FIRST_BUFFER);
        return adopted;
    }
    char *copy = memcpy(arena_take(arena, len + rest.len + 1), (*buffer)->str, len);
    *(char *)mempcpy(copy + len, rest.ptr, rest.len) = '\0';
    if (len > LARGEST_REUSED) {
        g_string_free(*buffer, TRUE);
        *buffer = g_string_sized_new(FIRST_BUFFER);
    }
    return (Span){copy, len + rest.len};
}

static void end_message_with(Framer *framer, Span last, bool complete) {
    Message *message = framer->message;
    if (!message)
        return;
    Span wire = keep_buffer(framer, &framer->wire, last);
    if (framer->state == FRAMER_COUNTED_BODY || framer->state == FRAMER_BODY_TO_CLOSE)
        message->body = span_from(wire, framer->section_start);
    else if (framer->chunks && framer->chunks->len)
        message->body = keep_buffer(framer, &framer->chunks, SPAN(""));
    if (framer->lacks_body)
        message->body = SPAN_ABSENT;
    else
        message->body_len = message->body.len;
    message->wire = framer->exact && !framer->dropped ? wire : SPAN_ABSENT;
    message->complete = complete && !framer->dropped;
    message->last_event = framer->last.number;
    if (framer->bare_lf && framer->exact)
        FRAMER_NOTE(framer, ANOMALY_LOOSE_SYNTAX, "has lines that end in a bare LF");
    if (framer->dropped)
        FRAMER_NOTE(framer, ANOMALY_LIMIT,
                    "is past the limit of %d bytes or %d lines in a head; %" PRIu64
                    " byte%s left out",
                    HTTP_HEAD_LIMIT, HTTP_FIELD_LIMIT, framer->dropped, plural(framer->dropped));
    framer->message = NULL;
    framer->transaction = NULL;
    g_string_truncate(framer->wire, 0);
    framer->section_start = framer->line_start = 0;
}

void framer_end_message(Framer *framer, bool complete) {
    end_message_with(framer, SPAN(""), complete);
}

void framer_finish(Framer *framer, Span last) {
    end_message_with(framer, last, true);
    framer->state = FRAMER_DONE;
}

void framer_begin_counted_body(Framer *framer, uint64_t length) {
    framer->remaining = length;
    framer_begin_section(framer, FRAMER_COUNTED_BODY);
    if (!length)
        framer_finish(framer, SPAN(""));
}
