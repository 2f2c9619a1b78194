#include "model/endpoint/endpoint.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool matches(const char *template, const char *path) {
    return endpoint_path_matches(span_of_string(template),
                                 &(Message){.path = span_of_string(path)});
}

static void wildcards_stay_within_a_segment(void **state G_GNUC_UNUSED) {
    assert_true(matches("/trade/{id}", "/Trade/7"));
    assert_true(matches("/trade/{tradeId}.json", "http://app.test/trade/a.b.json"));
    assert_true(matches("/game/fifa*/x", "/game/fifa/x"));
    assert_false(matches("/trade/{id}", "/trade/"));
    assert_false(matches("/trade/{id}", "/trade/7/bid"));
    assert_false(matches("/trade/*", "/trade"));
    assert_false(matches("/trade/{id}.json", "/trade/.json"));
}

static void a_path_matches_its_own_template(void **state G_GNUC_UNUSED) {
    static const char *const paths[] = {"/", "//a//7/", "/{a}/\xe9 %20/9.xml", "*", "host:443"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(GString) template = g_string_new(NULL);
        endpoint_append_template(template, &(Message){.path = span_of_string(paths[i])}, NULL);
        assert_true(matches(template->str, paths[i]));
    }
}

static void the_override_is_the_method(void **state G_GNUC_UNUSED) {
    Header override = {SPAN("x-http-method-override"), SPAN("put")};
    Message request = {.method = SPAN("POST"), .path = SPAN("/a"), .headers = {&override, 1}};
    assert_true(endpoint_matches(SPAN("PUT"), SPAN("/a"), &request));
    assert_true(endpoint_matches(SPAN_ABSENT, SPAN("/a"), &request));
    assert_false(endpoint_matches(SPAN("POST"), SPAN("/a"), &request));
    override.value = SPAN("not a method");
    assert_true(endpoint_matches(SPAN("POST"), SPAN("/a"), &request));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(wildcards_stay_within_a_segment),
                                       cmocka_unit_test(a_path_matches_its_own_template),
                                       cmocka_unit_test(the_override_is_the_method)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
