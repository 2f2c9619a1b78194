// Captures on disk: written, read back, cut, damaged, rotated and followed.
#include "wire/capture/catalog.h"
#include "wire/capture/reader.h"
#include "wire/capture/writer.h"

#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    BLOCKS = 4,
    EVENTS_PER_BLOCK = 2,
    DATA_SIZE = 10,
    BLOCK_SIZE =
        CAPTURE_BLOCK_HEAD_SIZE + EVENTS_PER_BLOCK * (CAPTURE_RECORD_HEAD_SIZE + DATA_SIZE),
    BLOCKS_PER_PART = (CAPTURE_ROTATE_MIN - CAPTURE_HEADER_SIZE) / BLOCK_SIZE,
    MAGIC_SIZE = 8
};

static int make_folder(void **state) {
    *state = g_dir_make_tmp("ofcap-test-XXXXXX", NULL);
    return *state ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED) {
    return remove(path);
}

static int remove_folder(void **state) {
    g_autofree char *folder = *state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static CaptureFile *create(const char *folder, const char *name, int64_t start_us) {
    CaptureOptions options = {
        .dir = folder, .name = name, .start_us = start_us, .rotate = CAPTURE_ROTATE_MIN};
    CaptureFile *file = capture_file_create(&options, NULL);
    assert_non_null(file);
    return file;
}

// Each event's data spells its own number, so that wrong bytes cannot pass for right.
static char *data_of(uint64_t number) {
    return g_strdup_printf("%0*" PRIu64, DATA_SIZE, number);
}

static CaptureBlock *block_numbered(uint64_t index) {
    CaptureBlock *block = capture_block_new(BLOCK_SIZE);
    capture_block_reset(block, index * EVENTS_PER_BLOCK + 1);
    for (int i = 0; i < EVENTS_PER_BLOCK; i++) {
        g_autofree char *data = data_of(capture_block_next_event(block));
        CaptureEvent event = {.type = CAPTURE_DATA, .connection = 1, .data = {data, DATA_SIZE}};
        assert_true(capture_block_add(block, &event));
    }
    return block;
}

static void append_blocks(CaptureFile *file, uint64_t first, uint64_t count, AppendMode mode) {
    for (uint64_t index = first; index < first + count; index++) {
        CaptureBlock *block = block_numbered(index);
        assert_true(capture_file_append(file, block, mode, NULL));
        capture_block_free(block);
    }
}

static char *write_blocks(const char *folder, const char *name, uint64_t count) {
    g_autoptr(CaptureFile) file = create(folder, name, 1);
    append_blocks(file, 0, count, APPEND_UNPADDED);
    return g_strdup(capture_file_path(file));
}

// Bit N of the result stands for event N + 1.
static uint64_t read_events(CaptureReader *reader, int *losses) {
    uint64_t seen = 0;
    g_autoptr(GError) error = NULL;
    for (CaptureEvent event; capture_reader_next(reader, &event, &error);) {
        if (event.type == CAPTURE_LOSS) {
            g_assert(losses);
            ++*losses;
            continue;
        }
        g_autofree char *expected = data_of(event.number);
        assert_true(span_equal(event.data, span_of_string(expected)));
        assert_int_equal(seen >> (event.number - 1), 0);
        seen |= UINT64_C(1) << (event.number - 1);
    }
    assert_null(error);
    return seen;
}

static uint64_t events_of(size_t first_block, size_t count) {
    return ((UINT64_C(1) << count * EVENTS_PER_BLOCK) - 1) << first_block * EVENTS_PER_BLOCK;
}

static void flip(const char *path, size_t offset, unsigned bit) {
    int fd = open(path, O_RDWR | O_CLOEXEC);
    unsigned char byte;
    assert_int_equal(pread(fd, &byte, 1, (off_t)offset), 1);
    byte ^= 1U << bit;
    assert_int_equal(pwrite(fd, &byte, 1, (off_t)offset), 1);
    close(fd);
}

static void a_cut_at_any_offset_keeps_each_whole_block(void **state) {
    g_autofree char *path = write_blocks(*state, "cut", BLOCKS);
    for (size_t size = CAPTURE_HEADER_SIZE + BLOCKS * BLOCK_SIZE + 1; size-- > 0;) {
        assert_int_equal(truncate(path, (off_t)size), 0);
        g_autoptr(CaptureReader) reader = capture_reader_open(path, NULL);
        assert_int_equal(reader != NULL, size >= MAGIC_SIZE);
        if (!reader)
            continue;
        size_t whole = (size - MIN(size, CAPTURE_HEADER_SIZE)) / BLOCK_SIZE;
        assert_int_equal(read_events(reader, NULL), events_of(0, whole));
        CaptureHealth health = capture_reader_health(reader);
        assert_false(health.ended || health.growing || health.damaged_places ||
                     health.missing_part);
    }
}

static void any_flipped_bit_is_noticed_and_costs_at_most_its_block(void **state) {
    g_autofree char *path = write_blocks(*state, "flip", BLOCKS);
    for (size_t bit = 0; bit < (size_t)(CAPTURE_HEADER_SIZE + BLOCKS * BLOCK_SIZE) * 8; bit++) {
        size_t offset = bit / 8;
        bool in_header = offset < CAPTURE_HEADER_SIZE;
        size_t block = in_header ? 0 : (offset - CAPTURE_HEADER_SIZE) / BLOCK_SIZE;
        flip(path, offset, bit % 8);
        assert_true(capture_is_capture(path));
        g_autoptr(CaptureReader) reader = capture_reader_open(path, NULL);
        assert_non_null(reader);
        int losses = 0;
        assert_int_equal(read_events(reader, &losses),
                         events_of(0, BLOCKS) & ~events_of(block, !in_header));
        assert_int_equal(losses, !in_header);
        assert_int_equal(capture_reader_start_us(reader), 1);
        CaptureHealth health = capture_reader_health(reader);
        assert_int_equal(health.damaged_places, 1);
        assert_int_equal(health.first_damaged_offset,
                         in_header ? 0 : CAPTURE_HEADER_SIZE + block * BLOCK_SIZE);
        flip(path, offset, bit % 8);
    }
}

static void a_recorded_capture_is_not_taken_for_the_damaged_one_around_it(void **state) {
    g_autofree char *inner_path = write_blocks(*state, "inner", BLOCKS);
    g_autofree char *inner = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(inner_path, &inner, &size, NULL));
    g_autoptr(CaptureWriter) writer = capture_writer_create(&(CaptureOptions){.dir = *state}, NULL);
    uint64_t connection = capture_write_open(writer, 0, &(CaptureEndpoints){0});
    capture_write_data(writer, connection, CAPTURE_FROM_SERVER, 0, (Span){inner, size});
    assert_true(capture_writer_finish(writer, NULL));

    flip(capture_writer_path(writer), CAPTURE_HEADER_SIZE, 0);
    g_autoptr(CaptureReader) reader = capture_reader_open(capture_writer_path(writer), NULL);
    int losses = 0;
    assert_int_equal(read_events(reader, &losses), 0);
    assert_int_equal(losses, 1);
}

