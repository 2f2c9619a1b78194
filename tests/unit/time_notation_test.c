#include "decode/time/notation.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define NOW "2026-12-27T09:46:30Z"
#define AT_SECOND "2026-12-27T09:46:01Z", SECOND_US
#define AT_MINUTE "2026-12-27T09:46:00Z", MINUTE_US
#define ON_DAY "2026-12-27T00:00:00Z", DAY_US

static int64_t us_of(const char *iso) {
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(iso, NULL);
    return g_date_time_to_unix(time) * SECOND_US + g_date_time_get_microsecond(time);
}

static void assert_period(const char *text, Reading reading, const char *from, int64_t len_us) {
    Time time = time_of(span_of_string(text));
    Period period = {0};
    if (time_period(&time, reading, us_of(NOW), &period) != (from != NULL))
        fail_msg("%s %s reading %d", text, from ? "lacks" : "has", reading);
    if (from && (period.from_us != us_of(from) || period.to_us - period.from_us != len_us))
        fail_msg("%s is %g s off, and lasts %g s", text,
                 (double)(period.from_us - us_of(from)) / 1e6,
                 (double)(period.to_us - period.from_us) / 1e6);
}

static const struct {
    Notation notation;
    const char *text;
    const char *from;
    int64_t len_us;
} times[] = {
    {NOTATION_HTTP, "Sun, 27 Dec 2026 09:46:01 GMT", AT_SECOND},
    {NOTATION_HTTP, "Sun, 27-Dec-2026 09:46:01 UTC", AT_SECOND},
    {NOTATION_HTTP, "Sunday, 27-Dec-26 09:46:01 GMT", AT_SECOND},
    {NOTATION_HTTP, "Sun, 27 Dec 2026 10:46:01 +0100 (CET)", AT_SECOND},
    {NOTATION_HTTP, "Sun, 27 Dec 26 04:46 EST", AT_MINUTE},
    {NOTATION_HTTP, "27 Dec 2026 09:46:01 -0000", AT_SECOND},
    {NOTATION_HTTP, "Sun%2C+27+Dec+2026+09%3A46%3A01+GMT", AT_SECOND},
    {NOTATION_HTTP, "Mon Dec  7 09:46:01 2026", "2026-12-07T09:46:01Z", SECOND_US},
    {NOTATION_ISO, "2026-12-27T09:46:01.500Z", "2026-12-27T09:46:01.5Z", 1000},
    {NOTATION_ISO, "2026-12-27t09:46:01.250000999z", "2026-12-27T09:46:01.25Z", 1},
    {NOTATION_ISO, "2026-12-27T15:16+05:30", AT_MINUTE},
    {NOTATION_ISO, "2026-12-27T01:46:01-08", AT_SECOND},
    {NOTATION_ISO, "2026-12-27T09%3A46%3a01Z", AT_SECOND},
    {NOTATION_ISO, "2026-12-27T10:46:01\\u002B01:00", AT_SECOND},
    {NOTATION_ISO, "0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z", SECOND_US},
    {NOTATION_ISO_LOCAL, "2026-12-27T09:46:01", AT_SECOND},
    {NOTATION_SQL, "2026-12-27 09:46:01+00", AT_SECOND},
    {NOTATION_SQL, "2026-12-27%2009%3A46", AT_MINUTE},
    {NOTATION_SQL, "2026-12-27 10:46:01 +0100 CET", AT_SECOND},
    {NOTATION_SQL, "2026-12-27 09:46:01 UTC", AT_SECOND},
    {NOTATION_ISO_BASIC, "20261227T094601Z", AT_SECOND},
    {NOTATION_ISO_BASIC, "20261227-094601", AT_SECOND},
    {NOTATION_ISO_BASIC, "2026-12-27_09-46-01", AT_SECOND},
    {NOTATION_DATE, "2026-12-27", ON_DAY},
    {NOTATION_NUMERIC, "2026/12/27 09:46", AT_MINUTE},
    {NOTATION_NUMERIC, "2026\\/12\\/27 09:46", AT_MINUTE},
    {NOTATION_NUMERIC, "27.12.2026", ON_DAY},
    {NOTATION_NUMERIC, "27.12.26, 09:46", AT_MINUTE},
    {NOTATION_NUMERIC, "27/12/2026 09:46:01", AT_SECOND},
    {NOTATION_NUMERIC, "12/27/26, 9:46\u202fAM", AT_MINUTE},
    {NOTATION_NUMERIC, "2026-12-27 12:05 am", "2026-12-27T00:05:00Z", MINUTE_US},
    {NOTATION_WORDS, "Dec. 27, 2026, 9:46 a.m.", AT_MINUTE},
    {NOTATION_WORDS, "Dec. 27, 2026, 9 p.m.", "2026-12-27T21:00:00Z", HOUR_US},
    {NOTATION_WORDS, "Sept. 1, 2026, noon", "2026-09-01T12:00:00Z", MINUTE_US},
    {NOTATION_WORDS, "March 1, 2026, midnight", "2026-03-01T00:00:00Z", MINUTE_US},
    {NOTATION_WORDS, "Sunday, December 27th, 2026 at 9:46am", AT_MINUTE},
    {NOTATION_WORDS, "Sunday 27th December", ON_DAY},
    {NOTATION_WORDS, "27/Dec/2026:10:46:01 +0100", AT_SECOND},
    {NOTATION_WORDS, "27-Dec-2026 09:46", AT_MINUTE},
    {NOTATION_WORDS, "2026-Dec-27 09:46:01", AT_SECOND},
    {NOTATION_WORDS, "27 Dec 26 09:46 UTC", AT_MINUTE},
    {NOTATION_WORDS, "09:46, 27 December 2026", AT_MINUTE},
    {NOTATION_WORDS, "Sun Dec 27 10:46:01 CET 2026", AT_SECOND},
    {NOTATION_WORDS, "Sun Dec 27 10:46:01 2026 +0100", AT_SECOND},
    {NOTATION_WORDS, "Sun Dec 27 10:46:01 +0100 2026", AT_SECOND},
    {NOTATION_WORDS, "Sun Dec 27 2026 10:46:01 GMT+0100 (Central European Time)", AT_SECOND},
    {NOTATION_WORDS, "Jan  2 09:46:01", "2027-01-02T09:46:01Z", SECOND_US},
    {NOTATION_WORDS, "Feb 29", "2028-02-29T00:00:00Z", DAY_US},
    {NOTATION_WORDS, "February 2026", "2026-02-01T00:00:00Z", 28 * DAY_US},
    {NOTATION_OF_DAY, "09:46", AT_MINUTE},
    {NOTATION_OF_DAY, "10:46:01 AM GMT+1", AT_SECOND},
    {NOTATION_OF_DAY, "11:46:01 PM", "2026-12-26T23:46:01Z", SECOND_US},
    {NOTATION_OF_DAY, "noon", "2026-12-27T12:00:00Z", MINUTE_US},
    {NOTATION_RELATIVE, "today at 09:46", AT_MINUTE},
    {NOTATION_RELATIVE, "Yesterday, 9:46 pm", "2026-12-26T21:46:00Z", MINUTE_US},
    {NOTATION_RELATIVE, "yesterday", "2026-12-25T09:46:30Z", 2 * DAY_US},
    {NOTATION_RELATIVE, "just now", "2026-12-27T09:45:30Z", 2 * MINUTE_US},
    {NOTATION_RELATIVE, "a few seconds ago", "2026-12-27T09:45:30Z", 2 * MINUTE_US},
    {NOTATION_RELATIVE, "less than a minute ago", "2026-12-27T09:45:30Z", 2 * MINUTE_US},
    {NOTATION_RELATIVE, "a minute ago", "2026-12-27T09:44:30Z", 2 * MINUTE_US},
    {NOTATION_RELATIVE, "about 1 hour ago", "2026-12-27T07:46:30Z", 2 * HOUR_US},
    {NOTATION_RELATIVE, "5m ago", "2026-12-27T09:40:30Z", 2 * MINUTE_US},
    {NOTATION_RELATIVE, "2\u00a0hours, 3\u00a0minutes ago", "2026-12-27T07:42:30Z", 2 * MINUTE_US},
    {NOTATION_RELATIVE, "in 3 days", "2026-12-29T09:46:30Z", 2 * DAY_US},
    {NOTATION_RELATIVE, "an hour from now", NOW, 2 * HOUR_US},
    {NOTATION_RELATIVE, "last week", "2026-12-13T09:46:30Z", 14 * DAY_US},
};

