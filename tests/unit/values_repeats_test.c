// A walk that passes over repeats leaves the same notes as one that visits every value.
#include "decode/values/walk_repeats.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    GString *notes;
    Repeats *repeats; // NULL in the whole walk
    size_t visits;
} Noting;

static const void *note_value(const Value *value, void *context) {
    Noting *noting = context;
    noting->visits++;
    g_string_append_printf(noting->notes, "%d %d %.*s=%.*s\n", value->kind, value->doubtful,
                           (int)value->name.len, value->name.ptr ?: "", (int)value->text.len,
                           value->text.ptr);
    // This one is needed with its place, which shows that the places around a repeat stay right.
    if (span_equal(value->text, SPAN("7"))) {
        for (const Value *outer = value; outer; outer = outer->parent)
            g_string_append_printf(noting->notes, "%zu ", outer->index);
        value_append_at(noting->notes, value);
        if (noting->repeats)
            repeats_need_again(noting->repeats);
    }
    return NULL;
}

static void assert_walks_agree(const char *start, const char *const *pieces) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) all = g_string_new(NULL);
    g_autoptr(GString) some = g_string_new(NULL);
    Noting whole = {all, NULL, 0};
    Noting quick = {some, repeats_new(some), 0};
    for (int i = 0; i < 20000; i++) {
        g_autoptr(GString) body = g_string_new(start);
        for (int left = g_rand_int_range(random, 1, 20); left > 0; left--)
            g_string_append(
                body, pieces[g_rand_int_range(random, 0, (int)g_strv_length((char **)pieces))]);
        Message message = {.body = span_of_buffer(body)};
        Field field = {ROLE_RESPONSE, .part = PART_BODY, .message = &message,
                       .bytes = &message.body};
        g_string_truncate(all, 0);
        g_string_truncate(some, 0);
        walk_field(&field, note_value, &whole);
        walk_field_past_repeats(&field, quick.repeats, false, note_value, &quick);
        if (!g_string_equal(all, some))
            fail_msg("%s\ngives\n%s\nand not\n%s", body->str, some->str, all->str);
    }
    assert_true(quick.visits < whole.visits);
    repeats_free(quick.repeats);
}

static void test_members(void **state G_GNUC_UNUSED) {
    assert_walks_agree(
        "{", (const char *const[]){
                 "\"a long enough key\":1,", "\"a long enough key\":12,", "\"id\":7,",
                 "\"owner of it all\":{", "\"last\":true},",
                 "\"a list of things\":[1,{\"b\":null}],", "\"a link to a thing\":\"/a/b?c=d\",",
                 "\"a word at the end\":maybe ", "\"a line that is cut\":\"so\n",
                 "\"text that holds more\":\"{\\\"a long enough key\\\":1,\\\"id\\\":3}\",",
                 "bare:1,", " ", ",", "}", "\"", NULL});
}

static void test_elements(void **state G_GNUC_UNUSED) {
    assert_walks_agree(
        "<html>",
        (const char *const[]){
            "<div class='a start tag that is long enough'>", "</div>",
            "<p title='another that is long enough'>", "</p>", "<b>", "</b>", "<i>7</i>", "words",
            "\n ", "<img src='/a/picture/with/a/long/path.png'>",
            "<hr class='one that closes by itself, too'/>", "<textarea>", "</textarea>",
            "\"a\": \"", "\",", "<script type='a long enough type'>write(<b>one</div>two)</script>",
            "<!-- <b>a</p>b -->", NULL});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_members),
        cmocka_unit_test(test_elements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
