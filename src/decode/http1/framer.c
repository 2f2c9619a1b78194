#include "decode/http1/framer.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "core/message/event_stream.h"
#include "decode/http1/framer_head.h"

#include <inttypes.h>

Message *framer_begin(Framer *framer, Transaction *transaction, const MessageStart *start) {
    *framer = (Framer){
        .wire = framer_empty_wire(framer),
        .chunks = framer->chunks ? g_string_truncate(framer->chunks, 0) : NULL,
        .transaction = transaction,
        .message = transaction_new_message(transaction),
        .from = start->from,
        .exact = start->exact,
        .bodiless = start->bodiless,
        .in_start_line = start->line.ptr && !line_is_whole(start->line),
        .last = start->now,
    };
    framer->message->first_event = start->first.number;
    span_append(framer->wire, start->blank);
    span_append(framer->wire, start->line);
    if (start->line.ptr)
        framer_set_start_line(framer, start);
    else
        framer->message->framing = FRAMING_CLOSE;
    framer_begin_section(framer, start->line.ptr ? FRAMER_HEAD : FRAMER_BODY_TO_CLOSE);
    return framer->message;
}

static void break_framing(Framer *framer, const char *fault) {
    size_t unread = framer->wire->len - framer->line_start;
    if (framer->message)
        FRAMER_NOTE(framer, ANOMALY_BAD_CHUNK, "has %s, and ends there; %zu byte%s left out", fault,
                    unread, plural(unread));
    framer_end_message(framer, false);
    framer->state = FRAMER_BROKEN;
}

static void read_stated_length(Framer *framer, Span line) {
    uint64_t length = 0;
    framer->lacks_body = !span_to_uint64(line_text(line), &length);
    if (framer->message && framer->lacks_body) {
        FRAMER_NOTE(framer, ANOMALY_MISSING_BODY, "has a body that the imported file left out");
        if (span_at(line, 0) == '-')
            (void)span_to_uint64(span_from(line_text(line), 1), &framer->message->body_len);
    }
    if (framer->message && length && framer->message->framing == FRAMING_NONE)
        framer->message->framing = FRAMING_LENGTH;
    framer_begin_counted_body(framer, length);
}

static void read_chunk_size(Framer *framer, Span line) {
    if (!line_is_whole(line) || !chunk_size_parse(line, &framer->remaining))
        break_framing(framer, "a chunk size that cannot be read");
    else
        framer_begin_section(framer, framer->remaining ? FRAMER_CHUNK_DATA : FRAMER_TRAILERS);
}

// The lines that frame a body. A wrong one is refused at its first wrong byte, so that it takes
// nothing from the message that follows.
static void feed_body_line(Framer *framer, Span *bytes) {
    bool at_line_start = framer->wire->len == framer->line_start;
    if (framer->state == FRAMER_CHUNK_END && bytes->ptr[0] != '\n' &&
        !(at_line_start && bytes->ptr[0] == '\r')) {
        break_framing(framer, "a chunk that is not as long as its size says");
        return;
    }
    if (framer->state == FRAMER_CHUNK_SIZE && at_line_start && bytes->ptr[0] != ' ' &&
        !g_ascii_isxdigit(bytes->ptr[0])) {
        break_framing(framer, "a chunk size that cannot be read");
        return;
    }
    Span window = span_slice(*bytes, 0, framer->state == FRAMER_CHUNK_END ? 1 : bytes->len);
    Span piece = take_line(&window);
    *bytes = span_from(*bytes, piece.len);
    span_append(framer->wire, piece);
    Span line = span_from(span_of_buffer(framer->wire), framer->line_start);
    if (!line_is_whole(line) && line.len <= HTTP_HEAD_LIMIT)
        return;
    framer->bare_lf |= line_is_whole(line) && !span_ends_with(line, SPAN("\r\n"));
    if (framer->state == FRAMER_STATED_LENGTH)
        read_stated_length(framer, line);
    else if (framer->state == FRAMER_CHUNK_SIZE)
        read_chunk_size(framer, line);
    else
        framer_begin_section(framer, FRAMER_CHUNK_SIZE);
}

static void count_content(Framer *framer, uint64_t len) {
    if (framer->state == FRAMER_BODY_TO_CLOSE)
        return;
    framer->remaining -= len;
    if (!framer->remaining && framer->state == FRAMER_CHUNK_DATA)
        framer_begin_section(framer, FRAMER_CHUNK_END);
    else if (!framer->remaining)
        framer_finish(framer, SPAN(""));
}

