#include "formats/pcap/pcapng_reader.h"

#include "formats/pcap/pcapng_format.h"

#include <errno.h>
#include <pcap/dlt.h>

// Offsets count from the start of the block.
enum {
    LENGTH_AT = 4,
    BODY_AT = 8,
    TRAILER_SIZE = 4,
    SMALLEST_BLOCK = BODY_AT + TRAILER_SIZE,
    LARGEST_BLOCK = 128 * 1024 * 1024,

    SECTION_VERSION_AT = 12,
    SECTION_OPTIONS_AT = 24,
    INTERFACE_SNAP_LENGTH_AT = 12,
    INTERFACE_OPTIONS_AT = 16,
    PACKET_TIME_AT = 12,
    PACKET_CAPTURED_AT = 20,
    PACKET_WIRE_LENGTH_AT = 24,
    PACKET_BYTES_AT = 28,
    SIMPLE_BYTES_AT = 12,

    OPTION_HEAD_SIZE = 4,
    OPTION_END = 0,
    OPTION_TIME_RESOLUTION = 9,
    OPTION_TIME_OFFSET = 14,
    RESOLUTION_IS_BINARY = 0x80
};

typedef struct {
    int link;
    size_t snap_length; // 0 for none
    uint64_t ticks_per_second;
    int64_t offset_s;
} PcapngInterface;

struct PcapngReader {
    FILE *file;
    bool big_endian;
    GArray *interfaces; // of the section
    GString *block;     // without its trailer, once it is whole
    off_t offset;       // of that block
    off_t next_offset;
    const char *damage;
};

static bool damaged(PcapngReader *reader, const char *what) {
    reader->damage = what;
    return false;
}

static uint64_t number_at(const PcapngReader *reader, size_t at, size_t size) {
    Span block = span_of_buffer(reader->block);
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 |
                 (unsigned char)span_at(block, at + (reader->big_endian ? i : size - 1 - i));
    return number;
}

static bool read_until(PcapngReader *reader, size_t length) {
    size_t had = reader->block->len;
    g_string_set_size(reader->block, length);
    size_t count = fread(reader->block->str + had, 1, length - had, reader->file);
    if (ferror(reader->file))
        return damaged(reader, g_strerror(errno));
    if (had + count == length)
        return true;
    return damaged(reader, had + count ? "the file ends within a block" : NULL);
}

static bool read_block(PcapngReader *reader) {
    reader->offset = reader->next_offset;
    g_string_truncate(reader->block, 0);
    if (!read_until(reader, SMALLEST_BLOCK))
        return false;
    // A section's type reads the same in both orders.
    if (number_at(reader, 0, 4) == PCAPNG_SECTION) {
        reader->big_endian ^= number_at(reader, BODY_AT, 4) != PCAPNG_BYTE_ORDER_MAGIC;
        if (number_at(reader, BODY_AT, 4) != PCAPNG_BYTE_ORDER_MAGIC)
            return damaged(reader, "a section does not give its byte order");
    }
    size_t length = number_at(reader, LENGTH_AT, 4);
    if (length < SMALLEST_BLOCK || length > LARGEST_BLOCK || length % 4)
        return damaged(reader, "a block has an impossible length");
    if (!read_until(reader, length))
        return false;
    if (number_at(reader, length - TRAILER_SIZE, 4) != length)
        return damaged(reader, "a block ends with another length than it begins with");
    g_string_truncate(reader->block, length - TRAILER_SIZE);
    reader->next_offset += (off_t)length;
    return true;
}

static bool holds(PcapngReader *reader, size_t length) {
    return reader->block->len >= length || damaged(reader, "a block is too short for its content");
}

static bool begin_section(PcapngReader *reader) {
    g_array_set_size(reader->interfaces, 0);
    return holds(reader, SECTION_OPTIONS_AT) &&
           (number_at(reader, SECTION_VERSION_AT, 2) == 1 ||
            damaged(reader, "a section is of another version than 1"));
}

// 0 if the number does not fit.
static uint64_t ticks_per_second(uint64_t resolution) {
    guint64 ticks = 1;
    for (uint64_t power = resolution % RESOLUTION_IS_BINARY; power; power--) {
        if (!g_uint64_checked_mul(&ticks, ticks, resolution & RESOLUTION_IS_BINARY ? 2 : 10))
            return 0;
    }
    return ticks;
}

