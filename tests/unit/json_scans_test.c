// The scans of JSON that take sixteen bytes at a step agree with ones that take a byte.
#include "core/json/cursor.h"
#include "core/json/json.h"
#include "core/json/quote.h"
#include "core/json/unquote.h"
#include "core/json/validate.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    TEXTS = 20000,
    MOST_PIECES = 70
};

static GString *random_text(GRand *random, const char *const *pieces) {
    GString *text = g_string_new(NULL);
    int count = (int)g_strv_length((char **)pieces);
    for (int left = g_rand_int_range(random, 0, MOST_PIECES); left > 0; left--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, count)]);
    return text;
}

static void test_a_string_full_of_escapes_is_read_back(void **state G_GNUC_UNUSED) {
    static const char *const pieces[] = {"\"", "\"",         "\\", "\n", "\t", "\x01", "é",
                                         "n",  "plain text", "\r", "r",  "t",  NULL};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < TEXTS; i++) {
        g_autoptr(GString) text = random_text(random, pieces);
        g_autoptr(GString) json = g_string_new("[");
        json_quote_text(json, span_of_buffer(text), JSON_TO_ONE_LINE);
        size_t end = json->len;
        g_string_append(json, ",\"another string after it\"]");
        g_auto(Arena) arena = {0};
        const JsonNode *list = json_parse(&arena, span_of_buffer(json), NULL);
        assert_non_null(list);
        assert_int_equal(list->count, 2);
        assert_true(span_equal(list->first->text, span_of_buffer(text)));
        assert_null(json_parse(&arena, (Span){json->str + 1, end - 2}, NULL));
        json->str[g_rand_int_range(random, 2, (int)end)] = '\n';
        assert_null(json_parse(&arena, span_of_buffer(json), NULL));
    }
}

static JsonUnescaping unescape_by_bytes(Span text, char *to) {
    size_t at = 0;
    for (gunichar point; at < text.len && (uint8_t)text.ptr[at] >= ' ' && text.ptr[at] != '"';) {
        if (text.ptr[at] != '\\') {
            *to++ = text.ptr[at++];
            continue;
        }
        size_t len = json_read_escape(span_from(text, at), &point);
        if (!len)
            break;
        to += g_unichar_to_utf8(point, to);
        at += len;
    }
    return (JsonUnescaping){at, to, false};
}

static void test_unescaping_stops_and_gives_as_it_would_by_bytes(void **state G_GNUC_UNUSED) {
    static const char *const pieces[] = {"\\\"",
                                         "\\n",
                                         "\\r",
                                         "\\t",
                                         "\\\\",
                                         "\\/",
                                         "\\u0000",
                                         "\\ud83d\\ude00",
                                         "é",
                                         "n",
                                         "a run of plain text, longer than a block",
                                         NULL};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < TEXTS; i++) {
        g_autoptr(GString) text = g_string_append_c(random_text(random, pieces), ' ');
        text->str[g_rand_int_range(random, 0, (int)text->len)] = (char)g_rand_int(random);
        g_autofree char *quick = g_malloc(text->len);
        g_autofree char *slow = g_malloc(text->len);
        JsonUnescaping got = json_unescape_from(span_of_buffer(text), 0, quick);
        JsonUnescaping expected = unescape_by_bytes(span_of_buffer(text), slow);
        assert_int_equal(got.at, expected.at);
        assert_true(span_equal(span_between(quick, got.to), span_between(slow, expected.to)));
    }
}

static void assert_valid_if_parsed(Span text) {
    g_auto(Arena) arena = {0};
    assert_int_equal(json_is_valid(text), json_parse(&arena, text, NULL) != NULL);
}

static void test_what_is_valid_is_what_parses(void **state G_GNUC_UNUSED) {
    static const char *const texts[] = {
        "\xef\xbb\xbf {\"a\\n\" : [0, -1.5e3,true ,false,null,{},[ ]]}\n",
        "{\"\":\"\\u00e9 and text that is longer than a block\"}",
        "true",
        "12",
        "\"a\"",
        "[null]"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        Span whole = span_of_string(texts[i]);
        assert_true(json_is_valid(whole));
        for (size_t at = 0; at < whole.len; at++) {
            assert_valid_if_parsed(span_slice(whole, 0, at));
            for (unsigned byte = 0; byte < 256; byte++) {
                g_autoptr(GString) text = g_string_new(whole.ptr);
                assert_valid_if_parsed(
                    span_of_buffer(g_string_insert_c(text, (gssize)at + 1, (char)byte)));
                assert_valid_if_parsed(span_of_buffer(g_string_erase(text, (gssize)at, 1)));
            }
        }
    }
    g_autoptr(GString) nested = g_string_new("1");
    for (int depth = 0; depth <= JSON_MAX_DEPTH; depth++)
        assert_valid_if_parsed(
            span_of_buffer(g_string_append_c(g_string_prepend_c(nested, '['), ']')));
}

static void test_commas_are_counted_outside_strings(void **state G_GNUC_UNUSED) {
    static const char *const pieces[] = {
        ",",        "12,345,6789,12,345,6789,12,345,6789,12,345,6789,12,345,6789,0",
        "\"a,b\"",  "\"\\\",\"",
        "\"\\\\\"", "\"a long one, with, commas, in it\"",
        NULL};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < TEXTS; i++) {
        g_autoptr(GString) text = random_text(random, pieces);
        size_t commas = 0;
        for (size_t at = 0; at < text->len; at++) {
            commas += text->str[at] == ',';
            if (text->str[at] == '"')
                at = json_scan_string(span_of_buffer(text), at).end - 1;
        }
        assert_int_equal(json_count_commas(span_of_buffer(text)), commas);
    }
}

static void test_syntax_is_found_at_every_place_and_length(void **state G_GNUC_UNUSED) {
    for (unsigned byte = 0; byte < 256; byte++) {
        bool is_syntax = json_byte_classes[byte] & HOLDS_SYNTAX;
        for (size_t len = 1; len <= 35; len++) {
            for (size_t place = 0; place < len; place++) {
                g_autofree char *text = memset(g_malloc(len), 'a', len);
                text[place] = (char)byte;
                assert_int_equal(holds_syntax((Span){text, len}), is_syntax);
                assert_int_equal(json_find_syntax((Span){text, len}, 0), is_syntax ? place : len);
            }
        }
    }
}

static void test_a_word_is_a_number_as_the_grammar_says(void **state G_GNUC_UNUSED) {
    static const char *const words[] = {"0",  "7",   "70", "07",  "-0", "-",  "-07",  "1.5", "1.",
                                        ".5", "1e9", "1e", "0x1", "e1", "+1", "true", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *text = g_strconcat("[", words[i], ",", NULL);
        bool is_number = false;
        assert_int_equal(json_scan_number(span_of_string(text), 1, &is_number), strlen(text) - 1);
        assert_int_equal(is_number, json_is_number(span_of_string(words[i])));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_string_full_of_escapes_is_read_back),
        cmocka_unit_test(test_unescaping_stops_and_gives_as_it_would_by_bytes),
        cmocka_unit_test(test_what_is_valid_is_what_parses),
        cmocka_unit_test(test_commas_are_counted_outside_strings),
        cmocka_unit_test(test_syntax_is_found_at_every_place_and_length),
        cmocka_unit_test(test_a_word_is_a_number_as_the_grammar_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
