#include "decode/document/document.h"

#include <archive.h>
#include <archive_entry.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define XML "application/xml"
#define HTML "text/html"
#define PARTS "multipart/form-data; boundary=\"b\""
#define XSI "xmlns:i='http://www.w3.org/2001/XMLSchema-instance'"

enum {
    LIMIT = 1 << 20
};

static Arena arena;

// Such as {a=[1 'x'] b='[2]'([2])}: the JSON that a string holds follows it in brackets.
static void append_tree(GString *out, const Node *node) {
    span_append(out, node->key);
    g_string_append(out, node->key.ptr ? "=" : "");
    if (node->kind == NODE_NULL || node->kind == NODE_BYTES) {
        g_string_append(out, node->kind == NODE_NULL ? "null" : "bytes");
    } else if (!node_is_container(node)) {
        const char *quote = node->kind == NODE_STRING ? "'" : "";
        g_string_append_printf(out, "%s%.*s%s", quote, (int)node->text.len, node->text.ptr, quote);
    }
    const char *marks = node->kind == NODE_LIST ? "[]" : node->kind == NODE_OBJECT ? "{}" : "()";
    if (!node_is_container(node) && !node->first)
        return;
    g_string_append_c(out, marks[0]);
    for (const Node *child = node->first; child; child = child->next) {
        assert_ptr_equal(child->parent, node);
        append_tree(g_string_append(out, child->position ? " " : ""), child);
    }
    g_string_append_c(out, marks[1]);
}

static const char *tree_text(const Node *node) {
    GString *out = g_string_new(NULL);
    append_tree(out, node);
    return arena_adopt(&arena, out).ptr;
}

static Node *parse(const char *type, const char *body) {
    return document_parse(&arena, span_of_string(type), span_of_string(body), LIMIT);
}

