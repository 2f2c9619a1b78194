#include "sanitise/audit/undecoded.h"

#include "core/json/json.h"
#include "core/message/anomaly.h"

#include <inttypes.h>

static char *key_of(const Transaction *transaction) {
    return g_strdup_printf("%" PRIu64 " %.*s", transaction->conn, (int)transaction->capture.len,
                           transaction->capture.ptr);
}

static bool knows_streams(Span line) {
    g_auto(Arena) arena = {0};
    return json_member(json_parse(&arena, line, NULL), SPAN("stream")) != NULL;
}

bool undecoded_may_concern(const Undecoded *undecoded, Span line) {
    return undecoded->connections || span_find(line, SPAN(",\"stream\":")) == SPAN_NOT_FOUND;
}

bool undecoded_see_stored(Undecoded *undecoded, const Transaction *stored, Span line) {
    bool is_count = !stored->request && transaction_has_anomaly(stored, SPAN(ANOMALY_HTTP2));
    bool is_upgrade = stored->response && stored->response->status == 101 &&
                      headers_list_has(&stored->response->headers, SPAN("Upgrade"), SPAN("h2c"));
    if ((!is_count && !is_upgrade) || knows_streams(line))
        return false;
    if (!undecoded->connections)
        undecoded->connections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(undecoded->connections, key_of(stored));
    return is_count;
}

bool undecoded_see_captured(const Undecoded *undecoded, Transaction *captured,
                            const Transaction *stored) {
    g_autofree char *key = undecoded->connections ? key_of(captured) : NULL;
    if (!key || !g_hash_table_contains(undecoded->connections, key))
        return false;
    if (!captured->request || transaction_is_http2(captured, captured->request))
        return captured->stream || !captured->response ||
               transaction_has_anomaly(captured, SPAN(ANOMALY_HTTP2));
    if (stored && transaction_undo_upgrade(captured)) {
        captured->keep_alive = false;
        captured->elapsed_us = stored->elapsed_us;
        captured->closed_by = stored->closed_by;
    }
    return false;
}

void undecoded_clear(Undecoded *undecoded) {
    g_clear_pointer(&undecoded->connections, g_hash_table_unref);
}
