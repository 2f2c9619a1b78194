#include "decode/http2/block.h"

#include "core/base/words.h"

enum {
    // Past the limits, this is room for the few short fields that say what the message is.
    SPARE_FIELD = 256,
    SPARE_FIELDS = 64,
    LARGEST_REUSED = 4 * 1024 // an idle connection keeps its buffers, and there may be thousands
};

static void start(Http2Block *block) {
    // The table stays at its first 4 KiB until the sender says otherwise. Whether its peer's
    // SETTINGS allowed that is for the peer to judge.
    if (!block->inflater &&
        (nghttp2_hd_inflate_new2(&block->inflater, hpack_memory_init(&block->memory)) != 0 ||
         nghttp2_hd_inflate_change_table_size(block->inflater, HTTP2_TABLE_LIMIT) != 0))
        g_error("out of memory");
    if (!block->text) {
        block->text = g_string_new(NULL);
        block->lengths = g_string_new(NULL);
    }
}

static size_t field_count(const Http2Block *block) {
    return block->lengths->len / sizeof(FieldLengths);
}

// A list that grows may have room for twice its fields.
size_t block_size(const Http2Block *block) {
    return sizeof(Message) + block->text->len + 2 * field_count(block) * sizeof(Header);
}

static bool describes_message(Span name, size_t size) {
    return size <= SPARE_FIELD &&
           (span_at(name, 0) == ':' ||
            word_is_among(name, "Content-Length Content-Type Content-Encoding"));
}

static void add_field(Http2Block *block, Span name, Span value, size_t room) {
    size_t size = name.len + value.len;
    bool fits = !block->dropped && block->text->len + size <= HTTP2_HEAD_LIMIT &&
                field_count(block) < HTTP2_FIELD_LIMIT && block_size(block) + size <= room;
    if (!fits && !(describes_message(name, size) && block->spare++ < SPARE_FIELDS)) {
        block->dropped += MAX(size, 1);
        return;
    }
    span_append(block->text, name);
    span_append(block->text, value);
    FieldLengths lengths = {(uint32_t)name.len, (uint32_t)value.len};
    span_append(block->lengths, (Span){(const char *)&lengths, sizeof lengths});
}

bool block_feed(Http2Block *block, Span fragment, bool is_last, size_t room) {
    start(block);
    for (;;) {
        nghttp2_nv field;
        int flags = 0;
        ssize_t used = nghttp2_hd_inflate_hd2(block->inflater, &field, &flags,
                                              (const uint8_t *)fragment.ptr, fragment.len, is_last);
        if (used < 0)
            return false;
        fragment = span_from(fragment, (size_t)used);
        if (flags & NGHTTP2_HD_INFLATE_EMIT)
            add_field(block, (Span){(const char *)field.name, field.namelen},
                      (Span){(const char *)field.value, field.valuelen}, room);
        if (flags & NGHTTP2_HD_INFLATE_FINAL)
            return nghttp2_hd_inflate_end_headers(block->inflater) == 0;
        if (!fragment.len && !(is_last && flags & NGHTTP2_HD_INFLATE_EMIT))
            return !is_last;
    }
}

BlockFields block_fields(const Http2Block *block, Transaction *transaction) {
    size_t count = field_count(block);
    Header *items = arena_take_growable(&transaction->arena, count, sizeof *items);
    Span text = arena_copy(&transaction->arena, span_of_buffer(block->text));
    const char *next = text.ptr;
    for (size_t i = 0; i < count; i++) {
        FieldLengths lengths;
        memcpy(&lengths, block->lengths->str + i * sizeof lengths, sizeof lengths);
        items[i] = (Header){{next, lengths.name}, {next + lengths.name, lengths.value}};
        next += lengths.name + lengths.value;
    }
    return (BlockFields){{items, count}, text};
}

static void free_buffers(Http2Block *block) {
    if (!block->text)
        return;
    g_string_free(g_steal_pointer(&block->text), TRUE);
    g_string_free(g_steal_pointer(&block->lengths), TRUE);
}

void block_reset(Http2Block *block) {
    block->spare = block->dropped = 0;
    if (!block->text || block_size(block) > LARGEST_REUSED) {
        free_buffers(block);
        return;
    }
    g_string_truncate(block->text, 0);
    g_string_truncate(block->lengths, 0);
}

void block_clear(Http2Block *block) {
    g_clear_pointer(&block->inflater, nghttp2_hd_inflate_del);
    hpack_memory_clear(&block->memory);
    free_buffers(block);
}