static const struct {
    const char *type;
    const char *body;
    Content content;
    const char *tree; // NULL where only the kind matters
} cases[] = {
    {"application/json", "", CONTENT_EMPTY, "null"},
    {HTML, " {\"a\\n\":[1.0,true,null],\"a\":\"\\u00e9\"}", CONTENT_JSON,
     "{a\n=[1.0 true null] a='é'}"},
    {"application/problem+json", "7", CONTENT_JSON, "7"},
    {NULL, "7", CONTENT_TEXT, "['7']"},
    {NULL, "[\"[\\\"{}\\\"]\",\"[x\",\"1\"]", CONTENT_JSON, "['[\"{}\"]'(['{}'({})]) '[x' '1']"},
    {NULL, "{\"a\":1}\n\n[2]\n", CONTENT_JSON_LINES, "[{a=1} [2]]"},
    {"application/x-ndjson", "{\"a\":1}", CONTENT_JSON_LINES, "[{a=1}]"},
    {"application/json", "{\"a\":1}\n{\"a\"", CONTENT_TEXT, "['{\"a\":1}\n' '{\"a\"']"},
    {"application/x-www-form-urlencoded", "a+b=%5B1%5D&&c&a=__REDACTED_1__\n", CONTENT_FORM,
     "{a b='[1]'([1]) c='' a='__REDACTED_1__'}"},
    {"text/event-stream", ": hi\n\n\nid:1\r\ndata: [1,\rdata:  2]\nevent: e\n\ndata",
     CONTENT_EVENTS, "[{id='1' data='[1,\n 2]'([1 2]) event='e'} {data='' #unfinished=''}]"},
    {"text/event-stream", "{\"error\":1}", CONTENT_JSON, NULL},
    {PARTS,
     "pre\r\n--b\r\nContent-Disposition: form-data;\r\n name=\"f\"\r\n\r\nx\r\n--bc\r\n--b\r\n"
     "Content-Type: text/xml\r\n\r\n<a>1</a>\r\n--b\r\n\r\n\r\n--b--\r\n",
     CONTENT_MULTIPART,
     "{f={@content-disposition='form-data; name=\"f\"' ['x\r\n' '--bc']} "
     "1={@content-type='text/xml' {a='1'}} 2={null}}"},
    {PARTS, "--b\r\n\r\nit is cut", CONTENT_TEXT, NULL},
    {PARTS, "--b\r\nno header\r\n--b--", CONTENT_TEXT, NULL},

    {XML, "<r n='1'> a <!-- c --><i/>b&amp;<![CDATA[<]]><i> [1] </i><?p q?></r>", CONTENT_XML,
     "{r={@n='1' 'a' i='' 'b&<' i=' [1] '([1]) ?p='q'}}"},
    {NULL, "<?xml version='1.0'?><r><styleId>1</styleId><script>2</script></r>", CONTENT_XML,
     "{r={styleId='1' script='2'}}"},
    {HTML, "<?xml version='1.0'?><rss/>", CONTENT_XML, NULL},
    {XML, "<p:r xmlns:p='urn:a' xmlns='urn:b' p:n='1' m='2'><i/></p:r>", CONTENT_XML,
     "{{urn:a}r={@{urn:a}n='1' @m='2' {urn:b}i=''}}"},
    {XML, "<r " XSI " xmlns:p='urn:a'><a xmlns:p='urn:b'/><b i:type='p:T' t='p:T'/></r>",
     CONTENT_XML,
     "{r={a='' b={@{http://www.w3.org/2001/XMLSchema-instance}type='{urn:a}T' @t='p:T'}}}"},
    {XML, "<!DOCTYPE r [<!ENTITY e '<i n=\"1\"/>x'>]><r>&e;</r>", CONTENT_XML,
     "{r={i={@n='1'} 'x'}}"},
    {XML, "<!DOCTYPE r SYSTEM 'r.dtd'><r n='&lt;&#49;'/>", CONTENT_XML, "{r={@n='<1'}}"},
    {XML, "<!DOCTYPE r SYSTEM 'r.dtd'><r>&e;</r>", CONTENT_TEXT, NULL},
    {XML, "<!DOCTYPE r SYSTEM 'r.dtd'><r n='&e;'/>", CONTENT_TEXT, NULL},
    {XML, "<!DOCTYPE r [<!ENTITY e SYSTEM 'e.txt'>]><r>&e;</r>", CONTENT_TEXT, NULL},
    {XML, "<r><a>1</a>", CONTENT_TEXT, NULL},
    {XML, "<r><a>1</b></r>", CONTENT_TEXT, NULL},
    {XML, "<r a='__REDACTED_1__'>__REDACTED_2__</r>", CONTENT_XML, NULL},
    {NULL, "<r>no type and no prolog</r>", CONTENT_TEXT, NULL},
    {XML, "<?xml version='1.0' encoding='windows-1252'?><r>\x80</r>", CONTENT_XML, "{r='€'}"},
    {XML, "<?xml version='1.0' encoding='utf-16'?><r>é</r>", CONTENT_XML, "{r='é'}"},
    {XML ";charset=latin1", "<r>\xe9</r>", CONTENT_XML, "{r='é'}"},

    {NULL, "<!DOCTYPE html><title>a</title><P ID=x hidden>b \n &amp; c<br> <!-- d -->",
     CONTENT_HTML,
     "[#doctype='html' html={[head={[title={['a']}]} "
     "body={[p={@id='x' @hidden='' ['b & c' br={} #comment='d']}]}]}]"},
    {HTML, "<?xml version='1.0'?><html></html>", CONTENT_HTML, NULL},
    {"text/plain", "<html></html>", CONTENT_TEXT, NULL},
    {NULL, "<tr><td>1</td></tr>", CONTENT_TEXT, NULL},
    {HTML, "<tr><td>1<td>2", CONTENT_HTML, "[tr={[td={['1']} td={['2']}]}]"},
    {HTML, "<div></div><tr><td>would lose its tags", CONTENT_TEXT, NULL},
    {HTML, "<input checked=checked name=name><My-Tag a='[1]'></my-tag>", CONTENT_HTML,
     "[input={@checked='' @name='name'} my-tag={@a='[1]'([1]) []}]"},
    {HTML, "<svg><use xlink:href=a href=b /></svg>", CONTENT_HTML,
     "[svg={[use={@xlink:href='a' @href='b' []}]}]"},
    {HTML, "<pre>\n a  b\n\n<b>c\nd</b></pre><style> e\n f</style>", CONTENT_HTML,
     "[pre={[' a  b' b={['c' 'd']}]} style={['e' 'f']}]"},
    {HTML, "<script> [1,\n2] </script><script>[1]\n.map(f)</script>", CONTENT_HTML,
     "[script={['[1,\n2]'([1 2])]} script={['[1]' '.map(f)']}]"},
    {HTML "; charset=ISO-8859-1", "\xe9\x80", CONTENT_HTML, "['é€']"},
    {HTML "; charset=utf8mb4", "é", CONTENT_HTML, "['é']"},
    {HTML, "<meta charset=koi8-r>\xc1", CONTENT_HTML, "[meta={@charset='koi8-r'} 'а']"},
    {HTML "; charset=latin1", "\xef\xbb\xbfé", CONTENT_HTML, "['é']"},
    {HTML "; charset=utf-8", "caf\xe9", CONTENT_TEXT, "['caf\xe9']"},
    {HTML "; charset=latin1", "”", CONTENT_TEXT, NULL},
    {HTML, "<p>a page that holds one control character: \1", CONTENT_TEXT, NULL},

    {"text/plain; charset=latin1", "\xe9\r\n\nb", CONTENT_TEXT, "['\xe9\r\n' '\n' 'b']"},
    {NULL, "\xe9", CONTENT_BINARY, "bytes"},
    {"application/zip", "PK\3\4 broken", CONTENT_BINARY, "bytes"},
};

