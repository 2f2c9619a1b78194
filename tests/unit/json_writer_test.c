// What is written is exactly the JSON that was asked for, and parses back to the same text.
#include "core/json/json.h"
#include "core/json/quote.h"
#include "core/json/writer.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_byte_survives(unsigned byte, size_t place, size_t len, JsonEscaping escaping) {
    g_autofree char *bytes = g_strndup("abcdefghijklmnopqrstuvwxyz0123456789", len);
    bytes[place] = (char)byte;
    g_autoptr(GString) json = g_string_new(NULL);
    json_quote_latin1(json, (Span){bytes, len}, escaping);
    assert_int_equal(strchr(json->str, '\\') != NULL, json_needs_escape(escaping, byte));
    // No byte past ASCII is UTF-8 by itself.
    g_autoptr(GString) as_text = g_string_new(NULL);
    json_quote_text(as_text, (Span){bytes, len}, escaping);
    assert_string_equal(as_text->str, json->str);
    g_auto(Arena) arena = {0};
    const JsonNode *node = json_parse(&arena, span_of_buffer(json), NULL);
    assert_non_null(node);
    size_t width = 1 + (byte >= 0x80);
    assert_int_equal(node->text.len, len - 1 + width);
    assert_memory_equal(node->text.ptr, bytes, place);
    assert_int_equal(g_utf8_get_char(node->text.ptr + place), byte);
    assert_memory_equal(node->text.ptr + place + width, bytes + place + 1, len - place - 1);
}

static void test_every_byte_is_escaped_at_every_place_and_length(void **state) {
    (void)state;
    for (unsigned byte = 0; byte < 256; byte++) {
        for (size_t len = 1; len <= 35; len++) {
            for (size_t place = 0; place < len; place++) {
                for (JsonEscaping escaping = 0; escaping < JSON_ESCAPINGS; escaping++)
                    assert_byte_survives(byte, place, len, escaping);
            }
        }
    }
}

static void test_every_pattern_of_quotes_is_escaped(void **state) {
    (void)state;
    for (unsigned places = 0; places < 256; places++) {
        char bytes[] = "abcdefghijklmnopqrstuvwxyz0123456";
        for (unsigned at = 0; at < 8; at++) {
            if (places >> at & 1) {
                bytes[at] = '"';
                bytes[15 - at] = '\\';
                bytes[24 + at] = '\t';
            } else {
                bytes[16 + at] = '\n';
            }
        }
        g_autoptr(GString) json = g_string_new(NULL);
        json_quote_text(json, span_of_string(bytes), JSON_TO_ONE_LINE);
        g_auto(Arena) arena = {0};
        const JsonNode *node = json_parse(&arena, span_of_buffer(json), NULL);
        assert_true(node && span_equal(node->text, span_of_string(bytes)));
    }
}

static void test_each_escaping_escapes_what_it_says(void **state) {
    (void)state;
    const Span text = SPAN("/\n\x1b\x7f\xc2\x85\xc3\xa9\xe2\x80\xa8\xf0\x9f\x98\x80");
    static const char *const expected[JSON_ESCAPINGS] = {
        [JSON_TO_ASCII] = "\"/\\n\\u001b\\u007f\\u0085\\u00e9\\u2028\\ud83d\\ude00\"",
        [JSON_TO_ONE_LINE] = "\"/\\n\\u001b\x7f\\u0085\xc3\xa9\\u2028\xf0\x9f\x98\x80\"",
        [JSON_MINIMAL] = "\"/\\n\\u001B\x7f\xc2\x85\xc3\xa9\xe2\x80\xa8\xf0\x9f\x98\x80\""};
    for (JsonEscaping escaping = 0; escaping < JSON_ESCAPINGS; escaping++) {
        g_autoptr(GString) json = g_string_new(NULL);
        json_quote_text(json, text, escaping);
        assert_string_equal(json->str, expected[escaping]);
        g_auto(Arena) arena = {0};
        const JsonNode *node = json_parse(&arena, span_of_buffer(json), NULL);
        assert_true(node && span_equal(node->text, text));
    }
}

static void write_members(JsonWriter *json) {
    write_integer(json, "a", -1);
    write_open(json, "b", '[');
    write_bool(json, NULL, true);
    write_text(json, NULL, SPAN_ABSENT);
    write_close(json, ']');
}

static void test_each_spacing(void **state) {
    (void)state;
    static const char *const expected[] = {
        [JSON_SPACE_AFTER_COLON] = "{\"a\": -1,\"b\": [true,null]}\n",
        [JSON_SPACE_AFTER_BOTH] = "{\"a\": -1, \"b\": [true, null]}\n",
        [JSON_NO_SPACE] = "{\"a\":-1,\"b\":[true,null]}\n"};
    for (JsonSpacing spacing = 0; spacing < G_N_ELEMENTS(expected); spacing++) {
        g_autoptr(GString) out = g_string_new(NULL);
        JsonWriter json = {.out = out, .compact = true, .spacing = spacing};
        write_open(&json, NULL, '{');
        write_members(&json);
        write_close(&json, '}');
        assert_string_equal(out->str, expected[spacing]);
    }
}

static void test_compact_values_inside_an_indented_one(void **state) {
    (void)state;
    g_autoptr(GString) out = g_string_new(NULL);
    JsonWriter json = {.out = out};
    write_open(&json, NULL, '{');
    write_open(&json, "lines", '[');
    for (int line = 0; line < 2; line++) {
        write_open(&json, NULL, '{');
        json.compact = true;
        write_members(&json);
        write_close(&json, '}');
        json.compact = false;
    }
    write_close(&json, ']');
    write_count(&json, "count", 2);
    write_close(&json, '}');
    assert_string_equal(out->str, "{\n"
                                  "  \"lines\": [\n"
                                  "    {\"a\": -1,\"b\": [true,null]},\n"
                                  "    {\"a\": -1,\"b\": [true,null]}\n"
                                  "  ],\n"
                                  "  \"count\": 2\n"
                                  "}\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_byte_is_escaped_at_every_place_and_length),
        cmocka_unit_test(test_every_pattern_of_quotes_is_escaped),
        cmocka_unit_test(test_each_escaping_escapes_what_it_says),
        cmocka_unit_test(test_each_spacing),
        cmocka_unit_test(test_compact_values_inside_an_indented_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
