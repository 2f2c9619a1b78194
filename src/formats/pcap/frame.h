// One captured packet, with its link's header.
#pragma once

#include "core/base/span.h"

enum {
    FRAME_UNTIMED = -1
};

// The end of the year 9999: a damaged time must not overflow.
#define FRAME_LATEST_SECOND INT64_C(253402300799)

typedef struct {
    int link;           // a DLT_ number
    Span bytes;         // valid until the next frame is read
    size_t wire_length; // before the snap length cut it
    int64_t time_us;    // since the epoch, or FRAME_UNTIMED
} Frame;
