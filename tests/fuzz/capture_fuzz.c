// The capture reader, and the reconstruction that trusts it. The input is a capture file. No fuzzer
// can guess a checksum, so each input is read again with those of its blocks put right.
#include "fuzz.h"

#include "sanitise/source/reconstruct.h"
#include "wire/capture/format.h"

// A block runs to the next sync mark.
static void reseal(char *bytes, size_t size) {
    CaptureHeader header;
    HeaderState state = capture_header_decode((Span){bytes, size}, &header);
    if (size < CAPTURE_HEADER_SIZE || (state != HEADER_SOUND && state != HEADER_MENDED))
        return;
    for (size_t start = CAPTURE_HEADER_SIZE; size - start >= CAPTURE_BLOCK_HEAD_SIZE;) {
        Span rest = span_from((Span){bytes, size}, start + CAPTURE_BLOCK_HEAD_SIZE);
        size_t length = CAPTURE_BLOCK_HEAD_SIZE + MIN(span_find(rest, CAPTURE_SYNC), rest.len);
        uint64_t first_event;
        memcpy(&first_event, bytes + start + 8, sizeof(first_event));
        capture_block_seal(bytes + start, length, GUINT64_FROM_LE(first_event), header.id);
        start += length;
    }
}

static size_t count_transactions(Reconstruction *reconstruction) {
    size_t count = 0;
    for (Transaction *next; (next = reconstruct_next(reconstruction, NULL)); count++) {
        check_corpus_line(next);
        transaction_free(next);
    }
    return count;
}

static void read_capture(Span bytes) {
    g_autoptr(Reconstruction) reconstruction =
        reconstruct_open(path_holding(bytes), RECONSTRUCT_BY_START, NULL);
    if (!reconstruction)
        return;
    size_t by_start = count_transactions(reconstruction);
    reconstruct_rewind(reconstruction, RECONSTRUCT_BY_FINISH);
    size_t by_finish = count_transactions(reconstruction);
    g_assert(by_start == by_finish);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Span input = {(const char *)data, size};
    read_capture(input);
    g_autofree char *sealed = exact_copy(input);
    reseal(sealed, size);
    read_capture((Span){sealed, size});
    return 0;
}
