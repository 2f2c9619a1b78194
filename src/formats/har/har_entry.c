#include "formats/har/har_entry.h"

#include "decode/values/escape.h"

enum {
    LEAST_STATUS = 100,
    SWITCHING_PROTOCOLS = 101,
    MOST_STATUS = 999
};

// Far beyond any real exchange, and safe to add to a time.
static const double LONGEST_MS = 1e12;

Span har_text(const JsonNode *object, const char *key) {
    const JsonNode *member = json_member(object, span_of_string(key));
    bool has_text =
        member && (member->kind == JSON_KIND_STRING || member->kind == JSON_KIND_NUMBER);
    return has_text ? member->text : SPAN_ABSENT;
}

double har_number(const JsonNode *object, const char *key) {
    Span text = har_text(object, key);
    if (!json_is_number(text))
        return -1;
    g_autofree char *terminated = g_strndup(text.ptr, text.len);
    return g_ascii_strtod(terminated, NULL);
}

const JsonNode *har_items(const JsonNode *object, const char *key) {
    const JsonNode *member = json_member(object, span_of_string(key));
    return member && member->kind == JSON_KIND_ARRAY ? member->first : NULL;
}

int64_t har_declared_length(const Headers *headers) {
    uint64_t length;
    bool known = span_to_uint64(headers_find(headers, SPAN("Content-Length")), &length);
    return known ? (int64_t)MIN(length, INT64_MAX) : -1;
}

// `time` is by definition the sum of the phases. `ssl` is a part of `connect`.
static double sum_of_timings(const JsonNode *timings) {
    static const char *const phases[] = {"blocked", "dns", "connect", "send", "wait", "receive"};
    double sum = -1;
    for (size_t i = 0; i < G_N_ELEMENTS(phases); i++) {
        double phase = har_number(timings, phases[i]);
        if (phase >= 0)
            sum = MAX(sum, 0) + phase;
    }
    return sum;
}

static void read_times(HarEntry *entry, const JsonNode *root) {
    Span text = arena_copy(&entry->arena, span_trim(har_text(root, "startedDateTime")));
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = text.len ? g_date_time_new_from_iso8601(text.ptr, utc) : NULL;
    entry->timed = time && g_date_time_to_unix(time) >= 0;
    if (entry->timed) {
        // GLib's microseconds go through a double, and can come out one short.
        size_t at = span_until(text, 0, ".,") + 1;
        entry->start_us = g_date_time_to_unix(time);
        for (int64_t unit = 1; unit < G_USEC_PER_SEC; unit *= 10) {
            bool is_digit = g_ascii_isdigit(span_at(text, at));
            entry->start_us = entry->start_us * 10 + (is_digit ? text.ptr[at++] - '0' : 0);
        }
    }
    double elapsed_ms = har_number(root, "time");
    if (elapsed_ms < 0)
        elapsed_ms = sum_of_timings(json_member(root, SPAN("timings")));
    entry->measured = elapsed_ms >= 0;
    Span written = har_text(root, "time");
    entry->has_unreadable_time = written.ptr && !json_is_number(written);
    entry->elapsed_us = (int64_t)(CLAMP(elapsed_ms, 0, LONGEST_MS) * 1000 + 0.5);
}

static void read_response(HarEntry *entry, const JsonNode *root) {
    const JsonNode *response = json_member(root, SPAN("response"));
    double status = har_number(response, "status");
    if (status >= LEAST_STATUS && status <= MOST_STATUS) {
        entry->response = response;
        entry->status = (int)status;
    }
    entry->failure = har_text(response, "_error");
    entry->frames =
        entry->status == SWITCHING_PROTOCOLS ? har_items(root, "_webSocketMessages") : NULL;
}

static bool is_method(Span text) {
    return text.len &&
           span_skip(text, 0, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "!#$%&'*+-.^_`|~") ==
               text.len;
}

// Insomnia lists the parameters beside a URL that lacks them.
static Span url_with_query(HarEntry *entry) {
    Span text = span_trim(har_text(entry->request, "url"));
    const JsonNode *params = har_items(entry->request, "queryString");
    if (!params || span_find_byte(text, '?') != SPAN_NOT_FOUND)
        return text;
    GString *url = g_string_new(NULL);
    span_append(url, span_slice(text, 0, span_until(text, 0, "#")));
    for (const JsonNode *param = params; param; param = param->next) {
        g_string_append_c(url, param == params ? '?' : '&');
        escape_append(url, ESCAPING_PERCENT, 0, har_text(param, "name"));
        escape_append(g_string_append_c(url, '='), ESCAPING_PERCENT, 0, har_text(param, "value"));
    }
    return arena_adopt(&entry->arena, url);
}

static HarEntryState read_url(HarEntry *entry) {
    Span text = url_with_query(entry);
    if (url_parse(text, &entry->url))
        return HAR_ENTRY_SOUND;
    bool has_scheme = span_find(text, SPAN("://")) != SPAN_NOT_FOUND;
    if (span_equal(entry->method, SPAN("CONNECT")) && text.len && !has_scheme) {
        text = arena_printf(&entry->arena, "https://%s", arena_copy(&entry->arena, text).ptr);
        return url_parse(text, &entry->url) ? HAR_ENTRY_SOUND : HAR_ENTRY_NO_REQUEST;
    }
    const char *scheme = text.len ? g_uri_peek_scheme(arena_copy(&entry->arena, text).ptr) : NULL;
    return scheme && !g_str_has_prefix(scheme, "http") ? HAR_ENTRY_NOT_HTTP : HAR_ENTRY_NO_REQUEST;
}

HarEntryState har_entry_parse(HarEntry *entry, Span text, size_t *fault) {
    *entry = (HarEntry){0};
    const JsonNode *root = json_parse(&entry->arena, text, fault);
    if (!root)
        return HAR_ENTRY_NOT_JSON;
    *fault = 0;
    entry->request = json_member(root, SPAN("request"));
    entry->method = span_trim(har_text(entry->request, "method"));
    HarEntryState state = read_url(entry);
    if (state != HAR_ENTRY_SOUND)
        return state;
    if (!is_method(entry->method))
        return HAR_ENTRY_NO_REQUEST;
    entry->target = har_text(entry->request, "_target");
    entry->connection = har_text(root, "connection");
    read_times(entry, root);
    read_response(entry, root);
    return HAR_ENTRY_SOUND;
}

void har_entry_clear(HarEntry *entry) {
    arena_clear(&entry->arena);
}