static void padded_blocks_read_like_others(void **state) {
    g_autoptr(CaptureFile) file = capture_file_create(&(CaptureOptions){.dir = *state}, NULL);
    append_blocks(file, 0, 3, APPEND_PADDED);
    append_blocks(file, 3, 1, APPEND_UNPADDED);
    g_autoptr(CaptureReader) reader = capture_reader_open(capture_file_path(file), NULL);
    assert_int_equal(capture_reader_size(reader), 3 * CAPTURE_ALIGNMENT + BLOCK_SIZE);
    assert_int_equal(read_events(reader, NULL), events_of(0, 4));
}

// As the recorder does. Where the file system has no direct writes, none is made.
static void direct_writes_stay_within_their_part(void **state) {
    enum {
        COUNT = 12,
        PART_BYTES = 5 * CAPTURE_ALIGNMENT + 100
    };
    g_autoptr(CaptureFile) file =
        capture_file_create(&(CaptureOptions){.dir = *state, .rotate = PART_BYTES}, NULL);
    CaptureBlock *blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = block_numbered(i);
    assert_int_equal(capture_file_append_directly(file, blocks, COUNT), 0);
    for (size_t done = 0; done < COUNT;) {
        size_t direct = capture_file_append_directly(file, blocks + done, COUNT - done);
        assert_true(direct || capture_file_append(file, blocks[done], APPEND_PADDED, NULL));
        for (size_t end = done + MAX(direct, 1); done < end; done++)
            capture_block_free(blocks[done]);
    }
    g_autoptr(GPtrArray) files = capture_files(capture_file_path(file));
    for (guint i = 0; i < files->len; i++) {
        GStatBuf status;
        assert_int_equal(g_stat(files->pdata[i], &status), 0);
        assert_true(status.st_size <= PART_BYTES);
    }
    g_autoptr(CaptureReader) reader = capture_reader_open(capture_file_path(file), NULL);
    assert_int_equal(read_events(reader, NULL), events_of(0, COUNT));
}

