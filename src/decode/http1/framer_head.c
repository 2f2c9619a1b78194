#include "decode/http1/framer_head.h"

#include "core/message/anomaly.h"
#include "core/message/event_stream.h"

// Past the limits, this is room for the few short lines that describe the body.
enum {
    SPARE_LINE = 256,
    SPARE_LINES = 64
};

void framer_set_start_line(Framer *framer, const MessageStart *start) {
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
        FRAMER_NOTE(framer, ANOMALY_LOOSE_SYNTAX, "has irregular spacing in its start line");
    if (!version_is_http1(parsed->version))
        FRAMER_NOTE(framer, ANOMALY_BAD_START_LINE, "names neither HTTP/1.0 nor HTTP/1.1");
    if (span_find_byte(parsed->target, ' ') != SPAN_NOT_FOUND)
        FRAMER_NOTE(framer, ANOMALY_BAD_START_LINE, "has a space in its target");
    if (has_unsafe_byte(line_text(start->line)))
        FRAMER_NOTE(framer, ANOMALY_BAD_START_LINE, "has a NUL or a bare CR in its start line");
    if (framer->from == HTTP_SERVER && (parsed->status < 100 || parsed->status > 999))
        FRAMER_NOTE(framer, ANOMALY_BAD_START_LINE, "has a status that is not three digits");
}

void framer_keep_fields(Framer *framer, size_t end) {
    Message *message = framer->message;
    if (!message)
        return;
    Transaction *transaction = framer->transaction;
    Span lines = span_slice(span_of_buffer(framer->wire), framer->section_start, end);
    size_t anomalies = transaction->anomaly_count;
    framer->bare_lf |=
        fields_parse(transaction, framer_role(framer), arena_copy(&transaction->arena, lines),
                     framer->state == FRAMER_HEAD ? &message->headers : &message->trailers);
    // The spelling of a rebuilt message is its importer's, and says nothing of the traffic.
    if (!framer->exact)
        transaction->anomaly_count = anomalies;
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
        framer_begin_section(framer, FRAMER_STATED_LENGTH);
        return;
    }
    if (!framer->bodiless && framer->declared.fault)
        FRAMER_NOTE(framer, ANOMALY_BAD_FRAMING, "has %s", framer->declared.fault);
    if (message->framing == FRAMING_CHUNKED && span_equal(message->version, SPAN("HTTP/1.0")))
        FRAMER_NOTE(framer, ANOMALY_BAD_FRAMING,
                    "is chunked, which HTTP/1.0 lacks, and was dechunked");
    if (!framer->bodiless && framer->from == HTTP_SERVER && message->framing == FRAMING_NONE)
        message->framing = FRAMING_CLOSE;
    framer->has_events = message->framing > FRAMING_LENGTH && event_stream_is_plain(message);
    if (message->framing == FRAMING_CHUNKED)
        framer_begin_section(framer, FRAMER_CHUNK_SIZE);
    else if (message->framing == FRAMING_CLOSE)
        framer_begin_section(framer, FRAMER_BODY_TO_CLOSE);
    else
        framer_begin_counted_body(framer,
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
        framer_keep_fields(framer, framer->line_start);
        if (framer->state == FRAMER_HEAD)
            end_head(framer);
        else
            framer_finish(framer);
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

void framer_feed_fields(Framer *framer, Span *bytes) {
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
