// A skim of markup or JSON finds what a visit to every value does, and gives it the same place. So
// does a search that recalls an earlier one.
#include "sanitise/redact/find_cache.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "narrow_cpu.h"
#include "rules_text.h"

enum {
    TEXTS = 6000,
    MOST_PIECES = 40
};

// Well formed or not, in any order.
static const char *const MARKUP[] = {
    "<div class=\"row\">", "</div>", "<DIV>", "<p>", "</p>", "<tr>", "</tr>", "<td>", "</td>",
    "<td>Password</td> <td>", "<th>cGFzc3dvcmQ=</th><td>", "<br>", "<img src=\"/a.png\" alt=x>",
    "<hr/>", "Your password is <b>", "</b>", "<a href=\"/items/7?tab=form\">",
    "<a href=\"/items/7?tab=form&amp;token=Zx81kQw02Lm7\">", "<a href='//ann:Zx81kQw02Lm7@host/'>",
    "<a title=\"a>b\" data-token=Zx81kQw02Lm7>", "<a title=\"a>b\">",
    "<a href=\"//Zx81kQw02Lm7Zx81kQw0@host/\">", " //Zx81kQw02Lm7Zx81kQw0@host ",
    // In pairs that differ only in what looks like a link's path.
    "<a href=\"/items\">", "<a href=\"//Zx81kQw02Lm7Zx81kQw0@host?a=b\">",
    "<a href=\"/colour=Zx81kQw02Lm7\">", "<a href=\"/a;token=Zx81kQw02Lm7\">",
    "<meta name=\"/v1/colour\" content=\"Zx81kQw02Lm7\">",
    "<meta name=\"/v1/token\" content=\"Zx81kQw02Lm7\">",
    "<a title='x=\"/colour\":\"Zx81kQw02Lm7\"'>", "<a title='x=\"/token\":\"Zx81kQw02Lm7\"'>",
    "<a a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 i=9 j=1 k=2 l=3 secret=Zx81kQw02Lm7>", "</a>",
    "<i data-x=\"{&quot;password&quot;:&quot;hunter22&quot;}\">",
    "<i title=\"&lt;token&gt;Zx81kQw02Lm7&lt;/token&gt;\">", "<span name=\"api_key\">",
    "<span name=\"colour\">", "</span>",
    "<input type=\"hidden\" name=\"csrf_token\" value=\"Zx81kQw02Lm7\">",
    "<meta name=\"viewport\" content=\"width=device-width\">", "<password>", "</password>",
    "<tokens>", "</tokens>", "<cookie>sid=Zx81kQw02Lm7",
    "<script>var a = '<p>'; token = \"Zx81kQw02Lm7\";</script>", "<textarea>", "</textarea>",
    "<!-- <p> secret=Zx81kQw02Lm7 -->", "<![CDATA[Zx81kQw02Lm7]]>",
    "{\"password\":\"hun<b>ter22\"}", "Zx81kQw02Lm7", "password: hunter22 ", "1 < 2",
    "<a href=\"/in?key=Zx81+kQw02Lm7&amp;token=Bearer%20Zx81kQw02Lm7\">",
    "Authorization: Basic YW5uOmh1bnRlcjIy ", "<a href=\"/in?password=hunter%2122\">",
    "<b \"token\":\"Zx81kQw02Lm7\">", "\n    ", NULL};

static const char *const JSON[] = {"{\"item\":",
                                   "{\"id\":7,\"name\":\"Ann\",",
                                   "\"password\":\"hunter22\",",
                                   "\"a_long_name_with_a_secret\":\"Zx81kQw02Lm7\",",
                                   "\"secrets\":[\"Zx81kQw02Lm7\",123456,true],",
                                   "\"tokens\":{\"a\":\"Zx81kQw02Lm7\",\"b\":null},",
                                   "\"link\":\"/a?token=Zx81kQw02Lm7\",",
                                   "\"link\":\"//Zx81kQw02Lm7Zx81kQw0@host\",",
                                   "\"stats\":[1,-2.5,0,\"x\"],",
                                   "\"more\":[{",
                                   "\"live\":false}],",
                                   "\"pin\": 1234, ",
                                   "\"last\":0},",
                                   NULL};

static void list_find(const Find *find, void *list) {
    Spot spot = value_spot(find->value, find->secret);
    g_string_append_printf(list, "%zu+%zu %s %d %d %d %td ", spot.offset, spot.length,
                           find->rule->label.ptr, find->may_echo, find->is_password,
                           find->value->kind == VALUE_NUMBER,
                           find->secret.ptr - find->value->text.ptr);
    span_append(list, find->secret);
    for (size_t i = 0; i < spot.escapings.count; i++)
        g_string_append_printf(list, " %d ", spot.escapings.kinds[i]);
    value_append_at(list, find->value);
    g_string_append_c(list, '\n');
}

