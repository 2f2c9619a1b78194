#include "core/base/store.h"

#include "core/base/checksum.h"
#include "core/base/output.h"
#include "core/base/unnamed_file.h"
#include "core/base/write_fully.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum {
    LARGEST_BUFFER = 1 << 20,
    LARGEST_BESIDE_FILE = 128 * 1024, // so that it is still in the processor's cache when written
    WINDOW = 32 * 1024
};

typedef struct {
    uint64_t offset; // from 1; 0 for a number that is not in use
    uint64_t len;
} Extent;

// A part of the file that has been read. Strings are mostly wanted in the order of their putting.
typedef struct {
    pthread_mutex_t lock; // guards the rest
    uint64_t offset;
    size_t len;
    char bytes[WINDOW];
} ReadAhead;

struct Store {
    GArray *extents;
    GString *buffer; // what follows the file's bytes
    size_t begun;    // where the latest string starts in that
    uint64_t file_size;
    int fd;
    bool is_stuck;    // the disk took no more, so the rest stays in memory
    ReadAhead *ahead; // NULL without a file
};

// Before each string of a saved store.
typedef struct {
    uint64_t number;
    uint64_t len;
    uint64_t checksum;
} StoreRecord;

Store *store_new(void) {
    Store *store = g_rc_box_new(Store);
    *store = (Store){g_array_new(FALSE, TRUE, sizeof(Extent)), g_string_new(NULL), .fd = -1};
    return store;
}

Store *store_ref(Store *store) {
    return g_rc_box_acquire(store);
}

static void store_clear(void *item) {
    Store *store = item;
    g_array_unref(store->extents);
    g_string_free(store->buffer, TRUE);
    g_free(store->ahead);
    if (store->fd >= 0)
        close(store->fd);
}

void store_unref(Store *store) {
    g_rc_box_release_full(store, store_clear);
}

static void move_to_file(Store *store) {
    if (store->fd < 0 && (store->fd = unnamed_file_open_temporary()) >= 0) {
        store->ahead = g_new0(ReadAhead, 1);
        pthread_mutex_init(&store->ahead->lock, NULL);
    }
    store->is_stuck = store->fd < 0 || !write_fully(store->fd, span_of_buffer(store->buffer));
    if (store->is_stuck)
        return;
    store->file_size += store->buffer->len;
    if (store->buffer->allocated_len > 2 * (size_t)LARGEST_BUFFER) {
        g_string_free(store->buffer, TRUE);
        store->buffer = g_string_new(NULL);
    }
    g_string_truncate(store->buffer, 0);
}

char *store_begin(Store *store, size_t most) {
    store->begun = store->buffer->len;
    return g_string_set_size(store->buffer, store->begun + most)->str + store->begun;
}

void store_end(Store *store, size_t number, size_t len) {
    g_assert(len <= store->buffer->len - store->begun);
    g_string_truncate(store->buffer, store->begun + len);
    Extent extent = {store->file_size + store->begun + 1, len};
    if (number >= store->extents->len)
        g_array_set_size(store->extents, (guint)number + 1);
    g_array_index(store->extents, Extent, number) = extent;
    if (store->buffer->len >= (store->fd < 0 ? LARGEST_BUFFER : LARGEST_BESIDE_FILE) &&
        !store->is_stuck)
        move_to_file(store);
}

void store_put(Store *store, size_t number, Span bytes) {
    char *room = store_begin(store, bytes.len);
    if (bytes.len)
        memcpy(room, bytes.ptr, bytes.len);
    store_end(store, number, bytes.len);
}

static void read_file(const Store *store, uint64_t offset, char *bytes, size_t len) {
    for (size_t done = 0; done < len;) {
        ssize_t got = pread(store->fd, bytes + done, len - done, (off_t)(offset + done));
        g_assert(got > 0);
        done += (size_t)got;
    }
}

static Span read_ahead(const Store *store, Extent extent, Arena *arena) {
    ReadAhead *ahead = store->ahead;
    pthread_mutex_lock(&ahead->lock);
    if (extent.offset < ahead->offset || extent.offset + extent.len > ahead->offset + ahead->len) {
        ahead->offset = extent.offset;
        ahead->len = MIN(WINDOW, store->file_size - extent.offset);
        read_file(store, ahead->offset, ahead->bytes, ahead->len);
    }
    Span copy =
        arena_copy(arena, (Span){ahead->bytes + (extent.offset - ahead->offset), extent.len});
    pthread_mutex_unlock(&ahead->lock);
    return copy;
}

Span store_get(const Store *store, size_t number, Arena *arena) {
    Extent extent =
        number < store->extents->len ? g_array_index(store->extents, Extent, number) : (Extent){0};
    if (!extent.offset--)
        return SPAN_ABSENT;
    if (extent.offset >= store->file_size)
        return arena_copy(
            arena, (Span){store->buffer->str + (extent.offset - store->file_size), extent.len});
    if (extent.len <= WINDOW / 4)
        return read_ahead(store, extent, arena);
    char *bytes = arena_take(arena, extent.len + 1);
    read_file(store, extent.offset, bytes, extent.len);
    bytes[extent.len] = '\0';
    return (Span){bytes, extent.len};
}

Span store_take(Store *store, size_t number, Arena *arena) {
    Span bytes = store_get(store, number, arena);
    if (!bytes.ptr)
        return bytes;
    Extent *extent = &g_array_index(store->extents, Extent, number);
    if (extent->offset <= store->file_size)
        (void)fallocate(store->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                        (off_t)(extent->offset - 1), (off_t)extent->len);
    *extent = (Extent){0};
    return bytes;
}

bool store_save(const Store *store, const char *path, GError **error) {
    g_autoptr(Output) output = output_open(path, OUTPUT_PRIVATE, error);
    for (size_t i = 0; output && i < store->extents->len; i++) {
        g_auto(Arena) arena = {0};
        Span bytes = store_get(store, i, &arena);
        if (!bytes.ptr)
            continue;
        StoreRecord record = {i, bytes.len, checksum_of(bytes.ptr, bytes.len, i)};
        span_append(output_buffer(output), (Span){(const char *)&record, sizeof record});
        span_append(output_buffer(output), bytes);
        if (!output_drain(output, error))
            return false;
    }
    return output && output_commit(output, error);
}

Store *store_load(const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
        return NULL;
    g_autoptr(Store) store = store_new();
    Span rest = {g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
    for (StoreRecord record; rest.len; rest = span_from(rest, record.len)) {
        if (rest.len < sizeof record)
            return NULL;
        memcpy(&record, rest.ptr, sizeof record);
        rest = span_from(rest, sizeof record);
        if (record.len > rest.len ||
            record.checksum != checksum_of(rest.ptr, record.len, record.number))
            return NULL;
        store_put(store, record.number, span_slice(rest, 0, record.len));
    }
    return g_steal_pointer(&store);
}
