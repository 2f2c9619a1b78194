// Runs a test as on a processor without AVX2, so that both forms of a scan are tested on one
// machine. Include it after cmocka.
#pragma once

#include "core/base/wide_vector.h"

#ifdef __x86_64__
// What __builtin_cpu_supports reads, in libgcc and in compiler-rt alike.
extern struct { unsigned vendor, type, subtype, features[1]; } cpu_model __asm__("__cpu_model");

static unsigned real_cpu_features;

static int hide_cpu_features(void **state G_GNUC_UNUSED) {
    real_cpu_features = cpu_model.features[0];
    cpu_model.features[0] = 0;
    return cpu_is_wide() ? -1 : 0;
}

static int restore_cpu_features(void **state G_GNUC_UNUSED) {
    cpu_model.features[0] = real_cpu_features;
    return 0;
}

// For a list of cmocka's tests.
#define WIDE_AND_NARROW(test)                                                                      \
    cmocka_unit_test(test), {                                                                      \
#test "_narrowly", test, hide_cpu_features, restore_cpu_features, NULL                     \
    }
#else
#define WIDE_AND_NARROW(test) cmocka_unit_test(test)
#endif