Span framer_body_so_far(const Framer *framer) {
    if (framer->state == FRAMER_COUNTED_BODY || framer->state == FRAMER_BODY_TO_CLOSE)
        return span_from(span_of_buffer(framer->wire), framer->section_start);
    return framer->chunks && framer->message->framing == FRAMING_CHUNKED
               ? span_of_buffer(framer->chunks)
               : SPAN("");
}

static void feed_content(Framer *framer, Span *bytes) {
    Span piece = *bytes;
    if (framer->state != FRAMER_BODY_TO_CLOSE)
        piece.len = MIN(piece.len, framer->remaining);
    *bytes = span_from(*bytes, piece.len);
    if (framer->state == FRAMER_COUNTED_BODY && piece.len == framer->remaining) {
        framer->remaining = 0;
        framer_finish(framer, piece);
        return;
    }
    if (framer->message)
        span_append(framer->wire, piece);
    if (framer->message && framer->state == FRAMER_CHUNK_DATA) {
        if (!framer->chunks)
            framer->chunks = g_string_sized_new(piece.len);
        span_append(framer->chunks, piece);
    }
    if (framer->has_events && framer->message)
        event_stream_note(framer->transaction, framer_body_so_far(framer),
                          (Moment){framer->last.t_us, framer->last.number});
    count_content(framer, piece.len);
}

static bool is_in_content(const Framer *framer) {
    return framer->state == FRAMER_COUNTED_BODY || framer->state == FRAMER_BODY_TO_CLOSE ||
           framer->state == FRAMER_CHUNK_DATA;
}

static bool is_in_fields(const Framer *framer) {
    return framer->state == FRAMER_HEAD || framer->state == FRAMER_TRAILERS;
}

bool framer_feed(Framer *framer, Span *bytes, HttpEvent event) {
    while (bytes->len && framer->state < FRAMER_DONE) {
        framer->last = event;
        if (is_in_fields(framer))
            framer_feed_fields(framer, bytes);
        else if (is_in_content(framer))
            feed_content(framer, bytes);
        else
            feed_body_line(framer, bytes);
    }
    return framer->state >= FRAMER_DONE;
}

static void note_cut(Framer *framer, Cut cause) {
    static const char *const causes[] = {
        [CUT_BY_FIN] = "a close",
        [CUT_BY_EARLY_FIN] = "a close",
        [CUT_BY_RESET] = "a reset",
        [CUT_BY_END] = "the end of the recording",
        [CUT_BY_GAP] = "a gap",
        [CUT_BY_NEXT_MESSAGE] = "the next one",
        [CUT_BY_ANSWER] = "an early response",
    };
    if (framer->state == FRAMER_COUNTED_BODY)
        FRAMER_NOTE(framer, ANOMALY_CUT,
                    "was cut short by %s, with %" PRIu64 " byte%s of its body to come",
                    causes[cause], framer->remaining, plural(framer->remaining));
    else
        FRAMER_NOTE(framer, ANOMALY_CUT, "was cut short by %s, in its %s", causes[cause],
                    framer->state == FRAMER_HEAD ? "head" : "body");
}

void framer_cut(Framer *framer, Cut cause) {
    if (!framer->message)
        return;
    // HTTP/0.9 has no headers, and so no empty line.
    bool is_simple_request = framer->state == FRAMER_HEAD && !framer->message->version.ptr &&
                             !framer->in_start_line && framer->wire->len == framer->section_start;
    bool complete = (is_simple_request && cause != CUT_BY_GAP) ||
                    (framer->state == FRAMER_BODY_TO_CLOSE && cause == CUT_BY_FIN);
    if (is_in_fields(framer))
        framer_keep_fields(framer, framer->wire->len);
    if (!complete)
        note_cut(framer, cause);
    framer_end_message(framer, complete);
}

bool framer_skip(Framer *framer, uint64_t lost) {
    if (framer->state == FRAMER_BODY_TO_CLOSE)
        return true;
    if (!is_in_content(framer) || !lost || lost > framer->remaining)
        return false;
    count_content(framer, lost);
    return true;
}

uint64_t framer_drop(Framer *framer) {
    framer->message = NULL;
    framer->transaction = NULL;
    return framer->wire->len + framer->dropped;
}

bool framer_is_before_body(const Framer *framer) {
    bool no_chunk_yet =
        framer->state == FRAMER_CHUNK_SIZE && !(framer->chunks && framer->chunks->len);
    return framer->message && (framer->state == FRAMER_COUNTED_BODY || no_chunk_yet) &&
           framer->wire->len == framer->section_start;
}

void framer_clear(Framer *framer) {
    if (framer->wire)
        g_string_free(framer->wire, TRUE);
    if (framer->chunks)
        g_string_free(framer->chunks, TRUE);
    *framer = (Framer){0};
}
