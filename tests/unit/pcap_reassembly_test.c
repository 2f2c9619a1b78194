// What the end-to-end tests cannot reach cheaply: the edge of the window, and streams past 4 GiB.
#include "formats/pcap/reassembly.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    SMALL_WINDOW = 2000,
    FIRST_SEQ = 100
};

// The client's stream, with "[N]" for a gap of N bytes and "." for a close.
static void transcribe(const CaptureEvent *event, void *context) {
    GString *transcript = context;
    if (event->type == CAPTURE_DATA)
        span_append(transcript, event->data);
    else if (event->type == CAPTURE_GAP)
        g_string_append_printf(transcript, "[%" G_GUINT64_FORMAT "]", event->missing);
    else if (event->type == CAPTURE_CLOSE)
        g_string_append_c(transcript, '.');
}

static Segment from_client(uint8_t flags, uint64_t offset, const char *text) {
    return (Segment){.from = {{10, 0, 0, 1}, 40000, 4},
                     .to = {{10, 0, 0, 2}, 80, 4},
                     .seq = (uint32_t)(FIRST_SEQ + offset - (flags == TCP_FLAG_SYN)),
                     .flags = flags,
                     .payload = span_of_string(text),
                     .length = strlen(text)};
}

static void add(Reassembly *reassembly, uint8_t flags, uint64_t offset, const char *text) {
    Segment segment = from_client(flags, offset, text);
    reassembly_add(reassembly, &segment);
}

static Reassembly *connected(GString *transcript) {
    Reassembly *reassembly = reassembly_new(SMALL_WINDOW, transcribe, transcript);
    add(reassembly, TCP_FLAG_SYN, 0, "");
    return reassembly;
}

static void a_hole_that_is_filled_within_the_window_is_no_gap(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) transcript = g_string_new(NULL);
    g_autoptr(Reassembly) reassembly = connected(transcript);
    add(reassembly, 0, 6, "gh");
    add(reassembly, 0, 2, "cd");
    add(reassembly, 0, 0, "abXXefXXij");
    ReassemblyTotals totals = reassembly_finish(reassembly);
    assert_string_equal(transcript->str, "abcdefghij.");
    assert_int_equal(totals.gaps, 0);
    assert_int_equal(totals.conflicts, 1);
}

static void a_hole_holds_back_no_more_than_the_window(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) transcript = g_string_new(NULL);
    g_autoptr(Reassembly) reassembly = connected(transcript);
    for (size_t offset = 10; offset < 10 * SMALL_WINDOW; offset += 10) {
        add(reassembly, 0, offset, "0123456789");
        assert_true(transcript->len + SMALL_WINDOW >= offset);
    }
    add(reassembly, 0, 0, "too late!!");
    ReassemblyTotals totals = reassembly_finish(reassembly);
    assert_true(g_str_has_prefix(transcript->str, "[10]0123456789"));
    assert_null(strstr(transcript->str, "late"));
    assert_int_equal(totals.missing_bytes, 10);
}

static void a_stream_may_wrap_more_than_once(void **state G_GNUC_UNUSED) {
    const uint64_t stride = 1000000000;
    g_autoptr(GString) transcript = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new("ab");
    g_autoptr(Reassembly) reassembly = connected(transcript);
    add(reassembly, 0, 0, "ab");
    for (uint64_t offset = stride; offset < 10 * stride; offset += stride) {
        add(reassembly, 0, offset, "ab");
        g_string_append(expected, "[999999998]ab");
    }
    assert_int_equal(reassembly_finish(reassembly).connections, 1);
    assert_string_equal(transcript->str, g_string_append_c(expected, '.')->str);
}

static void a_port_scan_is_forgotten_as_it_goes(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) transcript = g_string_new(NULL);
    g_autoptr(Reassembly) reassembly = reassembly_new(SMALL_WINDOW, transcribe, transcript);
    Segment probe = from_client(TCP_FLAG_SYN, 0, "");
    for (probe.to.port = 1; probe.to.port <= 1000; probe.to.port++)
        reassembly_add(reassembly, &probe);
    assert_in_range(transcript->len, 950, 1000);
}

static void a_frame_cut_anywhere_gives_only_captured_bytes(void **state G_GNUC_UNUSED) {
    const int ethernet = 1;
    Span frame = SPAN("destinsource\x81\x00\x00\x07\x08\x00"
                      "\x45\x00\x00\x2c\x00\x00\x00\x00\x40\x06\x00\x00\x0a\x00\x00\x01\x0a\x00\x00"
                      "\x02\x9c\x40\x00\x50\x00\x00\x00\x64\x00\x00\x00\x00\x50\x18\xff\xff\x00\x00"
                      "\x00\x00textPADDING");
    size_t payload_at = span_find(frame, SPAN("text"));
    for (size_t len = 1; len <= frame.len; len++) {
        g_autofree char *captured = g_memdup2(frame.ptr, len);
        Segment segment;
        PacketKind kind = packet_decode(ethernet, (Span){captured, len}, frame.len, &segment);
        assert_int_equal(kind, len < payload_at - 6 ? PACKET_CUT : PACKET_TCP);
        if (kind != PACKET_TCP)
            continue;
        assert_int_equal(segment.length, 4);
        assert_true(
            span_equal(segment.payload, (Span){"text", MIN(4, MAX(len, payload_at) - payload_at)}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hole_that_is_filled_within_the_window_is_no_gap),
        cmocka_unit_test(a_hole_holds_back_no_more_than_the_window),
        cmocka_unit_test(a_stream_may_wrap_more_than_once),
        cmocka_unit_test(a_port_scan_is_forgotten_as_it_goes),
        cmocka_unit_test(a_frame_cut_anywhere_gives_only_captured_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
