// Which request headers have another value nearly every time, as a counter or a signature has, and
// which keep theirs, as an API key does.
#pragma once

#include "core/message/message.h"

typedef struct HeaderUses HeaderUses;

HeaderUses *header_uses_new(void);
void header_uses_free(HeaderUses *uses);

// In the order of the recording. A counter may start again with each capture.
void header_uses_add(HeaderUses *uses, const Headers *headers, bool begins_capture);

typedef enum {
    HEADER_UNSEEN,
    HEADER_STEADY,
    HEADER_VARYING
} HeaderUse;

HeaderUse header_use(const HeaderUses *uses, Span name);
