// A header as nghttp2 takes it.
#pragma once

#include "core/base/span.h"

#include <nghttp2/nghttp2.h>

// It points to the spans' bytes, which nghttp2 copies when the field is submitted.
static inline nghttp2_nv http2_nv(Span name, Span value) {
    return (nghttp2_nv){(uint8_t *)name.ptr, (uint8_t *)(value.ptr ?: ""), name.len, value.len,
                        NGHTTP2_NV_FLAG_NONE};
}