static void each_body_gives_its_tree(void **state G_GNUC_UNUSED) {
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Node *root = parse(cases[i].type, cases[i].body);
        if (root->content != cases[i].content)
            fail_msg("%s is %s", cases[i].body, content_name(root->content));
        if (cases[i].tree)
            assert_string_equal(tree_text(root), cases[i].tree);
    }
}

static void utf16_is_read_by_its_bom(void **state G_GNUC_UNUSED) {
    const Node *root = document_parse(&arena, SPAN(XML), SPAN("\xff\xfe<\0\xe9\0/\0>\0"), LIMIT);
    assert_string_equal(tree_text(root), "{é=''}");
    root = document_parse(&arena, SPAN_ABSENT, SPAN("\xfe\xff\0[\0]"), LIMIT);
    assert_int_equal(root->content, CONTENT_JSON);
    root = document_parse(&arena, SPAN_ABSENT, SPAN("\xfe\xff\0[\0"), LIMIT);
    assert_int_equal(root->content, CONTENT_BINARY);
}

static void append_raws(GString *out, const Node *parent) {
    for (const Node *node = parent->first; node; node = node->next) {
        span_append(out, node->raw);
        append_raws(g_string_append_c(out, '|'), node);
    }
}

static void raw_is_as_written(void **state G_GNUC_UNUSED) {
    static const char *const raws[][3] = {
        {NULL, "{\"a\": \"[\\u0031]\"}", "\"[\\u0031]\"|[1]|1|"},
        {"text/event-stream", "data: a\ndata: b\n\n", "data: a\ndata: b|a\ndata: b|"},
        {XML, "<r xmlns='u' a = \"'\" xmlnsb='2'> x&lt; <i/></r>",
         "<r xmlns='u' a = \"'\" xmlnsb='2'> x&lt; <i/></r>|\"'\"|'2'|x&lt;|<i/>|"},
        {HTML, "<p a='&lt;' b c=d> x&lt; </p>",
         "<p a='&lt;' b c=d> x&lt; </p>|'&lt;'||d| x&lt; |x&lt;|"},
        {HTML, "<li>a<li>b", "<li>a|a|a|<li>b|b|b|"},
        {HTML, "<table><tr></table>", "<table><tr></table>|<tr>|||<tr>||"},
        {HTML, "<pre>\n&lt;\r\n\n b</pre>", "<pre>\n&lt;\r\n\n b</pre>|\n&lt;\r\n\n b|&lt;| b|"}};
    for (size_t i = 0; i < G_N_ELEMENTS(raws); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        append_raws(out, parse(raws[i][0], raws[i][1]));
        assert_string_equal(out->str, raws[i][2]);
    }
}

