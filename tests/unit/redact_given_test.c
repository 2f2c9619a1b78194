// secrets.env reads back what was written, and reads the same as people save it.
#include "sanitise/redact/given.h"

#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// "NAME=value;" for each secret of a file with this text, or the error after the file's path.
static GString *reading_of(Span text) {
    g_autofree char *dir = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(dir, "secrets.env", NULL);
    assert_true(g_file_set_contents(path, text.ptr, (gssize)text.len, NULL));
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) secrets = given_secrets_read(&arena, dir, NULL, &error);
    GString *reading = g_string_new(error ? error->message + strlen(path) : "");
    for (guint i = 0; secrets && i < secrets->len; i++) {
        const GivenSecret *secret = &g_array_index(secrets, GivenSecret, i);
        if (secret->from != GIVEN_BY_FILE)
            continue;
        g_string_append_printf(reading, "%s=", secret->variable.ptr);
        span_append(reading, secret->value);
        g_string_append_c(reading, ';');
    }
    g_remove(path);
    g_rmdir(dir);
    return reading;
}

static void test_a_written_line_reads_back_here_and_in_a_shell(void **state) {
    (void)state;
    static const Span values[] = {SPAN_CONSTANT("a+b/c=="),     SPAN_CONSTANT(""),
                                  SPAN_CONSTANT(" it's #1 "),   SPAN_CONSTANT("$(id) `id` \\ \"~"),
                                  SPAN_CONSTANT("a\r\nb\nc\r"), SPAN_CONSTANT("\xff\0x")};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        given_secret_append_line(line, SPAN("P"), values[i]);
        g_autoptr(GString) reading = reading_of(span_of_buffer(line));
        assert_int_equal(reading->len, values[i].len + strlen("P=;"));
        assert_memory_equal(reading->str + strlen("P="), values[i].ptr, values[i].len);
        if (strlen(line->str) < line->len)
            continue;
        char *shell[] = {"/bin/sh", "-c",
                         g_string_append(line, "printf %s \"$OFCAP_SECRET_P\"")->str, NULL};
        g_autofree char *printed = NULL;
        assert_true(g_spawn_sync(NULL, shell, NULL, 0, NULL, NULL, &printed, NULL, NULL, NULL));
        assert_string_equal(printed, values[i].ptr);
    }
}

static void test_files_as_people_write_them(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"\xef\xbb\xbf# note\r\n\r\n export OFCAP_SECRET_A=x \r\nOFCAP_SECRET_B='1\r\n2'",
         "A=x;B=1\n2;"},
        {"OFCAP_SECRET_a-b = \"x\\\"y\\n\" # note\n", "A_B=x\"y\\n;"},
        {"OFCAP_SECRET_A=two words#1\nOFCAP_SECRET_A=2\n", "A=two words#1;A=2;"},
        {"OFCAP_SECRET_A=\nOFCAP_SECRET_B= # not set\n", ""},
        {"\nhunter2\n", ", line 2: expected OFCAP_SECRET_NAME=VALUE"},
        {"OFCAP_SECRET_A=it's\n", ", line 1: a quote is never closed; write a lone ' as \\'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) reading = reading_of(span_of_string(cases[i][0]));
        assert_string_equal(reading->str, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_written_line_reads_back_here_and_in_a_shell),
        cmocka_unit_test(test_files_as_people_write_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
