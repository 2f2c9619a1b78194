// For a function whose speed depends on being a part of its caller, as a scan's does on its test.
#pragma once

#define ALWAYS_INLINE static inline __attribute__((always_inline))
