#include "formats/har/har_scan.h"

#include "core/json/scan.h"

static char peek(HarScan *scan) {
    scan->at = json_skip_space(scan->text, scan->at);
    return span_at(scan->text, scan->at);
}

static bool take(HarScan *scan, char byte) {
    bool there = peek(scan) == byte;
    scan->at += there;
    return there;
}

static bool skip_value(HarScan *scan) {
    if (!byte_in(peek(scan), "\"{[")) {
        size_t start = scan->at;
        scan->at = json_scan_word(scan->text, start);
        return scan->at > start;
    }
    size_t depth = 0;
    do {
        if (scan->at == scan->text.len)
            return false;
        char byte = scan->text.ptr[scan->at];
        depth += byte == '{' || byte == '[';
        depth -= byte == '}' || byte == ']';
        scan->at = byte == '"' ? json_scan_string(scan->text, scan->at).end : scan->at + 1;
    } while (depth);
    return true;
}

static bool take_key(HarScan *scan, Span *key) {
    if (peek(scan) != '"')
        return false;
    JsonString string = json_scan_string(scan->text, scan->at);
    scan->at = string.end;
    *key = string.raw;
    return take(scan, ':');
}

// From the start of an object to the value of its member `wanted`.
static bool enter_member(HarScan *scan, Span wanted) {
    if (!take(scan, '{'))
        return false;
    for (Span key; take_key(scan, &key);) {
        if (span_equal(key, wanted))
            return true;
        if (!skip_value(scan) || !take(scan, ','))
            return false;
    }
    return false;
}

// From the end of a member to the end of its object.
static bool leave_object(HarScan *scan) {
    for (Span key; take(scan, ',');) {
        if (!take_key(scan, &key) || !skip_value(scan))
            return false;
    }
    return take(scan, '}');
}

HarScanStart har_scan_begin(HarScan *scan, Span text) {
    *scan = (HarScan){
        .text = text, .at = text.len - json_without_bom(text).len, .fault = SPAN_NOT_FOUND};
    if (!enter_member(scan, SPAN("log")) || peek(scan) != '{')
        return HAR_SCAN_FOREIGN;
    if (enter_member(scan, SPAN("entries")))
        return take(scan, '[') ? HAR_SCAN_BEGUN : peek(scan) ? HAR_SCAN_FOREIGN : HAR_SCAN_BROKEN;
    return peek(scan) == '}' ? HAR_SCAN_FOREIGN : HAR_SCAN_BROKEN;
}

static bool leave_file(HarScan *scan) {
    for (int object = 0; object < 2; object++) {
        if (!leave_object(scan))
            return false;
    }
    return json_skip_space(scan->text, scan->at) == scan->text.len;
}

bool har_scan_next(HarScan *scan, Span *entry) {
    if (take(scan, ']')) {
        if (!leave_file(scan))
            scan->fault = scan->at;
        return false;
    }
    bool separated = !scan->count || take(scan, ',');
    size_t start = json_skip_space(scan->text, scan->at);
    if (!separated || !skip_value(scan)) {
        scan->fault = start;
        return false;
    }
    scan->count++;
    *entry = span_slice(scan->text, start, scan->at);
    return true;
}
