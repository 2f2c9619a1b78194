#include "drive/hosts/host.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_fails(const char *command, const char *cause) {
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    HostConfig config = {.name = "old", .sign = command};
    assert_false(host_sign(&config, NULL, SPAN("GET /"), out, &error));
    assert_non_null(strstr(error->message, cause));
    assert_int_equal(out->len, 0);
}

static void any_bytes_pass_through(void **state G_GNUC_UNUSED) {
    enum {
        MORE_THAN_A_PIPE_HOLDS = 1 << 20
    };
    g_autofree char *zeros = g_malloc0(MORE_THAN_A_PIPE_HOLDS);
    g_autoptr(GString) out = g_string_new(NULL);
    HostConfig config = {.name = "old", .sign = "printf %s \"$PORT $STATE \"; cat"};
    Host host = {.address = &(Address){.port = 81}, .state = "/s"};
    assert_true(host_sign(&config, &host, (Span){zeros, MORE_THAN_A_PIPE_HOLDS}, out, NULL));
    assert_string_equal(out->str, "81 /s ");
    assert_int_equal(out->len, strlen("81 /s ") + MORE_THAN_A_PIPE_HOLDS);
}

static void a_failure_quotes_the_command(void **state G_GNUC_UNUSED) {
    assert_fails("cat; echo no key >&2; exit 3", "exited with status 3\n  | no key");
    assert_fails("echo oops >&2", "printed nothing, but must print the whole request to send\n");
    assert_fails("yes", "printed more than");
    g_setenv("OFCAP_HOST_TIMEOUT", "1", TRUE);
    assert_fails("sleep 600", "did not end within 1 s");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_bytes_pass_through),
                                       cmocka_unit_test(a_failure_quotes_the_command)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