static void a_missing_part_costs_only_itself(void **state) {
    for (guint gone = 0; gone < 3; gone++) {
        g_autofree char *path = write_blocks(*state, NULL, (uint64_t)3 * BLOCKS_PER_PART);
        g_autoptr(GPtrArray) files = capture_files(path);
        assert_int_equal(files->len, 3);
        assert_int_equal(g_remove(files->pdata[gone]), 0);
        g_autoptr(CaptureReader) reader = capture_reader_open(files->pdata[(gone + 1) % 3], NULL);
        int losses = 0;
        assert_int_equal(read_events(reader, &losses),
                         events_of(0, (size_t)3 * BLOCKS_PER_PART) &
                             ~events_of((size_t)gone * BLOCKS_PER_PART, BLOCKS_PER_PART));
        assert_int_equal(capture_reader_health(reader).missing_part, gone + 1);
    }
}

static void growth_is_seen_only_after_a_refresh(void **state) {
    CaptureFile *file = create(*state, "live", 1);
    append_blocks(file, 0, 1, APPEND_UNPADDED);
    g_autoptr(CaptureReader) reader = capture_reader_open(capture_file_path(file), NULL);
    CaptureEvent event;
    assert_true(capture_reader_next(reader, &event, NULL));
    g_autoptr(CaptureReader) fork = capture_reader_fork(reader);
    append_blocks(file, 1, (uint64_t)2 * BLOCKS_PER_PART, APPEND_UNPADDED);

    assert_int_equal(read_events(reader, NULL), events_of(0, 1) - 1);
    assert_true(capture_reader_refresh(reader, NULL));
    assert_int_equal(read_events(reader, NULL), events_of(1, (size_t)2 * BLOCKS_PER_PART));
    assert_true(capture_reader_health(reader).growing);
    capture_file_free(file);
    assert_true(capture_reader_refresh(reader, NULL));
    assert_false(capture_reader_health(reader).growing);

    assert_int_equal(read_events(fork, NULL), events_of(0, 1) - 1);
    capture_reader_rewind(fork);
    assert_int_equal(read_events(fork, NULL), events_of(0, 1));
}

static void captures_are_listed_once_and_oldest_first(void **state) {
    g_autoptr(CaptureFile) newer = create(*state, "a", 2);
    g_autofree char *older = write_blocks(*state, "b.v1", (uint64_t)2 * BLOCKS_PER_PART);
    g_autoptr(CaptureFile) replay =
        capture_file_create(&(CaptureOptions){.dir = *state, .replay = true}, NULL);
    assert_non_null(strstr(capture_file_path(replay), "/raw/replays/"));

    g_autoptr(GPtrArray) listed = capture_list(*state, NULL);
    assert_int_equal(listed->len, 2);
    assert_string_equal(listed->pdata[0], older);
    assert_string_equal(listed->pdata[1], capture_file_path(newer));
    g_autoptr(GPtrArray) files = capture_files(older);
    g_autofree char *name = capture_name(files->pdata[1]);
    assert_string_equal(name, "b.v1");
}

