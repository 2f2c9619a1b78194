// An index gives back just the items that were added under a hash.
#include "core/base/hash_index.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    HASHES = 500,
    ITEMS_OF_EACH = 3
};

// They crowd the index's last slots, so searches go round its end.
static uint64_t crowded_hash(size_t number) {
    return UINT64_MAX - (number % 7 << 32) - number;
}

static void test_items_with_equal_and_crowded_hashes_are_all_found(void **state G_GNUC_UNUSED) {
    static int items[HASHES][ITEMS_OF_EACH];
    HashIndex index = {0};
    assert_null(hash_index_next(&index, crowded_hash(0), &(size_t){0}));
    for (size_t i = 0; i < (size_t)HASHES * ITEMS_OF_EACH; i++)
        hash_index_add(&index, crowded_hash(i % HASHES), &items[i % HASHES][i / HASHES]);
    for (size_t number = 0; number <= HASHES; number++) {
        size_t probes = 0;
        for (int *item; (item = hash_index_next(&index, crowded_hash(number), &probes));)
            *item += (int)number + 1;
    }
    for (size_t i = 0; i < (size_t)HASHES * ITEMS_OF_EACH; i++)
        assert_int_equal(items[i % HASHES][i / HASHES], i % HASHES + 1);
    hash_index_clear(&index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_items_with_equal_and_crowded_hashes_are_all_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
