#include "decode/values/codecs.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    FIRST_ROOM = 4000,
    ZLIB_STEP = 1 << 30, // zlib counts in 32 bits
    GZIP_WINDOW = MAX_WBITS + 16,
    GZIP_OR_ZLIB_WINDOW = MAX_WBITS + 32,
    RAW_WINDOW = -MAX_WBITS,
    MEMORY_LEVEL = 8,
    MOST_COMPRESSION = 1032, // that deflate can reach
    BROTLI_QUALITY = 5,
    LARGEST_KEPT_CONTEXT = 4 << 20
};

// Lengthens `out` and returns by how much. It goes one byte past the limit, to tell a body of
// exactly that size from a larger one. Give back what is unused with return_room.
static size_t make_room(GString *out, size_t limit) {
    size_t room = MIN(CLAMP(out->len, FIRST_ROOM, ZLIB_STEP), limit + 1 - out->len);
    g_string_set_size(out, out->len + room);
    return room;
}

static uint8_t *room_start(const GString *out, size_t room) {
    return (uint8_t *)out->str + out->len - room;
}

static bool return_room(GString *out, size_t unused, size_t limit) {
    return g_string_truncate(out, out->len - unused)->len <= limit;
}

static Decoded inflate_stream(z_stream *stream, Span input, size_t limit, GString *out) {
    for (;;) {
        stream->next_in = (const Bytef *)input.ptr;
        stream->avail_in = (uInt)MIN(input.len, ZLIB_STEP);
        stream->avail_out = (uInt)make_room(out, limit);
        stream->next_out = room_start(out, stream->avail_out);
        int result = inflate(stream, Z_NO_FLUSH);
        input = span_from(input, (size_t)((const char *)stream->next_in - input.ptr));
        if (!return_room(out, stream->avail_out, limit))
            return DECODED_TOO_LARGE;
        // A gzip file may be several members, one after another.
        if (result == Z_STREAM_END && span_starts_with(input, SPAN("\x1f\x8b")))
            inflateReset(stream);
        else if (result == Z_STREAM_END)
            return input.len ? DECODED_WITH_SURPLUS : DECODED;
        else if (result != Z_OK)
            return result == Z_BUF_ERROR ? DECODED_CUT : DECODED_BROKEN;
    }
}

static Decoded inflate_with(int window, Span input, size_t limit, GString *out) {
    z_stream stream = {0};
    if (inflateInit2(&stream, window) != Z_OK)
        return DECODED_BROKEN;
    Decoded result = inflate_stream(&stream, input, limit, out);
    inflateEnd(&stream);
    return result;
}

// Setting one up takes a third as long as a small body does, so each thread keeps its own.
static struct libdeflate_decompressor *own_decompressor(void) {
    static GPrivate own = G_PRIVATE_INIT((GDestroyNotify)libdeflate_free_decompressor);
    struct libdeflate_decompressor *decompressor = g_private_get(&own);
    if (!decompressor)
        g_private_set(&own, decompressor = libdeflate_alloc_decompressor());
    return decompressor;
}

// libdeflate is faster, but must be told the size. One whole gzip member, as nearly every body is,
// ends with that. zlib reads the rest, and says what is wrong with them.
static bool decode_one_member(Span input, size_t limit, GString *out) {
    if (input.len < sizeof(uint64_t) || !span_starts_with(input, SPAN("\x1f\x8b")))
        return false;
    size_t size = span_word(input, input.len - sizeof(uint64_t)) >> 32;
    if (size > limit || size / MOST_COMPRESSION > input.len)
        return false;
    struct libdeflate_decompressor *decompressor = own_decompressor();
    size_t used = 0;
    bool is_whole = decompressor &&
                    libdeflate_gzip_decompress_ex(decompressor, input.ptr, input.len,
                                                  g_string_set_size(out, size)->str, size, &used,
                                                  NULL) == LIBDEFLATE_SUCCESS &&
                    used == input.len;

    g_string_truncate(out, is_whole ? size : 0);
    return is_whole;
}

static Decoded decode_gzip(Span input, size_t limit, GString *out) {
    if (decode_one_member(input, limit, out))
        return DECODED;
    return inflate_with(GZIP_OR_ZLIB_WINDOW, input, limit, out);
}

// Servers send "deflate" both with the zlib header and without.
static Decoded decode_deflate(Span input, size_t limit, GString *out) {
    Decoded result = decode_gzip(input, limit, out);
    if (result != DECODED_BROKEN)
        return result;
    return inflate_with(RAW_WINDOW, input, limit, g_string_truncate(out, 0));
}