// Each "#" in `piece` becomes the number of its repeat.
static const char *repeated(const char *before, const char *piece, int count, const char *after) {
    GString *text = g_string_new(before);
    for (int i = 0; i < count; i++) {
        for (const char *at = piece; *at; at++) {
            if (*at == '#')
                g_string_append_printf(text, "%d", i);
            else
                g_string_append_c(text, *at);
        }
    }
    return arena_adopt(&arena, g_string_append(text, after)).ptr;
}

static unsigned depth_of(const Node *node) {
    unsigned deepest = 0;
    for (const Node *child = node->first; child; child = child->next) {
        unsigned depth = depth_of(child);
        deepest = MAX(deepest, depth);
    }
    return deepest + 1;
}

static void what_passes_a_limit_is_text(void **state G_GNUC_UNUSED) {
    const char *const bodies[][2] = {
        {XML, repeated(repeated("", "<a>", 513, ""), "</a>", 513, "")},
        {XML,
         repeated(repeated("<!DOCTYPE r [<!ENTITY e '", "x", 9999, "'>]><r>"), "&e;", 99, "</r>")},
        {HTML, repeated("", "<div>", 501, "")},
        {HTML, repeated("", "<div>", 200000, "")},
        {HTML, repeated("<p", " a#", 60000, ">")},
        {HTML, repeated(repeated("<p>", "<b id=#>", 400, ""), "<p>x", 2000, "")},
        {NULL, repeated("[", "0,", 4000000, "0]")}};
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++)
        assert_int_equal(parse(bodies[i][0], bodies[i][1])->content, CONTENT_TEXT);
    assert_int_equal(parse(HTML, repeated("<ul>", "<li><p>x<br>", 5000, ""))->content,
                     CONTENT_HTML);
}

static void a_page_that_fails_an_assertion_in_gumbo_is_still_read(void **state G_GNUC_UNUSED) {
    // A later Gumbo may give a tree.
    Content content = parse(HTML, "<html><table><svg><select><title><select></table>")->content;
    assert_true(content == CONTENT_TEXT || content == CONTENT_HTML);
    assert_int_equal(parse(HTML, "<p>the next page")->content, CONTENT_HTML);
}

static void json_in_a_string_cannot_deepen_a_tree_without_end(void **state G_GNUC_UNUSED) {
    const char *json = repeated(repeated("", "[", 512, ""), "]", 512, "");
    const char *script = arena_printf(&arena, "<script>%s</script>", json).ptr;
    assert_in_range(depth_of(parse(HTML, repeated("", "<div>", 270, script))), 1000, 1100);
    assert_in_range(depth_of(parse(HTML, repeated("", "<div>", 499, script))), 1000, 1100);
}

