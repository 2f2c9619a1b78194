#include "report/json/exploration_json.h"

#include "report/verdict_reports.h"

static void write_request(JsonWriter *json, const Transaction *transaction) {
    const Message *request = transaction->request;
    g_autoptr(GString) target = g_string_new(NULL);
    message_append_target(target, request);
    write_open(json, NULL, '{');
    write_text(json, "method", request->method);
    write_text(json, "target", span_of_buffer(target));
    write_text(json, "body", request->body);
    write_open(json, "headers", '[');
    for (size_t i = 0; i < request->headers.count; i++) {
        write_open(json, NULL, '[');
        json->compact = true;
        write_latin1(json, NULL, request->headers.items[i].name);
        write_latin1(json, NULL, request->headers.items[i].value);
        write_close(json, ']');
        json->compact = false;
    }
    write_close(json, ']');
    write_open(json, "messages", '[');
    for (size_t i = 0; i < transaction->message_count; i++) {
        g_auto(Arena) arena = {0};
        Span message = sent_message_text(&arena, transaction, i);
        if (message.ptr)
            write_text(json, NULL, message);
    }
    write_close(json, ']');
    write_close(json, '}');
}

void discovery_write_json(JsonWriter *json, const Discovery *discovery) {
    write_string(json, "severity", severity_name(discovery->severity));
    write_count(json, "cause", discovery->cause);
    write_text(json, "variation", discovery->variation);
    write_open(json, "requests", '[');
    for (guint i = 0; i < discovery->requests->len; i++)
        write_request(json, discovery->requests->pdata[i]);
    write_close(json, ']');
    write_count(json, "seen", discovery->occurrences);
    write_open(json, "seen_in", '[');
    for (guint i = 0; i < discovery->operations->len; i++)
        write_string(json, NULL, discovery->operations->pdata[i]);
    write_close(json, ']');
    write_text(json, "host_ended", discovery->host_ending);
    write_text(json, "script", discovery->script);
    write_text(json, "saved_as", discovery->saved_as);
}

static void write_statuses(JsonWriter *json, const char *key, const GArray *statuses) {
    write_open(json, key, '[');
    json->compact = true;
    for (guint i = 0; i < statuses->len; i++) {
        int status = g_array_index(statuses, int, i);
        if (!status_is_grpc(status))
            write_integer(json, NULL, status);
        else
            write_string(json, NULL, status_name(status).text);
    }
    write_close(json, ']');
    json->compact = false;
}

static void write_coverage(JsonWriter *json, const GArray *rows) {
    write_open(json, "coverage", '[');
    for (guint i = 0; i < rows->len; i++) {
        const Coverage *row = &g_array_index(rows, Coverage, i);
        write_open(json, NULL, '{');
        write_string(json, "operation", row->operation);
        write_count(json, "variations", row->variations);
        write_statuses(json, "recorded", row->recorded);
        write_statuses(json, "found", row->found);
        write_string(json, "hosts", agreement_name(row->agreement));
        write_string(json, "obstacle", row->obstacle);
        write_close(json, '}');
    }
    write_close(json, ']');
}

void exploration_write_json(JsonWriter *json, const Exploration *exploration) {
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];
    write_count(json, "seed", exploration->seed);
    write_count(json, "variations", exploration->variations);
    write_literal(json, "search_seconds",
                  span_of_string(g_ascii_formatd(seconds, sizeof seconds, "%.3f",
                                                 exploration->search_seconds)));
    write_count(json, "variations_waiting", exploration->waiting);
    write_count(json, "recordings_waiting", exploration->unreached);
    write_count(json, "unconfirmed", exploration->unconfirmed);
    write_coverage(json, exploration->coverage);
    write_open(json, "old_failures", '[');
    for (guint i = 0; i < exploration->old_failures->len; i++) {
        const OldFailure *failure = &g_array_index(exploration->old_failures, OldFailure, i);
        write_open(json, NULL, '{');
        write_string(json, "operation", failure->operation);
        write_text(json, "variation", failure->variation);
        write_text(json, "failure", failure->failure);
        write_close(json, '}');
    }
    write_close(json, ']');
    write_open(json, "saved", '[');
    for (guint i = 0; i < exploration->saved->len; i++)
        write_string(json, NULL, exploration->saved->pdata[i]);
    write_close(json, ']');
}
