// A line that is read and written again is the same line, and a faulty one names its fault.
#include "sanitise/corpus/line.h"
#include "sanitise/corpus/reader.h"
#include "sanitise/corpus/writer.h"

#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// With ' for ".
static const char sample[] =
    "{'v':1,'capture':'caf\xc3\xa9','conn':2,'seq':3,'stream':5,'listen':null,"
    "'upstream':'h:1',"
    "'scheme':'http','exact':true,'t_ms':1000.007,'time':'2024-02-29T23:59:59.000291Z',"
    "'elapsed_ms':0.000,'keep_alive':false,'closed_by':'server',"
    "'closed_at':{'t_ms':1002.000,'event':10},"
    "'request':{'method':'PUT','path':'/\xc3\xa9','query':'','version':null,"
    "'headers':[['A','\\u0085\\u0000'],['a','']],'trailers':[],'framing':'length',"
    "'body':'/wA=','body_encoding':'base64','body_len':2,'encoded_body':null,'complete':true,"
    "'first_event':4,'last_event':5},"
    "'response':{'status':null,'reason':null,'version':null,'headers':[],'trailers':[['T','1']],"
    "'framing':'close','body':null,'body_encoding':'withheld','body_len':9,'encoded_body':null,"
    "'complete':false,'first_event':7,'last_event':18446744073709551615},"
    "'interim':[{'status':100,'reason':'','version':'HTTP/1.1','headers':[],'trailers':[],"
    "'framing':'none','body':'\xe2\x82\xac\\u2028\\n','body_encoding':'utf8','body_len':0,"
    "'encoded_body':'AQ==','complete':true,'first_event':6,'last_event':6}],"
    "'messages':[{'from':'server','type':'close','t_ms':1001.000,'event':9,'body':'A+g=',"
    "'body_encoding':'base64'}],'events':[{'t_ms':1000.500,'event':8}],"
    "'redactions':[{'where':'request.body','at':null,'item':null,'offset':1,'length':14,"
    "'spelling':'plain','rule':'echo','placeholder':'__REDACTED_1__','format':'hex'}],"
    "'anomalies':[{'kind':'cut','detail':'short'}]}";

static GString *sample_with(const char *old, const char *replacement) {
    GString *line = g_string_new(sample);
    if (old)
        assert_int_equal(g_string_replace(line, old, replacement, 1), 1);
    g_strdelimit(line->str, "'", '"');
    return line;
}

static void assert_reads_as_sample(const GString *line) {
    g_autoptr(Transaction) transaction = corpus_parse_line(span_of_buffer(line), NULL);
    assert_non_null(transaction);
    g_autoptr(GString) written = g_string_new(NULL);
    corpus_append_line(written, transaction);
    g_autoptr(GString) expected = g_string_append_c(sample_with(NULL, NULL), '\n');
    assert_string_equal(written->str, expected->str);
}

static void test_a_line_gives_the_bytes_and_times_back(void **state) {
    (void)state;
    g_autoptr(GString) line = sample_with(NULL, NULL);
    g_autoptr(Transaction) transaction = corpus_parse_line(span_of_buffer(line), NULL);
    assert_true(span_equal(transaction->request->path, SPAN("/\xe9")));
    assert_true(span_equal(transaction->request->headers.items[0].value, SPAN("\x85\0")));
    assert_true(span_equal(transaction->request->body, SPAN("\xff\0")));
    assert_null(transaction->response->body.ptr);
    assert_int_equal(transaction->t_us, 1000007);
    assert_int_equal(transaction->time_us, 1709251199000291);
    assert_reads_as_sample(line);
}

static void test_milliseconds_past_a_double_are_exact(void **state) {
    (void)state;
    g_autoptr(GString) line = sample_with("1000.007", "900719925474099.301");
    g_autoptr(Transaction) transaction = corpus_parse_line(span_of_buffer(line), NULL);
    assert_int_equal(transaction->t_us, 900719925474099301);
}

static void test_other_spellings_read_the_same(void **state) {
    (void)state;
    static const char *const edits[][2] = {
        {"{'v':1,", "{ 'later':{'v':9}, 'v' : 1,"},
        {"'conn':2,'seq':3,", "'seq':3,'conn':2,"},
        {"'conn':2,", "'c\\u006fnn':7,'conn':2,"},
        {"'anomalies':[", "'anomalies':[{'kind':'','detail':''}],'anomalies':["},
        {"'body':'/wA=','body_encoding':'base64'", "'body_encoding':'base64','body':'\\/wA='"},
        {"[['A',", "[ [ 'A' , "},
        {"'elapsed_ms':0.000", "'elapsed_ms':0"},
        {"1000.007", "1.000007e3"},
        {"'/\xc3\xa9'", "'\\/\\u00E9'"},
        {"2024-02-29T23:59:59.000291Z", "2024-03-01T00:59:59.000291+01:00"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GString) line = sample_with(edits[i][0], edits[i][1]);
        assert_reads_as_sample(line);
    }
}

