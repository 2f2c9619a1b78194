// XXH3-64, with the widest vectors that the processor and the library have.
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t checksum_of(const void *bytes, size_t len, uint64_t seed);
