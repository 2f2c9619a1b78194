// Whole conversations and the transactions that they give. See http_script.h for the notation.
#include "http_script.h"

#define GET_A "c GET /a HTTP/1.1||"
#define GET_B "c GET /b HTTP/1.1||"
#define GET_C "c GET /c HTTP/1.1||"
#define OK(body) "HTTP/1.1 200 OK|Content-Length: 2||" body
#define CHUNKED "HTTP/1.1 200 OK|Transfer-Encoding: chunked||"
#define QUOTED "HTTP/1.1 500 Quoted|Content-Length: 0||"

typedef struct {
    const char *name;
    const char *steps[10];
    const char *expected;
} Case;

// Steps are joined from literals on purpose.
// NOLINTBEGIN(bugprone-suspicious-missing-comma)

// These give the same whole, in threes and a byte at a time.
static const Case any_split[] = {
    {"no bytes, no line", {"c fin", "s fin"}, ""},
    {"keep-alive",
     {GET_A, "s " OK("aa"), GET_B, "s " OK("bb")},
     "GET /a -> 200 'aa'\nGET /b -> 200 'bb'\n"},
    {"any method", {"c PURGE /a?x=%41 HTTP/1.1||", "s " OK("aa")}, "PURGE /a?x=%41 -> 200 'aa'\n"},
    {"interim responses",
     {"c POST /a HTTP/1.1|Expect: 100-continue|Content-Length: 2||", "s HTTP/1.1 100 ||", "c hi",
      "s HTTP/1.1 103 Early Hints|Link: </x>||" OK("aa")},
     "POST /a 'hi' -> 100 103 200 'aa'\n"},
    {"only an interim response",
     {GET_A, "s HTTP/1.1 102 Processing||", "s fin"},
     "GET /a -> 102 - [no-response]\n"},
    {"HEAD",
     {"c HEAD /a HTTP/1.1||", "s HTTP/1.1 200 OK|Content-Length: 900||", GET_B, "s " OK("bb")},
     "HEAD /a -> 200\nGET /b -> 200 'bb'\n"},
    {"204 and 304",
     {GET_A, "s HTTP/1.1 204 No Content||", GET_B, "s HTTP/1.1 304 Same|Content-Length: 7||", GET_C,
      "s " OK("cc")},
     "GET /a -> 204\nGET /b -> 304\nGET /c -> 200 'cc'\n"},
    {"chunks both ways",
     {"c PUT /a HTTP/1.1|Transfer-Encoding: Chunked||1;x=\"y\"|h|01 |i|0||",
      "s " CHUNKED "A|0123456789|0|X-Sum: 7||"},
     "PUT /a 'hi' -> 200 '0123456789'\n"},
    {"a body to the close",
     {GET_A, "s HTTP/1.0 200 OK||ab", "s cd", "s fin"},
     "GET /a -> 200 'abcd'\n"},
    {"a body to a reset",
     {GET_A, "s HTTP/1.0 200 OK||ab", "s reset"},
     "GET /a -> 200 'ab'... [cut]\n"},
    {"a body to the end of the recording",
     {GET_A, "s HTTP/1.1 200 OK||ab"},
     "GET /a -> 200 'ab'... [cut]\n"},
    {"a half-close before the response", {GET_A, "c fin", "s " OK("aa")}, "GET /a -> 200 'aa'\n"},
    {"pipelining",
     {GET_A "HEAD /b HTTP/1.1||GET /c HTTP/1.1||", "s " OK("aa") OK(""), "s fin"},
     "GET /a -> 200 'aa'\nHEAD /b -> 200\nGET /c -> - [no-response]\n"},
    {"an upgrade",
     {GET_A "early", "s HTTP/1.1 101 Switching||" OK("no"), GET_B},
     "GET /a -> 101 [tunnel]\n"},
    {"CONNECT",
     {"c CONNECT h:443 HTTP/1.1||", "s " OK("no"), GET_B},
     "CONNECT h:443 -> 200 [tunnel]\n"},
    {"CONNECT refused",
     {"c CONNECT h:443 HTTP/1.1||", "s HTTP/1.1 407 No|Content-Length: 2||no", GET_B,
      "s " OK("bb")},
     "CONNECT h:443 -> 407 'no'\nGET /b -> 200 'bb'\n"},
    {"a response before the request's end",
     {"c PUT /a HTTP/1.1|Content-Length: 4||ab", "s " OK("aa"), "c cd", GET_B, "s " OK("bb")},
     "PUT /a 'abcd' -> 200 'aa'\nGET /b -> 200 'bb'\n"},
    {"a response before the request line's end",
     {"c GET /lo", "s " OK("aa"), "c ng HTTP/1.1||"},
     "GET /long -> 200 'aa'\n"},
    {"a response with no request",
     {GET_A, "s " OK("aa"), "s HTTP/1.1 408 Timeout||", "s fin"},
     "GET /a -> 200 'aa'\n- -> 408 [no-request]\n"},
    {"an interim response with no request",
     {"s HTTP/1.1 100 ||", GET_A, "s " OK("aa")},
     "- -> 100 - [no-request]\nGET /a -> 200 'aa'\n"},

    {"bare LF",
     {"c GET /a HTTP/1.1\nA: 1\n\n",
      "s HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2\naa\n0\n\n"},
     "GET /a -> 200 'aa' [loose-syntax loose-syntax]\n"},
    {"odd spacing",
     {"c  GET \t /a  HTTP/1.1 ||", "s HTTP/1.1  200 OK|Content-Length:2||aa"},
     "GET /a -> 200 'aa' [loose-syntax loose-syntax]\n"},
    {"blank lines first",
     {"c |\nGET /a HTTP/1.1||", "s |" OK("aa")},
     "GET /a -> 200 'aa' [stray-bytes stray-bytes]\n"},
    {"a blank line last", {GET_A "|", "s " OK("aa")}, "GET /a -> 200 'aa' [stray-bytes]\n"},
    {"a space in the target",
     {"c GET /a b HTTP/1.1||", "s " OK("aa")},
     "GET /a b -> 200 'aa' [bad-start-line]\n"},
    {"no reason", {GET_A, "s HTTP/1.1 461|Content-Length: 0||"}, "GET /a -> 461\n"},
    {"a bad header",
     {"c PUT /a HTTP/1.1|Bad : 1|Content-Length: 2||hi", "s " OK("aa")},
     "PUT /a 'hi' -> 200 'aa' [bad-header]\n"},
    {"a bare CR in a header",
     {"c GET /a HTTP/1.1|X: a\rY: b||", "s " OK("aa")},
     "GET /a -> 200 'aa' [bad-header]\n"},
    {"a bare CR in a reason", {GET_A, "s HTTP/1.1 204 a\rb||"}, "GET /a -> 204 [bad-start-line]\n"},
    {"chunks in HTTP/1.0",
     {GET_A, "s HTTP/1.0 200 OK|Transfer-Encoding: chunked||2|aa|0||"},
     "GET /a -> 200 'aa' [bad-framing]\n"},
    {"a bad version",
     {"c GET /a HTTP/9.x||", "s <p>HTTP/1.1 200 OK</p>", "s fin"},
     "GET /a -> ? '<p>HTTP/1.1 200 OK</p>' [bad-start-line no-status-line]\n"},
    {"HTTP/0.9",
     {"c GET /a|", "c fin", "s hello", "s fin"},
     "GET /a -> ? 'hello' [bad-start-line no-status-line]\n"},
    {"no status line on a later request",
     {GET_A, "s " OK("aa"), GET_B, "s Hello", "s fin"},
     "GET /a -> 200 'aa'\nGET /b -> ? 'Hello' [no-status-line]\n"},
    {"no status line after a surplus",
     {GET_A, "s " OK("aaXX"), "c GET /b||", "s hello", "s fin"},
     "GET /a -> 200 'aa' [stray-bytes]\nGET /b -> ? 'hello' [bad-start-line no-status-line]\n"},
    {"two lengths",
     {GET_A, "s HTTP/1.1 200 OK|Content-Length: 2|Content-Length: 3||aa"},
     "GET /a -> 200 'aa' [bad-framing]\n"},
    {"one length twice",
     {GET_A, "s HTTP/1.1 200 OK|Content-Length: 2, 2||aa"},
     "GET /a -> 200 'aa'\n"},
    {"a length past 64 bits",
     {GET_A, "s HTTP/1.1 200 OK|Content-Length: 18446744073709551617||aa", "s fin"},
     "GET /a -> 200 'aa' [bad-framing]\n"},
    {"chunks and a length",
     {GET_A, "s HTTP/1.1 200 OK|Content-Length: 1|Transfer-Encoding: chunked||2|aa|0||"},
     "GET /a -> 200 'aa' [bad-framing]\n"},
    {"a bad chunk size",
     {GET_A, "s " CHUNKED "1|a|zz|", GET_B, "s " OK("bb")},
     "GET /a -> 200 'a'... [bad-chunk stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"a chunk size past 64 bits",
     {GET_A, "s " CHUNKED "10000000000000001|"},
     "GET /a -> 200... [bad-chunk]\n"},
    {"a chunk too long",
     {GET_A, "s " CHUNKED "1|abc|0||", GET_B, "s " OK("bb")},
     "GET /a -> 200 'a'... [bad-chunk stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"no last chunk",
     {GET_A, "s " CHUNKED "1|a|", GET_B, "s " OK("bb")},
     "GET /a -> 200 'a'... [bad-chunk]\nGET /b -> 200 'bb'\n"},

    {"cut in the request line", {"c GET /lo", "c fin"}, "GET /lo... -> - [cut no-response]\n"},
    {"cut in the status line",
     {GET_A, "s HTTP/1.1 2", "s fin"},
     "GET /a -> ? 'HTTP/1.1 2'... [cut no-status-line]\n"},
    {"cut in the head", {GET_A, "s HTTP/1.1 200 OK|Serv", "s fin"}, "GET /a -> 200... [cut]\n"},
    {"cut in the body", {GET_A, "s " OK("a"), "s fin"}, "GET /a -> 200 'a'... [cut]\n"},
    {"cut in a chunk", {GET_A, "s " CHUNKED "1|a|5|bc", "s fin"}, "GET /a -> 200 'abc'... [cut]\n"},

    {"a surplus before the next request",
     {GET_A, "s " OK("aa, see " QUOTED), GET_B, "s " OK("bb")},
     "GET /a -> 200 'aa' [stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"a surplus after the next request",
     {GET_A, "s " OK("aa"), GET_B, "s more", "s " OK("bb")},
     "GET /a -> 200 'aa' [stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"a surplus between pipelined responses",
     {GET_A, GET_B, "s " OK("aaHT") OK("bb")},
     "GET /a -> 200 'aa' [stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"a body on HEAD that is a response",
     {"c HEAD /a HTTP/1.1||", "s HTTP/1.1 200 OK|Content-Length: 42||" QUOTED, GET_B,
      "s " OK("bb")},
     "HEAD /a -> 200 [stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"a late body on HEAD that quotes a response",
     {"c HEAD /a HTTP/1.1||", "s HTTP/1.1 200 OK|Content-Length: 43||", GET_B,
      "s >" QUOTED OK("bb")},
     "HEAD /a -> 200 [stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"chunks on 204",
     {GET_A, "s HTTP/1.1 204 None|Transfer-Encoding: chunked||0||", GET_B, "s " OK("bb")},
     "GET /a -> 204 [stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"a request body without a length",
     {"c POST /a HTTP/1.1||{\"n\":1}", "s " OK("aa"), GET_B, "s " OK("bb")},
     "POST /a -> 200 'aa' [stray-bytes]\nGET /b -> 200 'bb'\n"},

    {"not HTTP", {"s 220 ready|", "c EHLO example.test|", "s 250 ok|"}, "- -> - [not-http]\n"},
    {"only blank lines", {"c ||"}, "- -> - [not-http]\n"},
    {"TLS", {"c \x16\x03\x01\x02", "s \x16\x03\x03"}, "- -> - [tls]\n"},
    {"TLS refused in HTTP",
     {"c \x16\x03\x01\x02", "s " OK("no")},
     "- -> 200 'no' [tls no-request]\n"},
    {"HTTP/2", {"c PRI * HTTP/2.0||SM||", "s \x01\x04"}, "- -> - [http2]\n"},

    {"a known gap in a body",
     {GET_A, "s HTTP/1.1 200 OK|Content-Length: 9||abc", "s gap 3", "s ghi", GET_B, "s " OK("bb")},
     "GET /a -> 200 'abc'... [cut gap]\nGET /b -> 200 'bb'\n"},
    {"a known gap in a chunk",
     {GET_A, GET_B, "s " CHUNKED "3|a", "s gap 2", "s |1|d|0||" OK("bb")},
     "GET /a -> 200 'a'... [cut gap]\nGET /b -> 200 'bb'\n"},
    {"a known gap to a request's end",
     {"c PUT /a HTTP/1.1|Content-Length: 3||a", "c gap 2", "s " OK("aa"), GET_B, "s " OK("bb")},
     "PUT /a 'a'... -> 200 'aa' [cut gap]\nGET /b -> 200 'bb'\n"},
    {"a gap in a body to the close",
     {GET_A, "s HTTP/1.0 200 OK||ab", "s gap 0", "s ef", "s fin"},
     "GET /a -> 200 'ab'... [cut gap]\n"},
    {"an unknown gap in a body",
     {GET_A, "s " OK("a"), "s gap 0", "s rest " QUOTED, GET_B, "s " OK("bb")},
     "GET /a -> 200 'a'... [cut gap gap]\nGET /b -> 200 'bb'\n"},
    {"a lost response",
     {GET_A, GET_B, "s gap 40", "s " OK("bb")},
     "GET /a -> - [gap]\nGET /b -> 200 'bb'\n"},
    {"a lost request",
     {GET_A, "s " OK("aa"), "c gap 19", "s " OK("bb"), GET_C, "s " OK("cc")},
     "GET /a -> 200 'aa'\n- -> 200 'bb' [gap no-request]\nGET /c -> 200 'cc'\n"},
    {"lost transactions",
     {GET_A, "s " OK("aa"), "c gap 19", GET_C, "s gap 40", "s " OK("cc")},
     "GET /a -> 200 'aa'\nGET /c -> 200 'cc' [gap gap]\n"},
    {"a method cut by a gap",
     {"c gap 1", "c ET /a HTTP/1.1||", GET_B, "s " OK("bb")},
     "GET /b -> 200 'bb' [gap gap]\n"},
};