static Decoded decode_brotli(Span input, size_t limit, GString *out) {
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    const uint8_t *next_in = (const uint8_t *)input.ptr;
    BrotliDecoderResult result = BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
    bool within = true;
    while (within && result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT) {
        size_t room = make_room(out, limit);
        uint8_t *next_out = room_start(out, room);
        result = BrotliDecoderDecompressStream(state, &input.len, &next_in, &room, &next_out, NULL);
        within = return_room(out, room, limit);
    }
    BrotliDecoderDestroyInstance(state);
    if (!within)
        return DECODED_TOO_LARGE;
    if (result == BROTLI_DECODER_RESULT_SUCCESS)
        return input.len ? DECODED_WITH_SURPLUS : DECODED;
    return result == BROTLI_DECODER_RESULT_ERROR ? DECODED_BROKEN : DECODED_CUT;
}

static Decoded decode_zstd_stream(ZSTD_DCtx *context, Span input, size_t limit, GString *out) {
    ZSTD_inBuffer in = {input.ptr, input.len, 0};
    for (;;) {
        size_t room = make_room(out, limit);
        ZSTD_outBuffer buffer = {room_start(out, room), room, 0};
        size_t pending = ZSTD_decompressStream(context, &buffer, &in);
        if (!return_room(out, room - buffer.pos, limit))
            return DECODED_TOO_LARGE;
        if (ZSTD_getErrorCode(pending) == ZSTD_error_frameParameter_windowTooLarge)
            return DECODED_WINDOW_TOO_LARGE;
        if (ZSTD_isError(pending))
            return DECODED_BROKEN;
        if (in.pos == in.size && (pending == 0 || buffer.pos < room))
            return pending ? DECODED_CUT : DECODED;
    }
}

static void free_zstd_context(void *context) {
    ZSTD_freeDCtx(context);
}

// As with libdeflate, each thread keeps one; but not with the window of a large body.
static Decoded decode_zstd(Span input, size_t limit, GString *out) {
    static GPrivate own = G_PRIVATE_INIT(free_zstd_context);
    if (!g_private_get(&own))
        g_private_set(&own, ZSTD_createDCtx());
    ZSTD_DCtx *context = g_private_get(&own);
    Decoded result = decode_zstd_stream(context, input, limit, out);
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    if (ZSTD_sizeof_DCtx(context) > LARGEST_KEPT_CONTEXT)
        g_private_replace(&own, NULL);
    return result;
}

static void deflate_with(int window, Span input, GString *out) {
    z_stream stream = {0};
    int result = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window, MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);
    while (result == Z_OK) {
        stream.next_in = (const Bytef *)input.ptr;
        stream.avail_in = (uInt)MIN(input.len, ZLIB_STEP);
        stream.avail_out = (uInt)make_room(out, SIZE_MAX - 1);
        stream.next_out = room_start(out, stream.avail_out);
        result = deflate(&stream, input.len > ZLIB_STEP ? Z_NO_FLUSH : Z_FINISH);
        input = span_from(input, (size_t)((const char *)stream.next_in - input.ptr));
        return_room(out, stream.avail_out, SIZE_MAX);
    }
    g_assert(result == Z_STREAM_END);
    deflateEnd(&stream);
}

static void encode_gzip(Span input, GString *out) {
    deflate_with(GZIP_WINDOW, input, out);
}

static void encode_deflate(Span input, GString *out) {
    deflate_with(MAX_WBITS, input, out);
}

static void encode_brotli(Span input, GString *out) {
    size_t len = BrotliEncoderMaxCompressedSize(input.len);
    g_string_set_size(out, len);
    bool done =
        BrotliEncoderCompress(BROTLI_QUALITY, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, input.len,
                              (const uint8_t *)input.ptr, &len, (uint8_t *)out->str);
    g_assert(done);
    g_string_truncate(out, len);
}

static void encode_zstd(Span input, GString *out) {
    g_string_set_size(out, ZSTD_compressBound(input.len));
    size_t len = ZSTD_compress(out->str, out->len, input.ptr, input.len, ZSTD_CLEVEL_DEFAULT);
    g_assert(!ZSTD_isError(len));
    g_string_truncate(out, len);
}

const Codec *codec_named(Span name) {
    static const Codec codecs[] = {{"gzip", decode_gzip, encode_gzip, true},
                                   {"x-gzip", decode_gzip, encode_gzip, true},
                                   {"deflate", decode_deflate, encode_deflate, true},
                                   {"br", decode_brotli, encode_brotli, false},
                                   {"zstd", decode_zstd, encode_zstd, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++) {
        if (span_equal_nocase(name, span_of_string(codecs[i].name)))
            return &codecs[i];
    }
    return NULL;
}
