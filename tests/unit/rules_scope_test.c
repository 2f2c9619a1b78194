#include "model/rules/rules.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "rules_text.h"

#define REQUEST(verb, target) (&(Message){.method = SPAN(verb), .path = SPAN(target)})

static void skip_takes_a_method_or_any(void **state G_GNUC_UNUSED) {
    g_autoptr(Rules) rules =
        rules_of("[replay]\nskip = get /metrics, /jobs/{id}\n[endpoints]\npath = /a");
    assert_true(rules_skip(rules, REQUEST("GET", "/metrics")));
    assert_true(rules_skip(rules, REQUEST("PUT", "/jobs/7")));
    assert_false(rules_skip(rules, REQUEST("POST", "/metrics")));
    assert_false(rules_skip(rules, REQUEST("GET", "/a")));
}

static void a_section_may_name_an_action(void **state G_GNUC_UNUSED) {
    g_autoptr(Rules) rules = rules_of("[compare POST /rpc  tools/*]\nignore = a\n"
                                      "[compare POST /rpc]\nignore = a");
    assert_string_equal(rules_at(rules, 0)->endpoint.ptr, "/rpc");
    assert_true(rule_applies(rules_at(rules, 0), REQUEST("POST", "/rpc"), SPAN("tools/list")));
    assert_false(rule_applies(rules_at(rules, 0), REQUEST("POST", "/rpc"), SPAN("dice")));
    assert_false(rule_applies(rules_at(rules, 0), REQUEST("POST", "/rpc"), SPAN_ABSENT));
    assert_null(rules_at(rules, 1)->action.ptr);
    assert_true(rule_applies(rules_at(rules, 1), REQUEST("POST", "/rpc"), SPAN("dice")));
}

static void a_template_may_hold_a_space(void **state G_GNUC_UNUSED) {
    g_autoptr(Rules) rules = rules_of("[compare GET /trade/{trade id}]\nignore = a\n"
                                      "[compare GET /my file/{id}]\nignore = a");
    assert_true(rule_applies(rules_at(rules, 0), REQUEST("GET", "/trade/7"), SPAN_ABSENT));
    assert_true(rule_applies(rules_at(rules, 1), REQUEST("GET", "/my file/7"), SPAN_ABSENT));
    assert_false(rule_applies(rules_at(rules, 1), REQUEST("GET", "/my"), SPAN_ABSENT));
}

static void a_selector_is_one_item(void **state G_GNUC_UNUSED) {
    g_autoptr(Rules) rules =
        rules_of("[compare]\nignore = a, css(p #b, [c=\") ;\"]), 'css(d, e)' # f)");
    assert_string_equal(rules_at(rules, 1)->pattern.ptr, "css(p #b, [c=\") ;\"])");
    assert_string_equal(rules_at(rules, 2)->pattern.ptr, "css(d, e)");
    assert_int_equal(rules_at(rules, 3)->line, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(skip_takes_a_method_or_any),
                                       cmocka_unit_test(a_section_may_name_an_action),
                                       cmocka_unit_test(a_template_may_hold_a_space),
                                       cmocka_unit_test(a_selector_is_one_item)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