static CaptureEvent expect(CaptureReader *reader, CaptureEventType type, uint64_t offset) {
    CaptureEvent event;
    assert_true(capture_reader_next(reader, &event, NULL));
    assert_int_equal(event.type, type);
    assert_int_equal(event.offset, offset);
    return event;
}

static void the_writer_keeps_offsets_across_gaps(void **state) {
    CaptureOptions options = {.dir = *state, .suggestion = "../my file"};
    g_autoptr(CaptureWriter) writer = capture_writer_create(&options, NULL);
    assert_true(g_str_has_suffix(capture_writer_path(writer), "/raw/---my-file.ofcap"));
    uint64_t connection =
        capture_write_open(writer, -5, &(CaptureEndpoints){.scheme = SPAN("https")});
    capture_write_gap(writer, connection, CAPTURE_FROM_SERVER, 1, 7);
    capture_write_gap(writer, connection, CAPTURE_FROM_SERVER, 2, CAPTURE_MISSING_UNKNOWN);
    capture_write_data(writer, connection, CAPTURE_FROM_SERVER, 3, SPAN("a\0b"));
    capture_write_note(writer, connection, CAPTURE_FROM_SERVER, 4, "odd", "very");
    capture_write_fin(writer, connection, CAPTURE_FROM_SERVER, 5);
    capture_write_reset(writer, connection, CAPTURE_FROM_CLIENT, 6);
    capture_write_close(writer, connection, 7);
    assert_true(capture_writer_finish(writer, NULL));

    g_autoptr(CaptureReader) reader = capture_reader_open(capture_writer_path(writer), NULL);
    CaptureEvent open = expect(reader, CAPTURE_OPEN, 0);
    assert_true(open.time_us == 0 && !open.endpoints.exact && !open.endpoints.client.ptr);
    assert_true(span_equal(open.endpoints.scheme, SPAN("https")));
    assert_int_equal(expect(reader, CAPTURE_GAP, 0).missing, 7);
    assert_int_equal(expect(reader, CAPTURE_GAP, 7).missing, CAPTURE_MISSING_UNKNOWN);
    assert_true(span_equal(expect(reader, CAPTURE_DATA, 7).data, SPAN("a\0b")));
    CaptureEvent note = expect(reader, CAPTURE_NOTE, 10);
    assert_true(span_equal(note.kind, SPAN("odd")) && span_equal(note.data, SPAN("very")));
    assert_int_equal(expect(reader, CAPTURE_FIN, 10).time_us, 5);
    assert_int_equal(expect(reader, CAPTURE_RESET, 0).direction, CAPTURE_FROM_CLIENT);
    assert_int_equal(expect(reader, CAPTURE_CLOSE, 0).totals[CAPTURE_FROM_SERVER], 10);
    assert_int_equal(expect(reader, CAPTURE_END, 0).number, 9);
    assert_false(capture_reader_report(reader));
}

static void an_unfinished_writer_leaves_nothing(void **state) {
    CaptureWriter *writer = capture_writer_create(&(CaptureOptions){.dir = *state}, NULL);
    g_autofree char *path = g_strdup(capture_writer_path(writer));
    assert_true(capture_is_capture(path));
    capture_writer_free(writer);
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_cut_at_any_offset_keeps_each_whole_block),
        IN_FOLDER(any_flipped_bit_is_noticed_and_costs_at_most_its_block),
        IN_FOLDER(a_recorded_capture_is_not_taken_for_the_damaged_one_around_it),
        IN_FOLDER(padded_blocks_read_like_others),
        IN_FOLDER(direct_writes_stay_within_their_part),
        IN_FOLDER(a_missing_part_costs_only_itself),
        IN_FOLDER(growth_is_seen_only_after_a_refresh),
        IN_FOLDER(captures_are_listed_once_and_oldest_first),
        IN_FOLDER(the_writer_keeps_offsets_across_gaps),
        IN_FOLDER(an_unfinished_writer_leaves_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