static bool add_interface(PcapngReader *reader) {
    if (!holds(reader, INTERFACE_OPTIONS_AT))
        return false;
    int link = (int)number_at(reader, BODY_AT, 2);
    PcapngInterface interface = {.link = link == PCAPNG_LINK_RAW ? DLT_RAW : link,
                                 .snap_length = number_at(reader, INTERFACE_SNAP_LENGTH_AT, 4),
                                 .ticks_per_second = G_USEC_PER_SEC};
    for (size_t at = INTERFACE_OPTIONS_AT; number_at(reader, at, 2) != OPTION_END;) {
        uint64_t code = number_at(reader, at, 2);
        size_t size = number_at(reader, at + 2, 2);
        at += OPTION_HEAD_SIZE;
        if (!holds(reader, at + size))
            return false;
        if (code == OPTION_TIME_RESOLUTION && size == 1)
            interface.ticks_per_second = ticks_per_second(number_at(reader, at, size));
        else if (code == OPTION_TIME_OFFSET && size == sizeof(int64_t))
            interface.offset_s = (int64_t)number_at(reader, at, size);
        at += (size + 3) / 4 * 4;
    }
    g_array_append_val(reader->interfaces, interface);
    return interface.ticks_per_second ||
           damaged(reader, "an interface has an impossible time resolution");
}

static const PcapngInterface *find_interface(PcapngReader *reader, uint64_t number) {
    if (number < reader->interfaces->len)
        return &g_array_index(reader->interfaces, PcapngInterface, number);
    damaged(reader, "a packet names an interface that its section has not described");
    return NULL;
}

static int64_t time_of(const PcapngInterface *interface, uint64_t ticks) {
    uint64_t rate = interface->ticks_per_second;
    int64_t seconds = (int64_t)MIN(ticks / rate, FRAME_LATEST_SECOND) +
                      CLAMP(interface->offset_s, -FRAME_LATEST_SECOND, FRAME_LATEST_SECOND);
    // Only a clock finer than picoseconds would overflow the product.
    uint64_t fraction_us = rate <= UINT64_MAX / G_USEC_PER_SEC
                               ? ticks % rate * G_USEC_PER_SEC / rate
                               : ticks % rate / (rate / G_USEC_PER_SEC);
    return CLAMP(seconds, 0, FRAME_LATEST_SECOND - 1) * G_USEC_PER_SEC + (int64_t)fraction_us;
}

static bool take_bytes(PcapngReader *reader, size_t at, size_t captured, Frame *frame) {
    if (!holds(reader, at) || !holds(reader, at + MIN(captured, LARGEST_BLOCK)))
        return false;
    frame->bytes = (Span){reader->block->str + at, captured};
    return true;
}

// The old kind of block differs only in the size of its interface's number.
static bool take_packet(PcapngReader *reader, size_t number_size, Frame *frame) {
    const PcapngInterface *interface =
        find_interface(reader, number_at(reader, BODY_AT, number_size));
    if (!interface)
        return false;
    uint64_t ticks =
        number_at(reader, PACKET_TIME_AT, 4) << 32 | number_at(reader, PACKET_TIME_AT + 4, 4);
    *frame = (Frame){.link = interface->link,
                     .wire_length = number_at(reader, PACKET_WIRE_LENGTH_AT, 4),
                     .time_us = time_of(interface, ticks)};
    return take_bytes(reader, PACKET_BYTES_AT, number_at(reader, PACKET_CAPTURED_AT, 4), frame);
}

// Only the first interface's snap length tells the packet's bytes from the block's padding.
static bool take_simple_packet(PcapngReader *reader, Frame *frame) {
    const PcapngInterface *interface = find_interface(reader, 0);
    if (!interface)
        return false;
    size_t length = number_at(reader, BODY_AT, 4);
    *frame = (Frame){.link = interface->link, .wire_length = length, .time_us = FRAME_UNTIMED};
    return take_bytes(reader, SIMPLE_BYTES_AT, MIN(length, interface->snap_length ?: length),
                      frame);
}

PcapngReader *pcapng_reader_new(FILE *file) {
    PcapngReader *reader = g_new(PcapngReader, 1);
    *reader = (PcapngReader){.file = file,
                             .interfaces = g_array_new(FALSE, FALSE, sizeof(PcapngInterface)),
                             .block = g_string_new(NULL)};
    if (read_block(reader))
        begin_section(reader);
    return reader;
}

bool pcapng_reader_next(PcapngReader *reader, Frame *frame) {
    while (!reader->damage && read_block(reader)) {
        switch (number_at(reader, 0, 4)) {
        case PCAPNG_SECTION:
            begin_section(reader);
            break;
        case PCAPNG_INTERFACE:
            add_interface(reader);
            break;
        case PCAPNG_PACKET:
            return take_packet(reader, 4, frame);
        case PCAPNG_OLD_PACKET:
            return take_packet(reader, 2, frame);
        case PCAPNG_SIMPLE_PACKET:
            return take_simple_packet(reader, frame);
        default:
            break;
        }
    }
    return false;
}

bool pcapng_reader_is_swapped(const PcapngReader *reader) {
    return reader->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
}

const char *pcapng_reader_damage(const PcapngReader *reader, off_t *offset) {
    *offset = reader->offset;
    return reader->damage;
}

void pcapng_reader_free(PcapngReader *reader) {
    (void)fclose(reader->file);
    g_array_unref(reader->interfaces);
    g_string_free(reader->block, TRUE);
    g_free(reader);
}
