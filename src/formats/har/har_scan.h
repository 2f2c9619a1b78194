// Finds the entries of a HAR file without parsing it whole, so that memory follows the largest
// entry, and a file that is cut or damaged still gives the entries that are sound. No I/O.
#pragma once

#include "core/json/cursor.h"

typedef struct {
    JsonCursor cursor;
    size_t count;
    size_t fault; // where the file's structure breaks, or SPAN_NOT_FOUND
} HarScan;

typedef enum {
    HAR_SCAN_BEGUN,
    HAR_SCAN_BROKEN, // it has a `log`, but is damaged before the entries
    HAR_SCAN_FOREIGN
} HarScanStart;

// `text` must outlive the scan.
HarScanStart har_scan_begin(HarScan *scan, Span text);

// The next entry's text, in which brackets match and nothing else is checked. False after the
// last, or at a fault.
bool har_scan_next(HarScan *scan, Span *entry);
