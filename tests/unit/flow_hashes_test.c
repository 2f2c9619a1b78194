// The tables of hashes hold what they were given, however they have grown.
#include "core/base/hash_map.h"
#include "model/flow/hash_filter.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static uint64_t hash_of_number(uint64_t number) {
    return span_hash((Span){(const char *)&number, sizeof number});
}

static void test_a_map_and_a_set(void **state G_GNUC_UNUSED) {
    HashMap map = {0};
    HashMap set = {0};
    for (uint64_t i = 0; i < 5000; i++) {
        assert_false(hash_map_has(&set, hash_of_number(i)));
        assert_int_equal(hash_map_get(&map, hash_of_number(i)), 0);
        hash_map_add(&set, hash_of_number(i));
        hash_map_add(&set, hash_of_number(i / 2));
        *hash_map_at(&map, hash_of_number(i)) += i;
        assert_int_equal(set.count, i + 1);
        assert_int_equal(hash_map_get(&map, hash_of_number(i / 2)), i / 2);
    }
    hash_map_add(&set, 0);
    assert_true(hash_map_has(&set, 0));
    hash_map_clear(&map);
    hash_map_clear(&set);
}

static void test_a_filter_past_its_first_words(void **state G_GNUC_UNUSED) {
    g_autofree HashFilter *filter = hash_filter_new();
    for (uint64_t i = 0; i < 2 * HASH_FILTER_FIRST_HASHES; i++) {
        hash_filter_add(filter, hash_of_number(i));
        assert_true(hash_filter_may_hold(filter, hash_of_number(i)));
        assert_true(hash_filter_may_hold(filter, hash_of_number(i / 2)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_map_and_a_set),
        cmocka_unit_test(test_a_filter_past_its_first_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
