#include "http/framer.h"

#include "base/terminal.h"
#include "http/anomaly.h"

#include <inttypes.h>

enum {
    FIRST_BUFFER = 500,
    LARGEST_COPY = 16 * 1024, // a larger buffer is handed over instead
    // Past the limits, this is room for the few short lines that describe the body.
    SPARE_LINE = 256,
    SPARE_LINES = 64
};

static const char *role(const Framer *framer) {
    return framer->from == HTTP_CLIENT ? "request" : "response";
}

#define NOTE(framer, kind, format, ...)                                                            \
    transaction_note((framer)->transaction, kind, "the %s " format, role(framer), ##__VA_ARGS__)

static void set_start_line(Framer *framer, const MessageStart *start) {
    const StartLine *parsed = &start->parsed;
    Message *message = framer->message;
    Arena *arena = &framer->transaction->arena;
    message->status = parsed->status;
    message->reason = arena_copy(arena, parsed->reason);
    message->version = arena_copy(arena, parsed->version);
    message->method = arena_copy(arena, parsed->method);
    message->path = arena_copy(arena, parsed->target);
    size_t question_mark = span_find_byte(message->path, '?');
    if (question_mark != SPAN_NOT_FOUND) {
        message->query = span_from(message->path, question_mark + 1);
        message->path.len = question_mark;
    }
    if (!line_is_whole(start->line) || !start->exact)
        return;
    framer->bare_lf = !span_ends_with(start->line, SPAN("\r\n"));
    if (parsed->loosely_spaced)
        NOTE(framer, ANOMALY_LOOSE_SYNTAX, "has irregular spacing in its start line");
    if (!version_is_http1(parsed->version))
        NOTE(framer, ANOMALY_BAD_START_LINE, "names neither HTTP/1.0 nor HTTP/1.1");
    if (span_find_byte(parsed->target, ' ') != SPAN_NOT_FOUND)
        NOTE(framer, ANOMALY_BAD_START_LINE, "has a space in its target");
    if (framer->from == HTTP_SERVER && (parsed->status < 100 || parsed->status > 999))
        NOTE(framer, ANOMALY_BAD_START_LINE, "has a status that is not three digits");
}

static void begin_section(Framer *framer, FramerState state) {
    framer->state = state;
    framer->section_start = framer->line_start = framer->wire->len;
    framer->lines = 0;
}

Message *framer_begin(Framer *framer, Transaction *transaction, const MessageStart *start) {
    *framer = (Framer){
        .wire =
            framer->wire ? g_string_truncate(framer->wire, 0) : g_string_sized_new(FIRST_BUFFER),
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
        set_start_line(framer, start);
    else
        framer->message->framing = FRAMING_CLOSE;
    begin_section(framer, start->line.ptr ? FRAMER_HEAD : FRAMER_BODY_TO_CLOSE);
    return framer->message;
}

static Span keep_buffer(Framer *framer, GString **buffer) {
    Arena *arena = &framer->transaction->arena;
    if ((*buffer)->len <= LARGEST_COPY)
        return arena_copy(arena, span_of_buffer(*buffer));
    Span kept = arena_adopt(arena, *buffer);
    *buffer = g_string_sized_new(FIRST_BUFFER);
    return kept;
}

static void keep_fields(Framer *framer, size_t end) {
    Message *message = framer->message;
    if (!message)
        return;
    Transaction *transaction = framer->transaction;
    Span lines = span_slice(span_of_buffer(framer->wire), framer->section_start, end);
    size_t anomalies = transaction->anomaly_count;
    framer->bare_lf |=
        fields_parse(transaction, role(framer), arena_copy(&transaction->arena, lines),
                     framer->state == FRAMER_HEAD ? &message->headers : &message->trailers);
    // The spelling of a rebuilt message is its importer's, and says nothing of the traffic.
    if (!framer->exact)
        transaction->anomaly_count = anomalies;
}

static void seal(Framer *framer, bool complete) {
    Message *message = framer->message;
    if (!message)
        return;
    Span wire = keep_buffer(framer, &framer->wire);
    if (framer->state == FRAMER_COUNTED_BODY || framer->state == FRAMER_BODY_TO_CLOSE)
        message->body = span_from(wire, framer->section_start);
    else if (framer->chunks && framer->chunks->len)
        message->body = keep_buffer(framer, &framer->chunks);
    message->body_len = message->body.len;
    if (framer->lacks_body)
        message->body = SPAN_ABSENT;
    message->wire = framer->exact && !framer->dropped ? wire : SPAN_ABSENT;
    message->complete = complete && !framer->dropped;
    message->last_event = framer->last.number;
    if (framer->bare_lf && framer->exact)
        NOTE(framer, ANOMALY_LOOSE_SYNTAX, "has lines that end in a bare LF");
    if (framer->dropped)
        NOTE(framer, ANOMALY_LIMIT,
             "is past the limit of %d bytes or %d lines in a head; %" PRIu64 " byte%s left out",
             HTTP_HEAD_LIMIT, HTTP_FIELD_LIMIT, framer->dropped, plural(framer->dropped));
    framer->message = NULL;
    framer->transaction = NULL;
    g_string_truncate(framer->wire, 0);
    framer->section_start = framer->line_start = 0;
}

static void finish(Framer *framer) {
    seal(framer, true);
    framer->state = FRAMER_DONE;
}

static void begin_counted_body(Framer *framer, uint64_t length) {
    framer->remaining = length;
    begin_section(framer, FRAMER_COUNTED_BODY);
    if (!length)
        finish(framer);
}

static void end_head(Framer *framer) {
    Message *message = framer->message;
    if (!message) {
        framer->state = FRAMER_BROKEN;
        return;
    }
    framer->declared = declared_body(&message->headers, framer->from == HTTP_CLIENT);
    message->framing = framer->bodiless ? FRAMING_NONE : framer->declared.framing;
    if (!framer->exact) {
        begin_section(framer, FRAMER_STATED_LENGTH);
        return;
    }
    if (!framer->bodiless && framer->declared.fault)
        NOTE(framer, ANOMALY_BAD_FRAMING, "has %s", framer->declared.fault);
    if (!framer->bodiless && framer->from == HTTP_SERVER && message->framing == FRAMING_NONE)
        message->framing = FRAMING_CLOSE;
    if (message->framing == FRAMING_CHUNKED)
        begin_section(framer, FRAMER_CHUNK_SIZE);
    else if (message->framing == FRAMING_CLOSE)
        begin_section(framer, FRAMER_BODY_TO_CLOSE);
    else
        begin_counted_body(framer,
                           message->framing == FRAMING_LENGTH ? framer->declared.length : 0);
}

static void truncate_wire(Framer *framer, size_t len) {
    framer->dropped += framer->wire->len - len;
    g_string_truncate(framer->wire, len);
}

static bool is_past_limits(const Framer *framer) {
    size_t start = framer->state == FRAMER_HEAD ? 0 : framer->section_start;
    return framer->lines >= HTTP_FIELD_LIMIT || framer->wire->len - start > HTTP_HEAD_LIMIT;
}

static void end_field_line(Framer *framer, Span line, bool past_limits) {
    if (line_text(line).len == 0) {
        framer->bare_lf |= line.len == 1;
        keep_fields(framer, framer->line_start);
        if (framer->state == FRAMER_HEAD)
            end_head(framer);
        else
            finish(framer);
    } else if (!past_limits) {
        framer->lines++;
    } else {
        framer->lines = MAX(framer->lines, HTTP_FIELD_LIMIT);
        if (line_is_whole(line) && field_line_describes_body(line) &&
            framer->lines < HTTP_FIELD_LIMIT + SPARE_LINES)
            framer->lines++;
        else
            truncate_wire(framer, framer->line_start);
    }
}

// Most heads come in one read, and far below the limits: all their lines are copied at once, up to
// one that may be the empty line. At least one byte is left.
static void take_plain_lines(Framer *framer, Span *bytes) {
    if (framer->wire->len != framer->line_start || framer->in_start_line || framer->dropped ||
        framer->wire->len >= HTTP_HEAD_LIMIT)
        return;
    const char *next = bytes->ptr;
    const char *end = next + MIN(bytes->len - 1, HTTP_HEAD_LIMIT - framer->wire->len);
    for (; framer->lines < HTTP_FIELD_LIMIT && *next != '\r' && *next != '\n'; framer->lines++) {
        const char *newline = memchr(next, '\n', (size_t)(end - next));
        if (!newline)
            break;
        next = newline + 1;
    }
    size_t len = (size_t)(next - bytes->ptr);
    span_append(framer->wire, span_slice(*bytes, 0, len));
    *bytes = span_from(*bytes, len);
    framer->line_start = framer->wire->len;
}

static void feed_fields(Framer *framer, Span *bytes) {
    take_plain_lines(framer, bytes);
    Span piece = take_line(bytes);
    if (framer->in_start_line) {
        framer->dropped += piece.len;
        framer->in_start_line = !line_is_whole(piece);
        return;
    }
    span_append(framer->wire, piece);
    bool past_limits = is_past_limits(framer);
    if (past_limits && framer->wire->len > framer->line_start + SPARE_LINE) {
        truncate_wire(framer, framer->line_start + SPARE_LINE);
        framer->lines = MAX(framer->lines, HTTP_FIELD_LIMIT);
    }
    if (!line_is_whole(piece))
        return;
    end_field_line(framer, span_from(span_of_buffer(framer->wire), framer->line_start),
                   past_limits);
    framer->line_start = framer->wire->len;
}

static void break_framing(Framer *framer, const char *fault) {
    size_t unread = framer->wire->len - framer->line_start;
    if (framer->message)
        NOTE(framer, ANOMALY_BAD_CHUNK, "has %s, and ends there; %zu byte%s left out", fault,
             unread, plural(unread));
    seal(framer, false);
    framer->state = FRAMER_BROKEN;
}

static void read_stated_length(Framer *framer, Span line) {
    uint64_t length = 0;
    framer->lacks_body = !span_to_uint64(line_text(line), &length);
    if (framer->message && framer->lacks_body)
        NOTE(framer, ANOMALY_MISSING_BODY, "has a body that the imported file left out");
    if (framer->message && length && framer->message->framing == FRAMING_NONE)
        framer->message->framing = FRAMING_LENGTH;
    begin_counted_body(framer, length);
}

static void read_chunk_size(Framer *framer, Span line) {
    if (!line_is_whole(line) || !chunk_size_parse(line, &framer->remaining))
        break_framing(framer, "a chunk size that cannot be read");
    else
        begin_section(framer, framer->remaining ? FRAMER_CHUNK_DATA : FRAMER_TRAILERS);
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
        begin_section(framer, FRAMER_CHUNK_SIZE);
}

static void count_content(Framer *framer, uint64_t len) {
    if (framer->state == FRAMER_BODY_TO_CLOSE)
        return;
    framer->remaining -= len;
    if (!framer->remaining && framer->state == FRAMER_CHUNK_DATA)
        begin_section(framer, FRAMER_CHUNK_END);
    else if (!framer->remaining)
        finish(framer);
}

static void feed_content(Framer *framer, Span *bytes) {
    Span piece = *bytes;
    if (framer->state != FRAMER_BODY_TO_CLOSE)
        piece.len = MIN(piece.len, framer->remaining);
    *bytes = span_from(*bytes, piece.len);
    if (framer->message)
        span_append(framer->wire, piece);
    if (framer->message && framer->state == FRAMER_CHUNK_DATA) {
        if (!framer->chunks)
            framer->chunks = g_string_sized_new(piece.len);
        span_append(framer->chunks, piece);
    }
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
            feed_fields(framer, bytes);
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
        NOTE(framer, ANOMALY_CUT,
             "was cut short by %s, with %" PRIu64 " byte%s of its body to come", causes[cause],
             framer->remaining, plural(framer->remaining));
    else
        NOTE(framer, ANOMALY_CUT, "was cut short by %s, in its %s", causes[cause],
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
        keep_fields(framer, framer->wire->len);
    if (!complete)
        note_cut(framer, cause);
    seal(framer, complete);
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
