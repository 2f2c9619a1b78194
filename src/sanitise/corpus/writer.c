// A line's keys never change, and extraction is timed by this file, so they are copied as literals
// and not passed through a JsonWriter.
#include "sanitise/corpus/writer.h"

#include "core/base/decimal.h"
#include "core/json/quote.h"
#include "sanitise/corpus/body.h"

#include <time.h>

#define PUT(out, literal) span_append(out, SPAN(literal))

enum {
    SECONDS_PER_DAY = 24 * 60 * 60
};

typedef struct {
    GString *out;
    Output *output; // whose buffer that is, or NULL
    GError **error;
    bool failed;
} Sink;

// RFC 3339 spells the years up to 9999.
static const int64_t LAST_TIME_US = 253402300799999999;

static void put_number_or_null(GString *out, int64_t number) {
    if (number < 0)
        PUT(out, "null");
    else
        decimal_append(out, (uint64_t)number);
}

static void put_bool(GString *out, bool value) {
    if (value)
        PUT(out, "true");
    else
        PUT(out, "false");
}

static void put_milliseconds(GString *out, int64_t microseconds) {
    uint64_t size = microseconds < 0 ? -(uint64_t)microseconds : (uint64_t)microseconds;
    if (microseconds < 0)
        PUT(out, "-");
    decimal_append(out, size / 1000);
    PUT(out, ".");
    decimal_append_padded(out, size % 1000, 3);
}

// gmtime_r takes a lock that all threads share, so each remembers its last day.
static Span date_of_day(uint64_t day) {
    static _Thread_local char date[sizeof "1970-01-01"];
    static _Thread_local uint64_t known_day = UINT64_MAX;
    if (day != known_day) {
        time_t midnight = (time_t)(day * SECONDS_PER_DAY);
        struct tm parts;
        (void)strftime(date, sizeof date, "%F", gmtime_r(&midnight, &parts));
        known_day = day;
    }
    return (Span){date, sizeof date - 1};
}

static void put_time(GString *out, int64_t time_us) {
    uint64_t microseconds = (uint64_t)CLAMP(time_us, 0, LAST_TIME_US);
    uint64_t seconds = microseconds / G_USEC_PER_SEC;
    PUT(out, "\"");
    span_append(out, date_of_day(seconds / SECONDS_PER_DAY));
    PUT(out, "T");
    decimal_append_padded(out, seconds / 3600 % 24, 2);
    PUT(out, ":");
    decimal_append_padded(out, seconds / 60 % 60, 2);
    PUT(out, ":");
    decimal_append_padded(out, seconds % 60, 2);
    PUT(out, ".");
    decimal_append_padded(out, microseconds % G_USEC_PER_SEC, 6);
    PUT(out, "Z\"");
}

static inline void put_latin1(GString *out, Span bytes) {
    json_quote_latin1(out, bytes, JSON_TO_ONE_LINE);
}

static void put_head_text(GString *out, Span text) {
    if (text.ptr)
        put_latin1(out, text);
    else
        PUT(out, "null");
}

// A capture is named by its file, and a file's name need not be UTF-8.
static void put_text(GString *out, Span text) {
    if (text.ptr)
        json_quote_text(out, text, JSON_TO_ONE_LINE);
    else
        PUT(out, "null");
}

static void put_headers(GString *out, const Headers *headers) {
    PUT(out, "[");
    for (size_t i = 0; i < headers->count; i++) {
        if (i)
            PUT(out, ",");
        PUT(out, "[");
        put_latin1(out, headers->items[i].name);
        PUT(out, ",");
        put_latin1(out, headers->items[i].value);
        PUT(out, "]");
    }
    PUT(out, "]");
}

static void put_content(Sink *sink, Span bytes, BodyEncoding encoding) {
    PUT(sink->out, "\"");
    while (bytes.len && !sink->failed) {
        bytes = corpus_append_piece(sink->out, bytes, encoding);
        sink->failed = sink->output && !output_drain(sink->output, sink->error);
    }
    PUT(sink->out, "\"");
}

