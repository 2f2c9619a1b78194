// Blocks go past the page cache, unless the disk lags and the cache is quicker.
#include "wire/tee/write_choice.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    BLOCK = 1 << 20,
    LAGGING = 20 // blocks that wait
};

static const int64_t MS = 1000;

static WriteChoice after_writes(int64_t direct_us, int64_t cached_us) {
    WriteChoice choice = {0};
    write_choice_note(&choice, (DiskWrite){true, 4 * (size_t)BLOCK, 4, 0, 4 * direct_us});
    write_choice_note(&choice, (DiskWrite){false, BLOCK, 1, 400 * MS - cached_us, 400 * MS});
    return choice;
}

static void a_quick_cache_takes_only_a_backlog(void **state) {
    (void)state;
    WriteChoice choice = after_writes(3 * MS, MS / 4);
    assert_true(write_choice_is_direct(&choice, BLOCK, 1, 500 * MS));
    assert_false(write_choice_is_direct(&choice, BLOCK, LAGGING, 500 * MS));
    assert_false(write_choice_is_direct(&choice, 1000, 1, 500 * MS));
}

static void a_slow_cache_takes_no_backlog_for_a_while(void **state) {
    (void)state;
    WriteChoice choice = after_writes(MS, 3 * MS);
    assert_true(write_choice_is_direct(&choice, BLOCK, LAGGING, 500 * MS));
    assert_false(write_choice_is_direct(&choice, BLOCK, LAGGING, 2000 * MS));
}

static void a_very_slow_disk_is_left_to_the_cache_for_a_while(void **state) {
    (void)state;
    WriteChoice choice = after_writes(50 * MS, MS);
    assert_false(write_choice_is_direct(&choice, BLOCK, 1, 500 * MS));
    assert_true(write_choice_is_direct(&choice, BLOCK, 1, 6000 * MS));
}

static void blocks_go_together_only_to_a_disk_that_has_proved_quick(void **state) {
    (void)state;
    WriteChoice quick = after_writes(MS, MS);
    WriteChoice slow = after_writes(700 * MS, MS);
    assert_true(write_choice_is_brief(&quick, 8 * (size_t)BLOCK));
    assert_false(write_choice_is_brief(&slow, 2 * (size_t)BLOCK));
    assert_false(write_choice_is_brief(&(WriteChoice){0}, 2 * (size_t)BLOCK));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quick_cache_takes_only_a_backlog),
        cmocka_unit_test(a_slow_cache_takes_no_backlog_for_a_while),
        cmocka_unit_test(a_very_slow_disk_is_left_to_the_cache_for_a_while),
        cmocka_unit_test(blocks_go_together_only_to_a_disk_that_has_proved_quick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
