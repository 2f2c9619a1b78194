// What the user should be told about a capture's traffic, gathered as it is read.
#pragma once

#include "core/message/transaction.h"
#include "wire/capture/event.h"

typedef struct {
    uint64_t count;
    uint64_t first_connection;
    char *detail; // of the first
} Finding;

// A zeroed Findings is ready.
typedef struct {
    Finding gaps;
    Finding failed_connects;
    Finding tls;
    Finding http2;
    Finding not_http;
    Finding adverts;
    size_t inflated; // bytes decompressed to look for adverts
} Findings;

void findings_see_event(Findings *findings, const CaptureEvent *event);
void findings_see_transaction(Findings *findings, const Transaction *transaction);

// Warns of each. Returns whether bytes of the traffic are missing.
bool findings_report(const Findings *findings, const char *path);

void findings_clear(Findings *findings);
