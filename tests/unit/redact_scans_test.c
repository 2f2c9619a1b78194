// The scans that take several bytes at a step miss nothing at a step's edge.
#include "decode/values/long_runs.h"
#include "decode/values/name_filter.h"
#include "sanitise/redact/echo.h"
#include "sanitise/redact/formats.h"
#include "sanitise/redact/secrets.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "narrow_cpu.h"

static void assert_found_at_every_offset(const char *value, char filler) {
    Secrets *secrets = secrets_new();
    const Secret *secret = secrets_add(secrets, span_of_string(value), true);
    for (size_t before = 0; before < 130; before++) {
        for (size_t after = 0; after < 70; after += after < 12 ? 1 : 13) {
            g_autofree char *text = g_strnfill(before + strlen(value) + after, filler);
            memmove(text + before, value, strlen(value));
            for (size_t from = 0; from <= before + 1; from++) {
                size_t at = from;
                const Secret *found = secrets_search(secrets, span_of_string(text), &at);
                assert_ptr_equal(found, from <= before ? secret : NULL);
                assert_int_equal(at, MAX(from, before));
            }
        }
    }
    secrets_free(secrets);
}

static void test_an_echo_is_found_at_every_offset(void **state) {
    (void)state;
    assert_found_at_every_offset("hunter22", ' ');
    assert_found_at_every_offset("hunter22", 'u');
    assert_found_at_every_offset("h\xc3\xbcn\ter 2", '.');
}

static void test_a_broken_echo_is_found_at_every_offset(void **state) {
    (void)state;
    Secrets *secrets = secrets_new();
    secrets_add(secrets, SPAN("Zq81x7TkLm40"), true);
    static const char *const breaks[] = {"\n", "\r\n", "=\n", "=\r\n", "<br>", "<BR />"};
    // Breaks that follow no piece of the secret, and one that does.
    static const char *const earlier[] = {"", ".\n.<b>.\r\n>\r\n", "Zq\n "};
    for (size_t i = 0; i < G_N_ELEMENTS(breaks) * G_N_ELEMENTS(earlier); i++) {
        for (int before = 0; before < 200; before++) {
            g_autofree char *text =
                g_strdup_printf("%*sZq81x7%sTkLm40%*s", before, earlier[i / G_N_ELEMENTS(breaks)],
                                breaks[i % G_N_ELEMENTS(breaks)], before % 3 * 40, "");
            assert_true(holds_echo(secrets, span_of_string(text)));
        }
    }
    secrets_free(secrets);
}

static bool is_same(Span name, void *wanted) {
    return span_equal(name, span_of_string(wanted));
}

static void test_the_last_wanted_key_is_found_among_keys_that_end_like_it(void **state) {
    (void)state;
    static char letters[] = "abcdefghijklmnopqrstu";
    for (char *key = letters + 1; key[1]; key++) {
        g_autofree NameFilter *filter = g_new0(NameFilter, 1);
        filter->wants = is_same;
        filter->context = key;
        for (int padding = 0; padding < 70; padding++) {
            g_autoptr(GString) text = g_string_new(NULL);
            g_string_printf(text, "{\"%s\":1,\"%s\":2,\"%s\":", key, key - 1, key);
            size_t wanted_end = text->len;
            g_string_append_printf(text, "3,\"%s\":4,%*s\"%s\":5}", key - 1, padding, "", key + 1);
            assert_int_equal(name_filter_end(filter, span_of_buffer(text)), wanted_end);
        }
    }
}