static void put_body(Sink *sink, Span body) {
    GString *out = sink->out;
    PUT(out, ",\"body\":");
    if (body.ptr) {
        BodyEncoding encoding = corpus_body_encoding(body);
        put_content(sink, body, encoding);
        span_append(out, encoding == BODY_BASE64 ? SPAN(",\"body_encoding\":\"base64\"")
                                                 : SPAN(",\"body_encoding\":\"utf8\""));
    } else {
        PUT(out, "null,\"body_encoding\":\"withheld\"");
    }
}

static void put_body_fields(Sink *sink, const Message *message) {
    GString *out = sink->out;
    put_body(sink, message->body);
    PUT(out, ",\"body_len\":");
    decimal_append(out, message->body_len);
    PUT(out, ",\"encoded_body\":");
    if (message->encoded_body.ptr)
        put_content(sink, message->encoded_body, BODY_BASE64);
    else
        PUT(out, "null");
}

static void put_shared_fields(Sink *sink, const Message *message) {
    GString *out = sink->out;
    PUT(out, ",\"version\":");
    put_head_text(out, message->version);
    PUT(out, ",\"headers\":");
    put_headers(out, &message->headers);
    PUT(out, ",\"trailers\":");
    put_headers(out, &message->trailers);
    PUT(out, ",\"framing\":");
    put_head_text(out, span_of_string(FRAMING_NAMES[message->framing]));
    put_body_fields(sink, message);
    PUT(out, ",\"complete\":");
    put_bool(out, message->complete);
    PUT(out, ",\"first_event\":");
    decimal_append(out, message->first_event);
    PUT(out, ",\"last_event\":");
    decimal_append(out, message->last_event);
    PUT(out, "}");
}

static void put_request(Sink *sink, const Message *request) {
    GString *out = sink->out;
    if (!request) {
        PUT(out, "null");
        return;
    }
    PUT(out, "{\"method\":");
    put_latin1(out, request->method);
    PUT(out, ",\"path\":");
    put_latin1(out, request->path);
    PUT(out, ",\"query\":");
    put_head_text(out, request->query);
    put_shared_fields(sink, request);
}

static void put_response(Sink *sink, const Message *response) {
    GString *out = sink->out;
    if (!response) {
        PUT(out, "null");
        return;
    }
    PUT(out, "{\"status\":");
    put_number_or_null(out, response->status);
    PUT(out, ",\"reason\":");
    put_head_text(out, response->reason);
    put_shared_fields(sink, response);
}

static void put_stream_message(Sink *sink, const StreamMessage *message) {
    GString *out = sink->out;
    PUT(out, "{\"from\":");
    put_latin1(out, span_of_string(SENDER_NAMES[message->from]));
    PUT(out, ",\"type\":");
    put_latin1(out, span_of_string(MESSAGE_TYPE_NAMES[message->type]));
    PUT(out, ",\"t_ms\":");
    put_milliseconds(out, message->t_us);
    PUT(out, ",\"event\":");
    decimal_append(out, message->event);
    put_body(sink, message->body);
    PUT(out, "}");
}

static void put_moment(GString *out, const Moment *moment) {
    if (!moment->event) {
        PUT(out, "null");
        return;
    }
    PUT(out, "{\"t_ms\":");
    put_milliseconds(out, moment->t_us);
    PUT(out, ",\"event\":");
    decimal_append(out, moment->event);
    PUT(out, "}");
}

static void put_redaction(GString *out, const Redaction *redaction) {
    PUT(out, "{\"where\":");
    put_text(out, redaction->where);
    PUT(out, ",\"at\":");
    put_text(out, redaction->at);
    PUT(out, ",\"item\":");
    put_number_or_null(out, redaction->item);
    PUT(out, ",\"offset\":");
    decimal_append(out, redaction->offset);
    PUT(out, ",\"length\":");
    decimal_append(out, redaction->length);
    PUT(out, ",\"spelling\":");
    put_text(out, redaction->spelling);
    PUT(out, ",\"rule\":");
    put_text(out, redaction->rule);
    PUT(out, ",\"placeholder\":");
    put_text(out, redaction->placeholder);
    PUT(out, ",\"format\":");
    put_text(out, redaction->format);
    PUT(out, "}");
}

