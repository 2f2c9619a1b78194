#include "core/base/scratch_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    SCRATCH_BUFFER = 64 * 1024
};

void scratch_file_clear(ScratchFile *scratch) {
    if (scratch->file)
        (void)fclose(scratch->file);
    g_free(scratch->buffer);
    *scratch = (ScratchFile){0};
}

// Closing gives the room back, which a full disk needs for the real output.
static void give_up(ScratchFile *scratch) {
    scratch_file_clear(scratch);
    scratch->has_failed = true;
}

static bool open_scratch(ScratchFile *scratch) {
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("ofcap-XXXXXX", &path, NULL);
    if (fd < 0)
        return false;
    unlink(path);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    scratch->file = fdopen(fd, "w+b");
    if (!scratch->file) {
        close(fd);
        return false;
    }
    scratch->buffer = g_malloc(SCRATCH_BUFFER);
    return setvbuf(scratch->file, scratch->buffer, _IOFBF, SCRATCH_BUFFER) == 0;
}

void scratch_file_put(ScratchFile *scratch, Span bytes) {
    size_t size = bytes.ptr ? bytes.len + 1 : 0;
    if (scratch->has_failed || !(scratch->file || open_scratch(scratch)) ||
        !fwrite_unlocked(&size, sizeof size, 1, scratch->file) ||
        (bytes.len && !fwrite_unlocked(bytes.ptr, bytes.len, 1, scratch->file)))
        give_up(scratch);
}

void scratch_file_rewind(ScratchFile *scratch) {
    if (scratch->file && fseeko(scratch->file, 0, SEEK_SET) != 0)
        give_up(scratch);
}

Span scratch_file_next(ScratchFile *scratch, Arena *arena) {
    size_t size = 0;
    if (!scratch->file || (fread_unlocked(&size, sizeof size, 1, scratch->file) && !size))
        return SPAN_ABSENT;
    char *bytes = arena_take(arena, size);
    if (size && fread_unlocked(bytes, 1, size - 1, scratch->file) == size - 1)
        return (Span){bytes, size - 1};
    if (ferror(scratch->file))
        give_up(scratch);
    return SPAN_ABSENT;
}

bool scratch_space_allows(uint64_t size) {
    struct statvfs disk;
    struct rlimit limit;
    return access(g_get_tmp_dir(), W_OK) == 0 && statvfs(g_get_tmp_dir(), &disk) == 0 &&
           (uint64_t)disk.f_bavail * disk.f_frsize >= 2 * size &&
           getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size;
}