static void test_a_fault_is_named(void **state) {
    (void)state;
    static const char *const faults[][3] = {
        {"{'v':1,", "{'v':2,'conn':'?',", "version 2 is newer"},
        {"{'v':1,", "<<<<<<< HEAD", "merge conflict"},
        {"{'v':1,", "[", "not a JSON object"},
        {"'conn':2,", "'conn':2,,", "broken JSON at byte"},
        {"'short'}]}", "'short'}", "cut short"},
        {"'short'}]}", "'short'}]} 1", "broken JSON at byte"},
        {"'conn':2,", "'conn':'?','later':[1,],", "broken JSON at byte"},
        {"'conn':2,", "'conn':2,'later':[1,],", "broken JSON at byte"},
        {"'listen':null", "'listen':nullish", "broken JSON at byte"},
        {"{'v':1,", "{'v':0,", "`v` should be a format version"},
        {"'body':null", "'body':''", "`response.body` should be null"},
        {"'body':'/wA='", "'body':null", "`request.body` should be a string"},
        {"'event':8", "'event':0", "`events[].event` should be a whole number, from 1"},
        {"'stream':5", "'stream':2147483648", "`stream` should be a smaller number"},
        {"{'v':1,", "{'request':'GET /',", "`v` is missing"},
        {"'seq':3,", "", "`seq` is missing"},
        {"'method':'PUT',", "", "`request.method` is missing"},
        {"'seq':3", "'seq':-3", "`seq` should be a whole number"},
        {"'exact':true", "'exact':null", "`exact` should be true or false"},
        {"'type':'close'", "'type':'shut'", "`messages[].type` should be one of: text, binary"},
        {"'server'", "'both'", "`closed_by` should be one of: client, server"},
        {"['a','']", "['a']", "`request.headers` should be a list of [name, value] pairs"},
        {"'PUT'", "'\\u20ac'", "`request.method` should be Latin-1"},
        {"/wA=", "/w!A=", "`request.body` should be base64"},
        {"1000.007", "1e99", "`t_ms` should be a number of milliseconds"},
        {"02-29", "02-30", "`time` should be an RFC 3339 time"},
        {"'anomalies':[", "'anomalies':[1,", "`anomalies[]` should be an object"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(GString) line = sample_with(faults[i][0], faults[i][1]);
        g_autoptr(GError) error = NULL;
        assert_null(corpus_parse_line(span_of_buffer(line), &error));
        if (!strstr(error->message, faults[i][2]))
            fail_msg("\"%s\" lacks \"%s\"", error->message, faults[i][2]);
    }
}

// A space before its first key sends all of an object the long way.
static GString *read_and_written(Span line, bool the_long_way) {
    g_autoptr(GString) text = g_string_new_len(line.ptr, (gssize)line.len);
    for (size_t at = text->len; the_long_way && at-- > 0;) {
        if (text->str[at] == '{' && text->str[at + 1] == '"' && g_ascii_islower(text->str[at + 2]))
            g_string_insert_c(text, (gssize)at + 1, ' ');
    }
    g_autoptr(GError) error = NULL;
    Span kept;
    g_autoptr(Transaction) transaction =
        corpus_parse_and_keep_line(span_of_buffer(text), &kept, &error);
    if (!transaction)
        return g_string_new(strstr(error->message, "at byte") ? "broken" : error->message);
    GString *written = g_string_new(NULL);
    corpus_append_line(written, transaction);
    if (kept.ptr && !span_equal(kept, (Span){written->str, written->len - 1}))
        fail_msg("kept %s\nbut wrote %s", kept.ptr, written->str);
    return written;
}

static void assert_both_ways_agree(const GString *line) {
    g_autoptr(GString) quick = read_and_written(span_of_buffer(line), false);
    g_autoptr(GString) slow = read_and_written(span_of_buffer(line), true);
    assert_string_equal(quick->str, slow->str);
}

// A line with base64 or a number of 20 digits is never kept.
static GString *sample_of_text(void) {
    GString *line = sample_with("'AQ=='", "null");
    g_string_replace(line, "\"base64\"", "\"utf8\"", 0);
    g_string_replace(line, "18446744073709551615", "11", 1);
    return line;
}

static void test_a_line_is_kept_only_as_it_would_be_written(void **state) {
    (void)state;
    g_autoptr(GString) whole = sample_of_text();
    Span kept;
    g_autoptr(Transaction) transaction =
        corpus_parse_and_keep_line(span_of_buffer(whole), &kept, NULL);
    assert_true(span_equal(kept, span_of_buffer(whole)));
    static const char *const edits[][2] = {{"\"stream\":5,", ""},
                                           {",\"format\":\"hex\"", ""},
                                           {"\"exact\"", "\"upstream_scheme\":null,\"exact\""},
                                           {"\"exact\"", "\"upstream_scheme\":\"\",\"exact\""},
                                           {"\"exact\"", "\"upstream_scheme\":\"https\",\"exact\""},
                                           {"\"utf8\"", "\"base64\""},
                                           {"\"encoded_body\":null", "\"encoded_body\":\"AQ==\""},
                                           {"\\u2028", "\xe2\x80\xa8"},
                                           {"\\u0085", "\xc2\x85"},
                                           {"\\n", "\\u000a"},
                                           {"\\u0000", "\\u001F"},
                                           {"{", "\xef\xbb\xbf{"}};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GString) line = sample_of_text();
        assert_int_equal(g_string_replace(line, edits[i][0], edits[i][1], 1), 1);
        assert_both_ways_agree(line);
    }
}

