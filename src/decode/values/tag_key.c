#include "decode/values/tag_key.h"

uint64_t tag_key_seeds[3];

__attribute__((constructor)) static void choose_tag_key_seeds(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(tag_key_seeds); i++)
        tag_key_seeds[i] = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
}