static void test_the_filter_passes_a_time_but_no_name_that_ends_in_digits(void **state) {
    (void)state;
    static const struct {
        const char *text;
        size_t wanted_end;
    } cases[] = {{"[\"12:30:45\", \"at 2026-01-31T12:30:45.5+01:00\"]", 0},
                 {"[\"secret01:7f3a\"]", sizeof "[\"secret01"},
                 {"[\"api-key-01:7f3a\"]", sizeof "[\"api-key-01"},
                 {"{1password12:34}", sizeof "{1password12"}};
    g_autofree NameFilter *filter = g_new0(NameFilter, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(name_filter_end(filter, span_of_string(cases[i].text)),
                         cases[i].wanted_end);
}

static void test_a_long_run_is_found_whole_at_every_offset(void **state) {
    (void)state;
    static const struct {
        const char *run;
        bool is_long;
    } cases[] = {{"abcdefghijK", true},
                 {"Abcdefghij", false},
                 {"/a/abcdefghij-_+45/b", true},
                 {"/abcdefghij1234/abcdefghij1234", false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (int before = 0; before < 140; before++) {
            g_autofree char *text =
                g_strdup_printf("%*s%s%*s", before, "", cases[i].run, before % 3, "");
            size_t at = 0;
            Span run = long_run_next(span_of_string(text), &at);
            assert_ptr_equal(run.ptr, cases[i].is_long ? text + before : NULL);
            assert_int_equal(run.len, cases[i].is_long ? strlen(cases[i].run) : 0);
        }
    }
}

static Span next_run_bytewise(Span text, size_t *at) {
    while (*at < text.len) {
        size_t start = *at;
        bool has_capital = false;
        size_t longest_segment = 0;
        for (size_t segment = 0; is_run_byte(span_at(text, *at)); ++*at) {
            has_capital |= g_ascii_isupper(text.ptr[*at]);
            segment = text.ptr[*at] == '/' ? 0 : segment + 1;
            longest_segment = MAX(longest_segment, segment);
        }
        if (has_capital ? *at - start >= SHORTEST_LONG_RUN : longest_segment >= 15)
            return span_slice(text, start, *at);
        ++*at;
    }
    return SPAN_ABSENT;
}

static void test_long_runs_are_those_found_byte_by_byte(void **state) {
    (void)state;
    static const char rare[] = "AZ//// .@[`{:,\x80\xe1";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        size_t len = (size_t)g_rand_int_range(random, 1, 300);
        int rarity = g_rand_int_range(random, 2, 40);
        g_autofree char *bytes = g_malloc(len);
        for (size_t at = 0; at < len; at++)
            bytes[at] = *(g_rand_int_range(random, 0, rarity)
                              ? &"az09+-_"[g_rand_int_range(random, 0, 7)]
                              : &rare[g_rand_int_range(random, 0, sizeof rare)]);
        size_t at = (size_t)g_rand_int_range(random, 0, 2) * len / 3;
        size_t bytewise_at = at;
        for (Span run = SPAN(""); run.ptr;) {
            run = long_run_next((Span){bytes, len}, &at);
            Span expected = next_run_bytewise((Span){bytes, len}, &bytewise_at);
            assert_ptr_equal(run.ptr, expected.ptr);
            assert_int_equal(run.len, expected.len);
        }
    }
}

static void test_the_shortest_of_each_format_is_found_at_every_offset(void **state) {
    (void)state;
    static const struct {
        const char *lead;
        const char *found;
        Format format;
    } cases[] = {{"", "eyJhbGciOi.a.bc", FORMAT_JWT},
                 {"", "xoxb-1234567890", FORMAT_API_KEY},
                 {"basic ", "YTpi", FORMAT_BASIC},
                 {"", "{SHA}Zq81x7TkLm40Rw9vBc2NhY6s=", FORMAT_PASSWORD_HASH},
                 {"", "$1$a$Zq81x7TkLm40Rw9vBc2NhY", FORMAT_PASSWORD_HASH},
                 {"", "-----BEGIN PRIVATE KEY-----\nZq81x7TkLm40Rw9v\n-----END PRIVATE KEY-----",
                  FORMAT_PRIVATE_KEY},
                 {"@media ", "a@b.de", FORMAT_EMAIL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (int before = 0; before < 140; before++) {
            g_autofree char *text = g_strdup_printf("%*s%s%s%*s", before, "", cases[i].lead,
                                                    cases[i].found, before % 3 * 20, "");
            Format format = FORMAT_COUNT;
            Span found = formats_find(span_of_string(text), ~0U, &format);
            assert_true(span_equal(found, span_of_string(cases[i].found)));
            assert_int_equal(format, cases[i].format);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WIDE_AND_NARROW(test_an_echo_is_found_at_every_offset),
        WIDE_AND_NARROW(test_a_broken_echo_is_found_at_every_offset),
        WIDE_AND_NARROW(test_a_long_run_is_found_whole_at_every_offset),
        WIDE_AND_NARROW(test_long_runs_are_those_found_byte_by_byte),
        WIDE_AND_NARROW(test_the_shortest_of_each_format_is_found_at_every_offset),
        WIDE_AND_NARROW(test_the_last_wanted_key_is_found_among_keys_that_end_like_it),
        WIDE_AND_NARROW(test_the_filter_passes_a_time_but_no_name_that_ends_in_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