static void a_time_is_read_alone_and_in_a_sentence(void **state G_GNUC_UNUSED) {
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autofree char *sentence = g_strconcat(times[i].text, ", 970 coins", NULL);
        Time time = time_at_start(span_of_string(sentence));
        if (time.notation != times[i].notation || time.len != strlen(times[i].text))
            fail_msg("%.*s| is %s, in %s", (int)time.len, sentence, notation_name(time.notation),
                     sentence);
        assert_period(times[i].text, READING_UTC, times[i].from, times[i].len_us);
    }
}

static void some_times_must_be_the_whole_text(void **state G_GNUC_UNUSED) {
    static const struct {
        Notation notation;
        const char *text;
        const char *from;
        int64_t len_us;
    } wholes[] = {{NOTATION_RELATIVE, "now", "2026-12-27T09:45:30Z", 2 * MINUTE_US},
                  {NOTATION_YEAR, "2026", "2026-01-01T00:00:00Z", 365 * DAY_US},
                  {NOTATION_ISO_BASIC, "20261227", ON_DAY},
                  {NOTATION_ISO_BASIC, "20261227094601", AT_SECOND},
                  {NOTATION_SECONDS, "1798364761", AT_SECOND},
                  {NOTATION_SECONDS, "1798364761.25", "2026-12-27T09:46:01.25Z", 10000},
                  {NOTATION_MILLISECONDS, "1798364761250.0", "2026-12-27T09:46:01.25Z", 100},
                  {NOTATION_MICROSECONDS, "1798364761250000", "2026-12-27T09:46:01.25Z", 1},
                  {NOTATION_NANOSECONDS, "1798364761250000999", "2026-12-27T09:46:01.25Z", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(wholes); i++) {
        Span text = span_of_string(wholes[i].text);
        assert_int_equal(time_at_start(text).notation, NOTATION_NONE);
        assert_int_equal(time_of(text).notation, wholes[i].notation);
        assert_period(text.ptr, READING_UTC, wholes[i].from, wholes[i].len_us);
    }
}

static void a_short_text_is_refused_only_if_it_is_no_time(void **state G_GNUC_UNUSED) {
    static const char *const accepted[] = {
        "NOW",    "%6Eow",    "\\u006eow", "n%6fw",    "1900",         "2200",          "9pm",
        "1d ago", "a d ago",  "An h ago",  "in 1s",    "NOON",         "May 5",         "1/2/26",
        "today",  "19000101", "22001231",  "just now", "202612270946", "22001231235959"};
    static const char *const refused[] = {"n",    "no",    "%",    "\\",       "a",       "in",
                                          "2",    "20",    "202",  "1899",     "2201",    "20261",
                                          "0026", "2026x", "now ", "18991231", "20261301"};
    for (size_t i = 0; i < G_N_ELEMENTS(accepted); i++) {
        if (!time_of(span_of_string(accepted[i])).notation)
            fail_msg("%s is not read as a time", accepted[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        if (time_of(span_of_string(refused[i])).notation)
            fail_msg("%s is read as a time", refused[i]);
    }
    assert_int_equal(time_of(SPAN_ABSENT).notation, NOTATION_NONE);
}

static void a_time_takes_nothing_that_follows_it(void **state G_GNUC_UNUSED) {
    static const char *const cases[][2] = {{"2026-12-27 09:46:01", ",970"},
                                           {"2026-12-27 09:46", " -9700"},
                                           {"09:46", "-10:30"},
                                           {"Dec 27", ", 9700"},
                                           {"09:46", " amber"},
                                           {"09:46", " west"},
                                           {"2026-12-27", "+01:00"},
                                           {"20261227-094601", ".zip"},
                                           {"2026/12/27", "/7"},
                                           {"09:46 UTC", " (late)"},
                                           {"Dec 27, 2026 09:46", " 2000"},
                                           {"in 3 days", ", 2 more"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(cases[i][0], cases[i][1], NULL);
        if (time_at_start(span_of_string(text)).len != strlen(cases[i][0]))
            fail_msg("%s", text);
    }
}

static void a_random_suffix_does_not_change_the_notation(void **state G_GNUC_UNUSED) {
    const char *names[] = {"2026-12-27T09:46:01.f53a.log", "2026-12-27T09:46:01.5f3a.log"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Time time = time_at_start(span_of_string(names[i]));
        assert_int_equal(time.notation, NOTATION_ISO_LOCAL);
        assert_int_equal(time.len, strlen("2026-12-27T09:46:01"));
    }
}

static void ordinary_text_is_no_time(void **state G_GNUC_UNUSED) {
    static const char *const texts[] = {"",
                                        "1.2.3",
                                        "10.11.12",
                                        "2026.1.2",
                                        "1.2.2026.5",
                                        "10.0.0.1",
                                        "127.0.0.1:8080",
                                        "1:8080",
                                        "16:9",
                                        "1:100",
                                        "3/4",
                                        "May",
                                        "Monday",
                                        "Marc 5",
                                        "5 maybe",
                                        "May 1.5",
                                        "3 minutes",
                                        "in 5 ms",
                                        "12345678-1234-4234-8234-123456789012",
                                        "20261227-0946-4234",
                                        "00:11:22:aa:bb:cc",
                                        "9700",
                                        "2026-02-31",
                                        "2026-12-270",
                                        "2026-12-27T99:99:99Z",
                                        "2026-12-27T09:46:99Z",
                                        "13/13/2026",
                                        "24:00",
                                        "13 pm",
                                        "Monday, December 27, 2026",
                                        "999999999",
                                        "17983647610",
                                        "9798364761",
                                        "1798364761.",
                                        "__REDACTED_12__",
                                        "nowhere",
                                        "todays"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        Span text = span_of_string(texts[i]);
        if (time_at_start(text).notation || time_of(text).notation)
            fail_msg("%s is read as a time", texts[i]);
    }
}

static void a_time_may_have_other_readings(void **state G_GNUC_UNUSED) {
    assert_period("2026-12-27 04:46", READING_LOCAL, AT_MINUTE);
    assert_period("2026-07-01 05:46", READING_LOCAL, "2026-07-01T09:46:00Z", MINUTE_US);
    assert_period("2026-03-08", READING_LOCAL, "2026-03-08T05:00:00Z", 23 * HOUR_US);
    assert_period("today at 4:46", READING_LOCAL, AT_MINUTE);
    assert_period("01/02/2027", READING_UTC, "2027-01-02T00:00:00Z", DAY_US);
    assert_period("01/02/2027", READING_SWAPPED, "2027-02-01T00:00:00Z", DAY_US);
    assert_period("01.02.2027", READING_SWAPPED_LOCAL, "2027-01-02T05:00:00Z", DAY_US);
    assert_period("27/12/2026", READING_SWAPPED, ON_DAY);
    assert_period("12/27/2026", READING_SWAPPED, NULL, 0);
    assert_period("2027/01/02", READING_SWAPPED, NULL, 0);
    assert_period(NOW, READING_LOCAL, NULL, 0);
    assert_period("1798364761", READING_LOCAL, NULL, 0);
    assert_period("5m ago", READING_LOCAL, NULL, 0);
}

static void a_moved_time_is_written_the_same_way(void **state G_GNUC_UNUSED) {
    static const char *const cases[][2] = {
        {"Sun, 27 Dec 2026 09:46:01 GMT", "Fri, 01 Jan 2027 09:46:02 GMT"},
        {"Sunday, 27-Dec-26 09:46:01 GMT", "Friday, 01-Jan-27 09:46:02 GMT"},
        {"Mon, 7 Dec 2026 09:46 +0100", "Sat, 12 Dec 2026 09:46 +0100"},
        {"Sun Dec 27 09:46:01 2026", "Fri Jan  1 09:46:02 2027"},
        {"2026-12-27T09:46:59.750-08:00", "2027-01-01T09:47:01.250-08:00"},
        {"2026-12-27T09%3A46%3A01.000000789Z", "2027-01-01T09%3A46%3A02.500000789Z"},
        {"2026-12-27 09:46:01 +0000 UTC", "2027-01-01 09:46:02 +0000 UTC"},
        {"20261227T094601Z", "20270101T094602Z"},
        {"2026-12-27", "2027-01-01"},
        {"20261227", "20270101"},
        {"1798364761", "1798796762"},
        {"1798364761.25", "1798796762.75"},
        {"1798364761000000789", "1798796762500000789"},
        {"9999-12-31", ""},
        {"2026/12/27", ""},
        {"Dec 27", ""},
        {"09:46", ""},
        {"today", ""},
        {"2026", ""},
        {"2026-12-27 and more", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        bool moved = time_append_moved(out, span_of_string(cases[i][0]), 5 * DAY_US + 1500000);
        assert_string_equal(out->str, cases[i][1]);
        assert_int_equal(moved, out->len > 0);
    }
    g_autoptr(GString) out = g_string_new(NULL);
    time_append_moved(out, SPAN("2027-01-01T00:00:00.0"), -1);
    assert_string_equal(out->str, "2026-12-31T23:59:59.9");
}

static void each_notation_has_its_own_name(void **state G_GNUC_UNUSED) {
    for (Notation notation = 0; notation <= NOTATION_NANOSECONDS; notation++)
        assert_int_equal(notation_named(span_of_string(notation_name(notation))), notation);
    assert_int_equal(notation_named(SPAN("sundial")), NOTATION_NONE);
}

static void every_century_has_its_leap_days(void **state G_GNUC_UNUSED) {
    for (int year = 1; year <= 9999; year += 3) {
        g_autofree char *text = g_strdup_printf("%04d-03-01T00:00:00Z", year);
        assert_period(text, READING_UTC, text, SECOND_US);
    }
}

static void a_time_that_comes_again_is_read_alike(void **state G_GNUC_UNUSED) {
    for (int i = 0; i < 100; i++) {
        int day = 1 + i * i % 7;
        g_autofree char *text = g_strdup_printf("1970-%02d-%02d", 1 + i % 2, day);
        Time time = time_of(span_of_string(text));
        Period period;
        assert_true(time_period(&time, READING_UTC, 0, &period));
        assert_int_equal(period.from_us, (i % 2 * 31 + day - 1) * G_TIME_SPAN_DAY);
        assert_int_equal(time_of((Span){text, strlen("1970-0")}).notation, NOTATION_NONE);
    }
}

int main(void) {
    g_setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", TRUE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_is_read_alone_and_in_a_sentence),
        cmocka_unit_test(some_times_must_be_the_whole_text),
        cmocka_unit_test(a_short_text_is_refused_only_if_it_is_no_time),
        cmocka_unit_test(a_time_takes_nothing_that_follows_it),
        cmocka_unit_test(a_random_suffix_does_not_change_the_notation),
        cmocka_unit_test(ordinary_text_is_no_time),
        cmocka_unit_test(every_century_has_its_leap_days),
        cmocka_unit_test(a_time_may_have_other_readings),
        cmocka_unit_test(a_time_that_comes_again_is_read_alike),
        cmocka_unit_test(a_moved_time_is_written_the_same_way),
        cmocka_unit_test(each_notation_has_its_own_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
