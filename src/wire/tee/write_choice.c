#include "wire/tee/write_choice.h"

enum {
    DIRECT_SIZE_MIN = 64 * 1024,
    DIRECT_BACKLOG_MAX = 12,
    SLOW_BLOCK_US = 40 * 1000,
    DIRECT_REST_US = 5 * 1000 * 1000,
    CACHE_REST_US = 1000 * 1000
};

bool write_choice_is_direct(const WriteChoice *choice, size_t bytes, size_t backlog,
                            int64_t now_us) {
    return bytes >= DIRECT_SIZE_MIN && now_us >= choice->direct_from_us &&
           (backlog <= DIRECT_BACKLOG_MAX || now_us < choice->cached_from_us);
}

bool write_choice_is_brief(const WriteChoice *choice, size_t bytes) {
    return choice->direct_us_per_byte > 0 &&
           choice->direct_us_per_byte * (double)bytes <= SLOW_BLOCK_US;
}

void write_choice_note(WriteChoice *choice, DiskWrite write) {
    int64_t took_us = write.to_us - write.from_us;
    double us_per_byte = (double)took_us / (double)write.bytes;
    if (write.was_direct) {
        choice->direct_us_per_byte = us_per_byte;
        if (took_us > SLOW_BLOCK_US * (int64_t)write.blocks)
            choice->direct_from_us = write.to_us + DIRECT_REST_US;
    } else if (write.bytes >= DIRECT_SIZE_MIN && us_per_byte > choice->direct_us_per_byte) {
        choice->cached_from_us = write.to_us + CACHE_REST_US;
    }
}