// These rest on where each read begins.
static const Case as_read[] = {
    {"a late surplus that quotes a response",
     {GET_A, "s " OK("aa"), GET_B, "s see " QUOTED, "s " OK("bb")},
     "GET /a -> 200 'aa' [stray-bytes]\nGET /b -> 200 'bb' [stray-bytes]\n"},
    {"a late surplus that quotes a head",
     {GET_A, "s " OK("aa"), GET_B, "s see HTTP/1.1 500 No||", "s " OK("bb")},
     "GET /a -> 200 'aa' [stray-bytes]\nGET /b -> 200 'bb' [stray-bytes]\n"},
    {"a surplus that quotes a status line",
     {GET_A, GET_B, "s " OK("aa see HTTP/1.1 500 No|etc. ") OK("bb")},
     "GET /a -> 200 'aa' [stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"a surplus that begins as a response",
     {GET_A, "s " OK("aa") "HTTP/1.1 500 No||x", GET_B, "s " OK("bb")},
     "GET /a -> 200 'aa'\n- -> 500 'x'... [cut no-request]\nGET /b -> 200 'bb'\n"},
    {"a late body on HEAD that is a response",
     {"c HEAD /a HTTP/1.1||", "s HTTP/1.1 200 OK|Content-Length: 42||", GET_B, "s " QUOTED,
      "s " OK("bb")},
     "HEAD /a -> 200\nGET /b -> 200 'bb' [stray-bytes]\n"},
    {"stray words before a request",
     {GET_A "two words", "s " OK("aa"), GET_B, "s " OK("bb")},
     "GET /a -> 200 'aa' [stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"a short body on HEAD",
     {"c HEAD /a HTTP/1.1||", "s HTTP/1.1 200 OK|Content-Length: 900||abc", GET_B, "s " OK("bb")},
     "HEAD /a -> 200 [stray-bytes]\nGET /b -> 200 'bb'\n"},
    {"a surplus and a close",
     {GET_A, GET_B, "s " OK("aaXX"), "s fin"},
     "GET /a -> 200 'aa' [stray-bytes]\nGET /b -> - [no-response]\n"},
    {"a refused body that is never sent",
     {"c PUT /a HTTP/1.1|Expect: 100-continue|Content-Length: 9||", "s " OK("no"), GET_B,
      "s " OK("bb")},
     "PUT /a... -> 200 'no' [cut]\nGET /b -> 200 'bb'\n"},
    {"a gap among pipelined responses",
     {GET_A "GET /b HTTP/1.1||GET /c HTTP/1.1||", "s " OK("a"), "s gap 0", "s " OK("??")},
     "GET /a -> 200 'a'... [cut gap]\nGET /b -> - [gap]\nGET /c -> - [gap]\n"
     "- -> 200 '?\?' [no-request]\n"},
    {"a quotation after a gap",
     {GET_A, GET_B, "s " OK("a"), "s gap 0", "s see " QUOTED, "s " OK("bb")},
     "GET /a -> 200 'a'... [cut gap gap]\nGET /b -> 200 'bb'\n"},
};

// NOLINTEND(bugprone-suspicious-missing-comma)

static void check(const Case *tested, size_t read_size) {
    g_autoptr(GPtrArray) transactions = converse(tested->steps, read_size, true);
    assert_summary(transactions, tested->expected);
}

static void run_as_read(void **state) {
    check(*state, SIZE_MAX);
}

static void run_in_any_split(void **state) {
    check(*state, SIZE_MAX);
    check(*state, 3);
    check(*state, 1);
}

int main(void) {
    struct CMUnitTest tests[G_N_ELEMENTS(any_split) + G_N_ELEMENTS(as_read)];
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
        bool splits = i < G_N_ELEMENTS(any_split);
        const Case *tested = splits ? &any_split[i] : &as_read[i - G_N_ELEMENTS(any_split)];
        tests[i] = (struct CMUnitTest){.name = tested->name,
                                       .test_func = splits ? run_in_any_split : run_as_read,
                                       .initial_state = (void *)tested};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
