#include "core/base/scratch_file.h"

#include "core/base/unnamed_file.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    SCRATCH_BUFFER = 64 * 1024,
    SCRATCH_STEP = 1 << 20, // bytes between two looks at the free room
    LARGEST_SCRATCH_IN_MEMORY = 32 << 20
};

// Before each string.
typedef struct {
    uint64_t key;
    uint64_t size; // its length and one more; 0 if it is absent
} ScratchHead;

void scratch_file_clear(ScratchFile *scratch) {
    if (scratch->file)
        (void)fclose(scratch->file);
    g_free(scratch->buffer);
    *scratch = (ScratchFile){0};
}

// Closing gives the room back, which a full disk needs for the real output.
static void give_up(ScratchFile *scratch) {
    scratch_file_clear(scratch);
    scratch->is_full = true;
}

static bool open_scratch(ScratchFile *scratch) {
    int fd = unnamed_file_open_temporary();
    if (fd < 0)
        return false;
    scratch->file = fdopen(fd, "w+b");
    if (!scratch->file) {
        close(fd);
        return false;
    }
    scratch->buffer = g_malloc(SCRATCH_BUFFER);
    return setvbuf(scratch->file, scratch->buffer, _IOFBF, SCRATCH_BUFFER) == 0;
}

static bool may_grow_to(ScratchFile *scratch, uint64_t size) {
    if (size <= scratch->allowed)
        return true;
    scratch->allowed = size + SCRATCH_STEP;
    struct statfs disk;
    if (fstatfs(fileno(scratch->file), &disk) != 0)
        return false;
    bool is_memory = disk.f_type == TMPFS_MAGIC;
    uint64_t room = scratch->size + (uint64_t)disk.f_bavail * (uint64_t)disk.f_frsize;
    return scratch->allowed <= room / 2 &&
           (!is_memory || scratch->allowed <= LARGEST_SCRATCH_IN_MEMORY);
}

void scratch_file_put(ScratchFile *scratch, uint64_t key, Span bytes) {
    if (!scratch->is_full && !scratch->file && !open_scratch(scratch))
        give_up(scratch);
    ScratchHead head = {key, bytes.ptr ? bytes.len + 1 : 0};
    uint64_t size = scratch->size + sizeof head + bytes.len;
    scratch->is_full = scratch->is_full || !may_grow_to(scratch, size);
    if (scratch->is_full)
        return;
    scratch->size = size;
    if (!fwrite(&head, sizeof head, 1, scratch->file) ||
        (bytes.len && !fwrite(bytes.ptr, bytes.len, 1, scratch->file)))
        give_up(scratch);
}

void scratch_file_rewind(ScratchFile *scratch) {
    if (scratch->file && fseeko(scratch->file, 0, SEEK_SET) != 0)
        give_up(scratch);
}

Span scratch_file_next(ScratchFile *scratch, uint64_t key, Arena *arena) {
    if (!scratch->file)
        return SPAN_ABSENT;
    ScratchHead head;
    if (fread(&head, sizeof head, 1, scratch->file) && head.size) {
        char *bytes = arena_take(arena, head.size);
        size_t len = head.size - 1;
        if (fread(bytes, 1, len, scratch->file) == len && head.key == key)
            return (Span){bytes, len};
    }
    if (ferror(scratch->file))
        give_up(scratch);
    return SPAN_ABSENT;
}