// With a cache, they are searched for, kept and recalled. `kept` counts the bodies for which that
// worked.
static char *finds_in(Finder *finder, const GString *text, FindCache *cache, size_t *kept) {
    Message request = {.method = SPAN("GET"), .path = SPAN("/")};
    // With no byte to spare, so that AddressSanitizer sees a read past the end.
    g_autofree char *bytes = g_memdup2(text->str, text->len);
    Message message = {.status = 200, .body = {bytes, text->len}};
    Transaction transaction = {.request = &request, .response = &message};
    Field body = {ROLE_RESPONSE, 0, PART_BODY, NO_ITEM, SPAN_ABSENT, &message, &message.body};
    GString *list = g_string_new(NULL);
    g_string_printf(list, "%s\n", text->str);
    finder_enter(finder, &transaction);
    BodyFinds finds = {0};
    if (cache) {
        g_auto(Arena) arena = {0};
        uint64_t key = span_hash(message.body);
        find_cache_add(cache, key, body_finds_search(&arena, finder, &transaction, &body, 1));
        finds = find_cache_get(cache, key);
        *kept += finds.count > 0;
    }
    body_finds_visit(finds, finder, &body, list_find, list);
    return g_string_free(list, FALSE);
}

// A JSON Pointer among the rules makes the walk visit every value.
static void assert_skims_alike(const char *start, const char *const *pieces) {
    g_autoptr(Rules) defaults = rules_of("");
    g_autoptr(Rules) with_pointer = rules_of("[redact]\nkeys = /nowhere/at_all");
    g_autoptr(Finder) skimming = finder_new(defaults);
    g_autoptr(Finder) thorough = finder_new(with_pointer);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int count = (int)g_strv_length((char **)pieces);
    FindCache *cache = find_cache_new();
    size_t with_finds = 0;
    size_t kept = 0;
    for (int i = 0; i < TEXTS; i++) {
        g_autoptr(GString) text = g_string_new(start);
        for (int left = g_rand_int_range(random, 1, MOST_PIECES); left > 0; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, count)]);
        g_string_truncate(text, text->len - (size_t)g_rand_int_range(random, 0, 3));
        g_autofree char *skimmed = finds_in(skimming, text, NULL, NULL);
        g_autofree char *recalled = finds_in(skimming, text, cache, &kept);
        g_autofree char *visited = finds_in(thorough, text, NULL, NULL);
        assert_string_equal(skimmed, visited);
        assert_string_equal(recalled, visited);
        with_finds += strlen(visited) > text->len + 1;
    }
    find_cache_free(cache);
    assert_true(with_finds > TEXTS / 2);
    assert_true(kept > TEXTS / 5);
}

static void test_markup_is_skimmed_without_loss(void **state G_GNUC_UNUSED) {
    assert_skims_alike("<html>", MARKUP);
}

static void test_deep_markup_is_skimmed_without_loss(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) start = g_string_new(NULL);
    for (int depth = 0; depth < 195; depth++)
        g_string_append(start, "<u>");
    assert_skims_alike(start->str, MARKUP);
}

// Names and tags are compared and hashed by words of eight bytes. Each wanted tag here is nearly
// the same as one that has been remembered. A ~ stands for the padding.
static void
test_tags_of_every_length_are_told_apart_wherever_the_text_is_cut(void **state G_GNUC_UNUSED) {
    g_autoptr(Rules) defaults = rules_of("");
    g_autoptr(Rules) with_pointer = rules_of("[redact]\nkeys = /nowhere/at_all");
    g_autoptr(Finder) skimming = finder_new(defaults);
    g_autoptr(Finder) thorough = finder_new(with_pointer);
    for (size_t len = 0; len < 36; len++) {
        g_autoptr(GString) text = g_string_new(
            "<p><n~a><n~b></n~c></N~B><n~b><a href=\"/~\"></a><a href=\"/x?~&pv=hunter22\"></a>"
            "<a href=\"/~?~&pw=hunter22\"></a></n~bb><i ~ pv=\"hunter22\"/><i ~ pw=\"hunter22\"/>"
            "<i ~ pv=\"hunter22\" id=\"r\"/><i ~ pw=\"hunter22\" id=\"r\"/>"
            "</n~a><~-pv>hunter22</~-pv><n~-pv/><n~-pw>hunter22</n~-pw></p>");
        g_autofree char *padding = g_strnfill(len, 'z');
        g_string_replace(text, "~", padding, 0);
        for (; text->len; g_string_truncate(text, text->len - 1)) {
            g_autofree char *skimmed = finds_in(skimming, text, NULL, NULL);
            g_autofree char *visited = finds_in(thorough, text, NULL, NULL);
            assert_string_equal(skimmed, visited);
        }
    }
}

static void test_json_is_skimmed_without_loss(void **state G_GNUC_UNUSED) {
    assert_skims_alike("{", JSON);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WIDE_AND_NARROW(test_markup_is_skimmed_without_loss),
        cmocka_unit_test(test_deep_markup_is_skimmed_without_loss),
        WIDE_AND_NARROW(test_tags_of_every_length_are_told_apart_wherever_the_text_is_cut),
        WIDE_AND_NARROW(test_json_is_skimmed_without_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
