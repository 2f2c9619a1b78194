#include "wire/net/dial.h"
#include "wire/net/socket.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

static void each_form_is_understood(void **state G_GNUC_UNUSED) {
    static const char *const cases[][2] = {{"8080", "127.0.0.1:8080"},
                                           {"my_db.test:65535", "my_db.test:65535"},
                                           {"[::1]:81", "[::1]:81"},
                                           {"[fe80::1%eth0]:81", "[fe80::1%eth0]:81"},
                                           {"http://app.test:81", "app.test:81"},
                                           {"HTTP://app.test/", "app.test:80"},
                                           {"https://app.test", "app.test:443"},
                                           {"https://8443", "127.0.0.1:8443"},
                                           {"http://[::1]", "[::1]:80"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Address) address = address_parse("--to", cases[i][0], ADDRESS_TO_CONNECT, NULL);
        assert_non_null(address);
        assert_string_equal(address->text, cases[i][1]);
    }
}

static void other_text_is_refused_by_name(void **state G_GNUC_UNUSED) {
    static const char *const cases[] = {
        "",        "0",          "65536",     "99999999999999999999",
        "-1",      "host",       "host:",     ":80",
        "host:8x", "::1:80",     "[::1]",     "[::1:80",
        "[::1]80", "a b:80",     "ftp://a:1", "https://a/b",
        "http://", "http://a/b", "http://u@a"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(address_parse("--to", cases[i], ADDRESS_TO_CONNECT, &error));
        g_autofree char *start = g_strdup_printf("bad address '%s' for --to: ", cases[i]);
        assert_true(g_str_has_prefix(error->message, start));
    }
}

static void keep_cause(void *context, int fd, int cause) {
    *(int *)context = cause;
    if (fd >= 0)
        close(fd);
}

static int dial(Address *address) {
    uv_loop_t loop;
    int cause = -1;
    assert_int_equal(uv_loop_init(&loop), 0);
    dial_start(&loop, address, keep_cause, &cause);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    return cause;
}

static void each_address_of_a_name_is_tried(void **state G_GNUC_UNUSED) {
    g_autoptr(Address) address = address_parse("--listen", "0", ADDRESS_TO_LISTEN, NULL);
    assert_true(address_resolve(address, NULL));
    g_autoptr(GArray) fds = socket_listen(address, NULL);
    int listener = g_array_index(fds, int, 0);
    // Bound and not listening, so that it refuses and nobody else can take the port.
    int deaf = socket_new(address->resolved);
    assert_int_equal(bind(deaf, &address->resolved->any, socket_address_size(address->resolved)),
                     0);

    SocketAddress both[] = {socket_address_of(deaf), socket_address_of(listener)};
    Address name = {.resolved = both, .resolved_count = 2};
    assert_int_equal(dial(&name), 0);
    assert_int_equal(name.preferred, 1);
    assert_int_equal(shutdown(listener, SHUT_RDWR), 0);
    assert_int_equal(dial(&name), ECONNREFUSED);
    close(listener);
    close(deaf);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_form_is_understood),
                                       cmocka_unit_test(other_text_is_refused_by_name),
                                       cmocka_unit_test(each_address_of_a_name_is_tried)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
