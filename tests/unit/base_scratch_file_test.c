// A scratch file gives back a string as it was put, or not at all.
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
        scratch_file_put(&scratch, i, strings[i]);
    for (int reading = 0; reading < 2; reading++) {
        scratch_file_rewind(&scratch);
        for (size_t i = 0; i < G_N_ELEMENTS(strings); i++) {
            Span found = scratch_file_next(&scratch, i, &arena);
            assert_true(span_equal(found, strings[i]) && !found.ptr == !strings[i].ptr);
        }
        assert_null(scratch_file_next(&scratch, 0, &arena).ptr);
    }
    scratch_file_clear(&scratch);
}

static void test_another_key_loses_only_that_string(void **state G_GNUC_UNUSED) {
    g_auto(Arena) arena = {0};
    ScratchFile scratch = {0};
    scratch_file_put(&scratch, 1, SPAN("one"));
    scratch_file_put(&scratch, 2, SPAN("two"));
    scratch_file_rewind(&scratch);
    assert_null(scratch_file_next(&scratch, 7, &arena).ptr);
    assert_true(span_equal(scratch_file_next(&scratch, 2, &arena), SPAN("two")));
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
        for (size_t i = 0; i < count; i++)
            scratch_file_put(&scratch, 0, SPAN("some bytes"));
        scratch_file_rewind(&scratch);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_null(scratch_file_next(&scratch, 0, &arena).ptr);
        scratch_file_clear(&scratch);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_strings_come_back_in_each_reading),
                                       cmocka_unit_test(test_another_key_loses_only_that_string),
                                       cmocka_unit_test(test_a_full_disk_loses_them_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
