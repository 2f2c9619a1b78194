#include "decode/http1/framer_head.h"

#include "core/message/anomaly.h"
#include "core/message/event_stream.h"
#include "decode/http1/plain_fields.h"

// Past the limits, this is room for the few short lines that describe the body.
enum {
    SPARE_LINE = 256,
    SPARE_LINES = 64
};

static Span part_of_copy(Span part, Span whole, const char *copy) {
    return (Span){copy + (part.ptr - whole.ptr), part.len};
}

// No two parts of a start line touch, so each can end in a NUL, as from arena_copy.
static Span word_of_copy(Span part, Span line, char *copy) {
    if (!part.ptr)
        return SPAN_ABSENT;
    copy[span_end(part) - line.ptr] = '\0';
    return part_of_copy(part, line, copy);
}

void framer_set_start_line(Framer *framer, const MessageStart *start) {
    const StartLine *parsed = &start->parsed;
    Message *message = framer->message;
    char *copy = (char *)arena_copy(&framer->transaction->arena, start->line).ptr;
    message->status = parsed->status;
    message->reason = word_of_copy(parsed->reason, start->line, copy);
    message->version = word_of_copy(parsed->version, start->line, copy);
    message->method = word_of_copy(parsed->method, start->line, copy);
    message->path = word_of_copy(parsed->target, start->line, copy);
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
            framer_finish(framer, SPAN(""));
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

// Most heads come in one read, and far below the limits.
static bool take_plain_fields(Framer *framer, Span *bytes) {
    if (framer->state != FRAMER_HEAD || framer->wire->len != framer->section_start ||
        framer->in_start_line || framer->dropped || !framer->message ||
        framer->wire->len >= HTTP_HEAD_LIMIT)
        return false;
    PlainFields fields;
    Span lines = plain_fields_parse(
        span_slice(*bytes, 0, MIN(bytes->len, HTTP_HEAD_LIMIT - framer->wire->len)), &fields);
    if (!lines.ptr)
        return false;
    Arena *arena = &framer->transaction->arena;
    const char *copy = arena_copy(arena, lines).ptr;
    Header *items = arena_take_growable(arena, fields.count, sizeof *items);
    for (size_t i = 0; i < fields.count; i++)
        items[i] = (Header){part_of_copy(fields.items[i].name, lines, copy),
                            part_of_copy(fields.items[i].value, lines, copy)};
    framer->message->headers = (Headers){items, fields.count};
    span_append(framer->wire, lines);
    *bytes = span_from(*bytes, lines.len);
    end_head(framer);
    return true;
}

void framer_feed_fields(Framer *framer, Span *bytes) {
    if (take_plain_fields(framer, bytes))
        return;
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
