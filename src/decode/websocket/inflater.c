#include "decode/websocket/inflater.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    SMALLEST_STEP = 1024
};

struct Inflater {
    z_stream stream;
    bool keeps_context;
    bool lost_context;
};

Inflater *inflater_new(bool keeps_context) {
    Inflater *inflater = g_new0(Inflater, 1);
    inflater->keeps_context = keeps_context;
    // The widest window reads what any narrower one wrote.
    if (inflateInit2(&inflater->stream, -MAX_WBITS) != Z_OK)
        g_error("out of memory");
    return inflater;
}

void inflater_free(Inflater *inflater) {
    if (inflater)
        inflateEnd(&inflater->stream);
    g_free(inflater);
}

void inflater_skip(Inflater *inflater) {
    inflateReset(&inflater->stream);
    inflater->lost_context = inflater->keeps_context;
}

// A block may be marked as the last, and the next still refer to it: section 7.2.3.4.
static void restart_with_window(z_stream *stream) {
    Bytef window[1 << MAX_WBITS];
    uInt len = 0;
    inflateGetDictionary(stream, window, &len);
    inflateReset(stream);
    inflateSetDictionary(stream, window, len);
}

// zlib says so when it stands at the edge of a block, or has not begun one.
static bool is_between_blocks(const z_stream *stream) {
    return !stream->total_in || stream->data_type & 128;
}

static const char *feed(z_stream *stream, Span bytes, size_t limit, GString *out) {
    stream->next_in = (const Bytef *)bytes.ptr;
    stream->avail_in = (uInt)bytes.len;
    do {
        size_t len = out->len;
        size_t room = MIN(MAX(len, SMALLEST_STEP), limit + 1 - len);
        g_string_set_size(out, len + room);
        stream->next_out = (Bytef *)out->str + len;
        stream->avail_out = (uInt)room;
        int status = inflate(stream, Z_SYNC_FLUSH);
        g_string_truncate(out, out->len - stream->avail_out);
        if (out->len > limit)
            return "decompresses past the limit";
        if (status == Z_STREAM_END)
            restart_with_window(stream);
        else if (status != Z_OK && status != Z_BUF_ERROR)
            return "does not decompress";
    } while (stream->avail_in || !stream->avail_out);
    return NULL;
}

const char *inflater_read(Inflater *inflater, Span compressed, size_t limit, GString *out) {
    z_stream *stream = &inflater->stream;
    if (inflater->lost_context)
        return "depends on an earlier one that could not be read";
    const char *fault = feed(stream, compressed, limit, out);
    // The sender took these bytes off the end, unless it ended with a last block or sent nothing.
    if (!fault && compressed.len && stream->total_in) {
        fault = feed(stream, SPAN("\0\0\xff\xff"), limit, out);
        fault = fault ?: is_between_blocks(stream) ? NULL : "does not decompress";
    }
    if (fault)
        inflater_skip(inflater);
    return fault;
}
