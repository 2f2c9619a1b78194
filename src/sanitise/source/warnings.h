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
    CaptureWarning tls_failures[2]; // by CaptureDirection
    CaptureWarning tls_breakdowns;
    CaptureWarning tls;
    CaptureWarning http2;
    CaptureWarning not_http;
    CaptureWarning upstream_mentions;
    size_t inflated; // bytes decompressed to look for upstream_mentions
} CaptureWarnings;

void warnings_see_event(CaptureWarnings *warnings, const CaptureEvent *event);
void warnings_see_transaction(CaptureWarnings *warnings, const Transaction *transaction);

// Warns of each. Returns whether bytes of the traffic are missing.
bool warnings_report(const CaptureWarnings *warnings, const char *path);

void warnings_clear(CaptureWarnings *warnings);
