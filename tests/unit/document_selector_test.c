#include "decode/document/selector.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Each element's first attribute is a letter to know it by.
static const char page[] = "<div n=a id=top class='box  wide'><div n=b><p n=c class=md:flex>"
                           "<a n=d href='/x.png?a b' data-j='{\"p\":{}}'>p</a></p></div></div>"
                           "<input n=e disabled>";

static void append_matches(GString *out, const Selector *selector, const Node *node) {
    if (selector_matches(selector, node))
        span_append(out, node->first->text);
    for (const Node *child = node->first; child; child = child->next)
        append_matches(out, selector, child);
}

static void a_selector_picks_its_elements(void **state G_GNUC_UNUSED) {
    static const char *const cases[][2] = {{"*", "abcde"},
                                           {" DIV ", "ab"},
                                           {"p", "c"},
                                           {"#top", "a"},
                                           {"#TOP", ""},
                                           {"div.wide.box", "a"},
                                           {".wid", ""},
                                           {".md\\:flex", "c"},
                                           {"[disabled]", "e"},
                                           {"[ N = b ]", "b"},
                                           {"[disabled='']", "e"},
                                           {"[href^='/x']", "d"},
                                           {"[href^='']", ""},
                                           {"[href$=\"a b\"]", "d"},
                                           {"[href*=png]", "d"},
                                           {"[href~=b]", "d"},
                                           {"[href=b]", ""},
                                           {"div a", "d"},
                                           {"div > a", ""},
                                           {"div>*", "bc"},
                                           {"#top > div a", "d"},
                                           {"#top > p a", ""},
                                           {"div div div", ""},
                                           {"* > input", ""},
                                           {"div .box", ""},
                                           {"input, div p ,#top", "ace"}};
    g_auto(Arena) arena = {0};
    const Node *root = document_parse(&arena, SPAN("text/html"), span_of_string(page), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Selector *selector = selector_parse(&arena, span_of_string(cases[i][0]), NULL);
        assert_non_null(selector);
        g_autoptr(GString) found = g_string_new(NULL);
        append_matches(found, selector, root);
        if (strcmp(found->str, cases[i][1]) != 0)
            fail_msg("%s picks '%s'", cases[i][0], found->str);
    }
}

static void an_error_names_what_cannot_be_read(void **state G_GNUC_UNUSED) {
    static const char *const cases[][2] = {
        {"", "ends too soon"},        {"a >", "ends too soon"}, {"a,", "ends too soon"},
        {"a:hover", "read ':hover'"}, {"a + b", "read '+ b'"},  {"a[b|=c]", "read '[b|=c]'"},
        {"[a='b]", "read '[a='b]'"},  {"a.", "read '.'"},       {"[a]b", "read 'b'"},
        {"> a", "read '> a'"},        {"#\\31", "read '#\\31'"}};
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(selector_parse(&arena, span_of_string(cases[i][0]), &error));
        assert_non_null(strstr(error->message, cases[i][1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_selector_picks_its_elements),
                                       cmocka_unit_test(an_error_names_what_cannot_be_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