// `files` is paths and contents in turn. A path that ends in / is a folder, and in @ a link.
static Span packed(int format, int filter, const Span *files, size_t count) {
    char *bytes = arena_alloc(&arena, LIMIT);
    size_t len = 0;
    struct archive *archive = archive_write_new();
    archive_write_set_format(archive, format);
    archive_write_add_filter(archive, filter);
    archive_write_set_bytes_in_last_block(archive, 1);
    archive_write_open_memory(archive, bytes, LIMIT, &len);
    for (const Span *file = files; file < files + count; file += 2) {
        struct archive_entry *entry = archive_entry_new();
        char last = file->ptr[file->len - 1];
        archive_entry_set_pathname(entry, file->ptr);
        archive_entry_set_filetype(entry, last == '/'   ? AE_IFDIR
                                          : last == '@' ? AE_IFLNK
                                                        : AE_IFREG);
        archive_entry_set_symlink(entry, last == '@' ? file[1].ptr : NULL);
        archive_entry_set_size(entry, last == '@' ? 0 : (la_int64_t)file[1].len);
        archive_write_header(archive, entry);
        archive_write_data(archive, file[1].ptr, (size_t)archive_entry_size(entry));
        archive_entry_free(entry);
    }
    archive_write_free(archive);
    return (Span){bytes, len};
}

static Span gzipped(Span content) {
    return packed(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, (Span[]){SPAN("x"), content}, 2);
}

static void an_archive_is_its_members(void **state G_GNUC_UNUSED) {
    static const int kinds[][2] = {{ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE},
                                   {ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE},
                                   {ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP},
                                   {ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_ZSTD},
                                   {ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_BZIP2},
                                   {ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_XZ}};
    const Span files[] = {SPAN("d/"), SPAN(""),  SPAN("é.xml"), SPAN("<a>1</a>"),
                          SPAN("l@"), SPAN("d"), SPAN("a"),     SPAN("[1]"),
                          SPAN("a"),  SPAN(""),  SPAN("z"),     gzipped(SPAN("b\n"))};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        Span bytes = packed(kinds[i][0], kinds[i][1], files, G_N_ELEMENTS(files));
        const Node *root = document_parse(&arena, SPAN_ABSENT, bytes, LIMIT);
        assert_string_equal(tree_text(root),
                            "{d/=null é.xml={a='1'} l@='d' a=[1] a=null z={data=['b\n']}}");
        assert_true(root->last->is_root);
        assert_int_equal(document_parse(&arena, SPAN_ABSENT, bytes, 100)->content, CONTENT_BINARY);
    }
}

static void an_archive_is_never_read_in_part(void **state G_GNUC_UNUSED) {
    Span bytes = gzipped(span_of_string(repeated("", "line #\n", 9999, "")));
    assert_int_equal(document_parse(&arena, SPAN_ABSENT, bytes, LIMIT)->content, CONTENT_ARCHIVE);
    assert_int_equal(document_parse(&arena, SPAN_ABSENT, bytes, 9999)->content, CONTENT_BINARY);
    Span cut = span_slice(bytes, 0, bytes.len / 2);
    assert_int_equal(document_parse(&arena, SPAN_ABSENT, cut, LIMIT)->content, CONTENT_BINARY);
    Span zeros = gzipped((Span){arena_alloc(&arena, 2000), 2000});
    assert_int_equal(document_parse(&arena, SPAN_ABSENT, zeros, LIMIT)->content, CONTENT_BINARY);
    for (int i = 0; i < 5; i++)
        bytes = gzipped(bytes);
    assert_string_equal(tree_text(document_parse(&arena, SPAN_ABSENT, bytes, LIMIT)),
                        "{data={data={data={data=bytes}}}}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_body_gives_its_tree),
        cmocka_unit_test(utf16_is_read_by_its_bom),
        cmocka_unit_test(raw_is_as_written),
        cmocka_unit_test(what_passes_a_limit_is_text),
        cmocka_unit_test(a_page_that_fails_an_assertion_in_gumbo_is_still_read),
        cmocka_unit_test(json_in_a_string_cannot_deepen_a_tree_without_end),
        cmocka_unit_test(an_archive_is_its_members),
        cmocka_unit_test(an_archive_is_never_read_in_part)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_clear(&arena);
    return failed;
}
