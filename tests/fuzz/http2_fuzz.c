// HTTP/2, and the choice of a version. The first byte picks an opening. Each step after it is a
// letter, a length in one byte, and that many bytes: data (c, s), a gap (g, G), a FIN (f, F) or a
// reset (r, R), from the client or from the server. Each slot must be given once, and the lines
// must not depend on how the bytes were split into reads.
#include "fuzz.h"

#include "decode/decoder/decoder.h"
#include "decode/http2/opening.h"
#include "sanitise/corpus/writer.h"

#define SETTINGS "\0\0\0\4\0\0\0\0\0"

typedef struct {
    Decoder *decoder;
    size_t read_size;
    GPtrArray *lines; // by slot
    bool is_regular;
} Reading;

static void take_ready(Reading *reading) {
    Transaction *taken;
    for (uint64_t slot; (slot = decoder_take_slot(reading->decoder, HTTP_SETTLED, &taken));
         transaction_free(taken)) {
        g_assert(slot <= decoder_slots(reading->decoder));
        g_ptr_array_set_size(reading->lines, (int)decoder_slots(reading->decoder));
        g_assert(!reading->lines->pdata[slot - 1]);
        GString *line = g_string_new(NULL);
        if (taken) {
            check_corpus_line(taken);
            corpus_append_line(line, taken);
            reading->is_regular &= taken->stream && !taken->anomaly_count;
        }
        reading->lines->pdata[slot - 1] = g_string_free(line, FALSE);
    }
}

static void push_step(Reading *reading, char letter, Span bytes, HttpEvent event) {
    HttpSide from = byte_in(letter, "sGFR") ? HTTP_SERVER : HTTP_CLIENT;
    if (byte_in(letter, "gG"))
        decoder_gap(reading->decoder, from, bytes.len, event);
    else if (byte_in(letter, "fF"))
        decoder_fin(reading->decoder, from);
    else if (byte_in(letter, "rR"))
        decoder_reset(reading->decoder, from);
    for (size_t size; byte_in(letter, "cs") && bytes.len; bytes = span_from(bytes, size)) {
        size = MIN(bytes.len, reading->read_size);
        g_autofree char *copy = exact_copy(span_slice(bytes, 0, size));
        decoder_data(reading->decoder, from, (Span){copy, size}, event);
    }
    take_ready(reading);
}

// NULL unless all of it was HTTP/2 without an anomaly.
static char *read_lines(Span input, size_t read_size) {
    g_autoptr(Decoder) decoder = decoder_new(true);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    Reading reading = {decoder, read_size, lines, true};
    HttpEvent event = {1, 0};
    if (span_at(input, 0) == 'u') {
        push_step(&reading, 'c', SPAN("GET / HTTP/1.1\r\n\r\n"), event);
        push_step(&reading, 's', SPAN("HTTP/1.1 101 \r\nUpgrade: h2c\r\n\r\n"), event);
    }
    if (span_at(input, 0) != '-') {
        push_step(&reading, 's', SPAN(SETTINGS), event);
        push_step(&reading, 'c', HTTP2_PREFACE, event);
        push_step(&reading, 'c', SPAN(SETTINGS), event);
    }
    for (size_t at = 1, end; at + 2 <= input.len; at = end) {
        end = MIN(at + 2 + (uint8_t)input.ptr[at + 1], input.len);
        event.number++;
        push_step(&reading, input.ptr[at], span_slice(input, at + 2, end), event);
    }
    decoder_end(decoder);
    take_ready(&reading);
    g_assert(lines->len == decoder_slots(decoder) && !g_ptr_array_find(lines, NULL, NULL));
    g_ptr_array_add(lines, NULL);
    return reading.is_regular ? g_strjoinv("", (char **)lines->pdata) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Span input = {(const char *)data, size};
    g_autofree char *whole = read_lines(input, SIZE_MAX);
    g_autofree char *split = read_lines(input, 1 + size % 3);
    if (whole && g_strcmp0(whole, split) != 0)
        g_error("read whole:\n%s\nread in pieces:\n%s", whole, split ?: "with anomalies");
    return 0;
}
