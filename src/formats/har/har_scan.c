#include "formats/har/har_scan.h"

HarScanStart har_scan_begin(HarScan *scan, Span text) {
    *scan = (HarScan){.cursor = json_cursor(text), .fault = SPAN_NOT_FOUND};
    JsonCursor *cursor = &scan->cursor;
    if (!json_enter_member(cursor, SPAN("log")) || json_peek(cursor) != '{')
        return HAR_SCAN_FOREIGN;
    if (!json_enter_member(cursor, SPAN("entries")))
        return json_peek(cursor) == '}' ? HAR_SCAN_FOREIGN : HAR_SCAN_BROKEN;
    if (json_take(cursor, '['))
        return HAR_SCAN_BEGUN;
    return json_peek(cursor) ? HAR_SCAN_FOREIGN : HAR_SCAN_BROKEN;
}

// Leaves `log`, and the object that holds it.
static bool leave_file(JsonCursor *cursor) {
    for (int object = 0; object < 2; object++) {
        if (!json_leave_object(cursor))
            return false;
    }
    return json_skip_space(cursor->text, cursor->at) == cursor->text.len;
}

bool har_scan_next(HarScan *scan, Span *entry) {
    JsonCursor *cursor = &scan->cursor;
    if (json_take(cursor, ']')) {
        if (!leave_file(cursor))
            scan->fault = cursor->at;
        return false;
    }
    bool separated = !scan->count || json_take(cursor, ',');
    size_t start = json_skip_space(cursor->text, cursor->at);
    if (!separated || !json_skip_value(cursor)) {
        scan->fault = start;
        return false;
    }
    scan->count++;
    *entry = span_slice(cursor->text, start, cursor->at);
    return true;
}
