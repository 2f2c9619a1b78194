// A scratch file gives back all that was put, or nothing at all.
#include "core/base/scratch_file.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>

#include <cmocka.h>

static void test_strings_come_back_in_each_reading(void **state G_GNUC_UNUSED) {
    g_auto(Arena) arena = {0};
    ScratchFile scratch = {0};
    const Span strings[] = {SPAN("one"), SPAN_ABSENT, SPAN(""), SPAN("t\0wo")};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        scratch_file_put(&scratch, strings[i]);
    for (int reading = 0; reading < 2; reading++) {
        scratch_file_rewind(&scratch);
        for (size_t i = 0; i < G_N_ELEMENTS(strings); i++) {
            Span found = scratch_file_next(&scratch, &arena);
            assert_true(span_equal(found, strings[i]) && !found.ptr == !strings[i].ptr);
        }
        assert_null(scratch_file_next(&scratch, &arena).ptr);
    }
    scratch_file_clear(&scratch);
}

// The smaller count fails only when the buffer is flushed, at the rewind.
static void test_a_full_disk_loses_them_all(void **state G_GNUC_UNUSED) {
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    for (size_t count = 100; count <= 10000; count *= 100) {
        g_auto(Arena) arena = {0};
        ScratchFile scratch = {0};
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){500, usual.rlim_max});
        bool is_allowed = scratch_space_allows(501);
        for (size_t i = 0; i < count; i++)
            scratch_file_put(&scratch, SPAN("some bytes"));
        scratch_file_rewind(&scratch);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_false(is_allowed);
        assert_null(scratch_file_next(&scratch, &arena).ptr);
        scratch_file_clear(&scratch);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_strings_come_back_in_each_reading),
                                       cmocka_unit_test(test_a_full_disk_loses_them_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
