// Finds the next message among bytes that belong to none: a surplus, or what follows a gap. Those
// bytes may quote a message, so more is asked of a start line here than at a known boundary.
#pragma once

#include "core/base/span.h"
#include "decode/http1/event.h"

// Some bytes of one read.
typedef struct {
    HttpEvent event;
    bool at_start; // they are its first
} ReadPart;

typedef struct {
    HttpSide from;
    bool after_gap;      // this may be the middle of a body: only the start of a read will do
    uint64_t not_before; // an event number: a response cannot come before its request
} ResyncTarget;

typedef struct {
    uint64_t skipped; // bytes before the message
    Span bytes;       // its start line and perhaps its headers; valid until the resync is reset
    ReadPart first;
} ResyncResult;

// A zeroed Resync is ready. It holds a bounded number of bytes.
typedef struct {
    GString *held;
    GArray *marks;   // where in `held` each read begins
    uint64_t passed; // bytes no longer held
    size_t line_start;
    bool has_candidate; // a status line in the middle of a read, whose headers are being checked
    size_t candidate;
} Resync;

// Takes bytes off `bytes`, up to the end of what it finds. Reset it once it has found one.
bool resync_feed(Resync *resync, ResyncTarget target, Span *bytes, ReadPart part,
                 ResyncResult *found);

// Returns the number of bytes that it was fed.
uint64_t resync_reset(Resync *resync);