static void test_any_edit_reads_the_same_both_ways(void **state) {
    (void)state;
    g_autoptr(GString) whole = sample_of_text();
    for (size_t at = 0; at < whole->len; at++) {
        for (const char *byte = " 069\\\",}e\xff"; *byte; byte++) {
            g_autoptr(GString) line = g_string_new(whole->str);
            assert_both_ways_agree(g_string_insert_c(line, (gssize)at + 1, *byte));
            assert_both_ways_agree(g_string_erase(line, (gssize)at, 1));
        }
    }
}

static void test_a_time_is_the_calendars(void **state) {
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        int64_t seconds = (int64_t)g_rand_double_range(random, 0, 253402300799.0);
        int microseconds = g_rand_int_range(random, 0, G_USEC_PER_SEC);
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
        g_autofree char *start = g_date_time_format(time, "%FT%T");
        g_autofree char *text = g_strdup_printf("%s.%06d", start, microseconds);
        g_autoptr(GString) line = sample_with("2024-02-29T23:59:59.000291", text);
        g_autoptr(Transaction) transaction = corpus_parse_line(span_of_buffer(line), NULL);
        assert_int_equal(transaction->time_us, seconds * G_USEC_PER_SEC + microseconds);
    }
}

static void test_a_file_reads_as_people_save_it(void **state) {
    (void)state;
    g_autoptr(GString) line = sample_with(NULL, NULL);
    g_autofree char *content =
        g_strdup_printf("\xef\xbb\xbf%s\r\n\r\n%s\r\n=======", line->str, line->str);
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    assert_true(g_file_set_contents(path, content, -1, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(CorpusReader) reader = corpus_reader_open(path, &error);
    g_unlink(path);

    g_autoptr(Transaction) first = corpus_reader_next(reader, &error);
    assert_int_equal(first->seq, 3);
    assert_true(span_equal(corpus_reader_line(reader), span_of_buffer(line)));
    assert_true(span_equal(corpus_reader_next_capture(reader, &error), SPAN("caf\xc3\xa9")));
    assert_int_equal(corpus_reader_line_number(reader), 3);
    assert_null(corpus_reader_next_capture(reader, &error).ptr);
    assert_true(g_str_has_prefix(error->message, path));
    assert_non_null(strstr(error->message, "line 4: a merge conflict marker"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_line_gives_the_bytes_and_times_back),
        cmocka_unit_test(test_milliseconds_past_a_double_are_exact),
        cmocka_unit_test(test_other_spellings_read_the_same),
        cmocka_unit_test(test_a_fault_is_named),
        cmocka_unit_test(test_a_line_is_kept_only_as_it_would_be_written),
        cmocka_unit_test(test_any_edit_reads_the_same_both_ways),
        cmocka_unit_test(test_a_time_is_the_calendars),
        cmocka_unit_test(test_a_file_reads_as_people_save_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
