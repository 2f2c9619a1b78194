#include "core/json/writer.h"

#include "core/base/decimal.h"
#include "core/json/quote.h"

static void new_line(JsonWriter *json) {
    if (json->compact)
        return;
    if (json->output)
        output_drain_or_discard(json->output, json->error);
    size_t start = g_string_append_c(json->out, '\n')->len;
    size_t indent = (size_t)json->depth * 2;
    memset(g_string_set_size(json->out, start + indent)->str + start, ' ', indent);
}

static void begin_item(JsonWriter *json) {
    if (json->has_items && !json->after_key)
        span_append(json->out, json->compact && json->spacing == JSON_SPACE_AFTER_BOTH ? SPAN(", ")
                                                                                       : SPAN(","));
    if (json->depth && !json->after_key)
        new_line(json);
    json->has_items = true;
    json->after_key = false;
}

void write_key(JsonWriter *json, Span key) {
    begin_item(json);
    json_quote_text(json->out, key, json->escaping);
    span_append(json->out, json->spacing == JSON_NO_SPACE ? SPAN(":") : SPAN(": "));
    json->after_key = true;
}

static void begin_value(JsonWriter *json, const char *key) {
    if (key)
        write_key(json, span_of_string(key));
    begin_item(json);
}

void write_open(JsonWriter *json, const char *key, char bracket) {
    begin_value(json, key);
    g_string_append_c(json->out, bracket);
    json->depth++;
    json->has_items = false;
}

void write_close(JsonWriter *json, char bracket) {
    json->depth--;
    if (json->has_items)
        new_line(json);
    g_string_append_c(json->out, bracket);
    json->has_items = true;
    if (!json->depth)
        g_string_append_c(json->out, '\n');
}

void write_literal(JsonWriter *json, const char *key, Span literal) {
    begin_value(json, key);
    span_append(json->out, literal);
}

void write_text(JsonWriter *json, const char *key, Span text) {
    begin_value(json, key);
    if (text.ptr)
        json_quote_text(json->out, text, json->escaping);
    else
        g_string_append(json->out, "null");
}

void write_string(JsonWriter *json, const char *key, const char *string) {
    write_text(json, key, span_of_string(string));
}

void write_strings(JsonWriter *json, const char *key, const GPtrArray *strings) {
    write_open(json, key, '[');
    for (guint i = 0; i < strings->len; i++)
        write_string(json, NULL, strings->pdata[i]);
    write_close(json, ']');
}

void write_latin1(JsonWriter *json, const char *key, Span bytes) {
    begin_value(json, key);
    json_quote_latin1(json->out, bytes, json->escaping);
}

void write_count(JsonWriter *json, const char *key, uint64_t count) {
    begin_value(json, key);
    decimal_append(json->out, count);
}

void write_integer(JsonWriter *json, const char *key, int64_t number) {
    begin_value(json, key);
    if (number < 0)
        g_string_append_c(json->out, '-');
    decimal_append(json->out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void write_bool(JsonWriter *json, const char *key, bool value) {
    write_literal(json, key, value ? SPAN("true") : SPAN("false"));
}