static void put_anomaly(GString *out, const Anomaly *anomaly) {
    PUT(out, "{\"kind\":");
    put_text(out, anomaly->kind);
    PUT(out, ",\"detail\":");
    put_text(out, anomaly->detail);
    PUT(out, "}");
}

static void put_context(GString *out, const Transaction *transaction) {
    static const char *const closers[] = {NULL, "client", "server"};
    PUT(out, ",\"capture\":");
    put_text(out, transaction->capture);
    PUT(out, ",\"conn\":");
    decimal_append(out, transaction->conn);
    PUT(out, ",\"seq\":");
    decimal_append(out, transaction->seq);
    PUT(out, ",\"stream\":");
    put_number_or_null(out, transaction->stream ? (int64_t)transaction->stream : -1);
    PUT(out, ",\"listen\":");
    put_text(out, transaction->listen);
    PUT(out, ",\"upstream\":");
    put_text(out, transaction->upstream);
    PUT(out, ",\"scheme\":");
    put_text(out, transaction->scheme);
    if (transaction->upstream_scheme.len) {
        PUT(out, ",\"upstream_scheme\":");
        put_text(out, transaction->upstream_scheme);
    }
    PUT(out, ",\"exact\":");
    put_bool(out, transaction->exact);
    PUT(out, ",\"t_ms\":");
    put_milliseconds(out, transaction->t_us);
    PUT(out, ",\"time\":");
    put_time(out, transaction->time_us);
    PUT(out, ",\"elapsed_ms\":");
    if (transaction->elapsed_us == NO_ELAPSED)
        PUT(out, "null");
    else
        put_milliseconds(out, transaction->elapsed_us);
    PUT(out, ",\"keep_alive\":");
    put_bool(out, transaction->keep_alive);
    PUT(out, ",\"closed_by\":");
    put_head_text(out, span_of_string(closers[transaction->closed_by]));
    PUT(out, ",\"closed_at\":");
    put_moment(out, &transaction->closed_at);
}

#define PUT_LIST(out, items, count, put_item, to)                                                  \
    for (size_t i = 0; i < (count); i++) {                                                         \
        if (i)                                                                                     \
            PUT(out, ",");                                                                         \
        put_item(to, &(items)[i]);                                                                 \
    }

static void put_line(Sink *sink, const Transaction *transaction) {
    GString *out = sink->out;
    PUT(out, "{\"v\":");
    decimal_append(out, CORPUS_VERSION);
    put_context(out, transaction);
    PUT(out, ",\"request\":");
    put_request(sink, transaction->request);
    PUT(out, ",\"response\":");
    put_response(sink, transaction->response);
    PUT(out, ",\"interim\":[");
    PUT_LIST(out, transaction->interim, transaction->interim_count, put_response, sink)
    PUT(out, "],\"messages\":[");
    PUT_LIST(out, transaction->messages, transaction->message_count, put_stream_message, sink)
    PUT(out, "],\"events\":[");
    PUT_LIST(out, transaction->events, transaction->event_count, put_moment, out)
    PUT(out, "],\"redactions\":[");
    PUT_LIST(out, transaction->redactions, transaction->redaction_count, put_redaction, out)
    PUT(out, "],\"anomalies\":[");
    PUT_LIST(out, transaction->anomalies, transaction->anomaly_count, put_anomaly, out)
    PUT(out, "]}\n");
}

void corpus_append_line(GString *out, const Transaction *transaction) {
    put_line(&(Sink){.out = out}, transaction);
}

bool corpus_write_line(Output *output, const Transaction *transaction, GError **error) {
    Sink sink = {.out = output_buffer(output), .output = output, .error = error};
    put_line(&sink, transaction);
    return !sink.failed && output_drain(output, error);
}
