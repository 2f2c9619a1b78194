// What the user should be told about a capture's traffic, gathered as it is read.
#pragma once

#include "core/message/transaction.h"
#include "wire/capture/event.h"

typedef struct {
    uint64_t count;
    uint64_t first_connection;
    char *detail; // of the first
} CaptureWarning;

// A zeroed CaptureWarnings is ready.
typedef struct {
    CaptureWarning gaps;
    CaptureWarning failed_connects;
    CaptureWarning tls;
    CaptureWarning http2;
    CaptureWarning not_http;
    CaptureWarning adverts;
    size_t inflated; // bytes decompressed to look for adverts
} CaptureWarnings;

void findings_see_event(CaptureWarnings *findings, const CaptureEvent *event);
void findings_see_transaction(CaptureWarnings *findings, const Transaction *transaction);

// Warns of each. Returns whether bytes of the traffic are missing.
bool findings_report(const CaptureWarnings *findings, const char *path);

void findings_clear(CaptureWarnings *findings);
