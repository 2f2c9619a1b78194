#include "wire/capture/file.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/folder_lock.h"
#include "core/base/layout.h"
#include "core/base/output.h"
#include "core/base/unfinished.h"
#include "core/base/unnamed_file.h"
#include "wire/capture/catalog.h"
#include "wire/capture/parts.h"
#include "wire/capture/replaced.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    CAPTURE_MODE = 0600,
    NAME_BYTES_MAX = 200,
    SUGGESTION_BYTES_MAX = 100
};

struct CaptureFile {
    char *path;
    char *stem;
    char *wanted;   // the stem, before any number that makes it unique
    bool is_chosen; // by the user, so that it takes no number
    bool can_replace;
    bool is_unnamed; // so far; `path` is only what it is likely to be
    uint64_t part_max;
    bool is_replay;
    ReplacedCapture *replaced; // or NULL
    // Of the current part:
    int fd;
    CaptureHeader header;
    uint64_t size;
};

// False with errno set.
static bool write_at(int fd, Span bytes, uint64_t offset) {
    for (size_t done = 0; done < bytes.len;) {
        ssize_t count = pwrite(fd, bytes.ptr + done, bytes.len - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

static bool write_header(int fd, const CaptureHeader *header) {
    char bytes[CAPTURE_HEADER_SIZE];
    capture_header_encode(header, bytes);
    return write_at(fd, (Span){bytes, sizeof bytes}, 0);
}

static void abandon_part(int fd, const char *path) {
    int cause = errno;
    unlink(path);
    close(fd);
    errno = cause;
}

// False with errno set.
static bool begin_part(int fd, const CaptureHeader *header) {
    // The umask can only have taken bits away. A file system without modes refuses this.
    (void)fchmod(fd, CAPTURE_MODE);
    capture_part_lock(fd);
    return write_header(fd, header);
}

// The descriptor, or -1 with errno set.
static int create_part(const char *path, const CaptureHeader *header) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, CAPTURE_MODE);
    if (fd < 0 || begin_part(fd, header))
        return fd;
    abandon_part(fd, path);
    return -1;
}

static char *prepare_folder(const CaptureOptions *options, GError **error) {
    g_autofree char *folder = (options->replay ? layout_replays : layout_raw)(options->dir);
    return folder_make_raw(options->dir, folder, error) ? g_steal_pointer(&folder) : NULL;
}

bool capture_name_is_fit(const char *name, GError **error) {
    bool plain = name[0] && name[0] != '.' && strlen(name) <= NAME_BYTES_MAX &&
                 g_utf8_validate(name, -1, NULL);
    for (const char *at = name; *at; at++)
        plain = plain && *at != '/' && !g_ascii_iscntrl(*at);
    if (!plain)
        return fail_with(error,
                         "'%s' cannot name a capture: use up to %d bytes of text, without '/' or "
                         "a leading '.'",
                         name, NAME_BYTES_MAX);
    g_autofree char *file = capture_part_path(name, 1);
    g_autofree char *stem = capture_path_stem(file);
    return strcmp(stem, name) == 0 ||
           fail_with(error, "'%s' cannot name a capture: that ending marks a rotated part", name);
}

static char *default_name(const char *suggestion) {
    if (suggestion && *suggestion) {
        char *name = g_strndup(suggestion, SUGGESTION_BYTES_MAX);
        return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '-');
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_format(now, "%Y%m%d-%H%M%S");
}

// These take `path` for the first part. False with errno set.
typedef bool (*PathTaker)(CaptureFile *file);

static bool create_at_path(CaptureFile *file) {
    return (file->fd = create_part(file->path, &file->header)) >= 0;
}

static bool begin_unnamed(CaptureFile *file) {
    return begin_part(file->fd, &file->header);
}

static bool link_at_path(CaptureFile *file) {
    file->is_unnamed = !unnamed_file_link(file->fd, file->path);
    return !file->is_unnamed;
}

static bool claim_name(CaptureFile *file, PathTaker take, GError **error) {
    for (unsigned attempt = 1;; attempt++) {
        g_free(file->stem);
        g_free(file->path);
        file->stem =
            attempt == 1 ? g_strdup(file->wanted) : g_strdup_printf("%s-%u", file->wanted, attempt);
        file->path = capture_part_path(file->stem, 1);
        // Later parts that outlived their first one still hold the name.
        g_autofree char *holder = capture_any_part(file->path);
        if (!holder && take(file))
            return true;
        if (!holder && errno != EEXIST)
            return fail_errno(error, "cannot create %s", file->path);
        if (file->is_chosen)
            return fail_with(error,
                             "%s already exists, and a capture is never overwritten; choose "
                             "another --name%s",
                             file->path,
                             file->can_replace ? ", or move it aside with --replace" : "");
    }
}

static bool create_first_part(CaptureFile *file, const char *folder, const CaptureOptions *options,
                              GError **error) {
    g_autofree char *name =
        options->name ? g_strdup(options->name) : default_name(options->suggestion);
    file->wanted = g_build_filename(folder, name, NULL);
    file->is_chosen = options->name != NULL;
    file->can_replace = options->can_replace;
    file->is_unnamed =
        options->appears_whole && (file->fd = unnamed_file_open(folder, CAPTURE_MODE)) >= 0;
    if (!claim_name(file, file->is_unnamed ? begin_unnamed : create_at_path, error))
        return false;
    if (options->appears_whole && !file->is_unnamed)
        unfinished_mark(file->path);
    return true;
}

static bool move_earlier(CaptureFile *file, const char *folder, const CaptureOptions *options,
                         GError **error) {
    g_autofree char *stem = g_build_filename(folder, options->name, NULL);
    g_autofree char *first = capture_part_path(stem, 1);
    g_autofree char *earlier = capture_any_part(first);
    file->header.flags |= CAPTURE_FLAG_REPLACES;
    return !earlier || (file->replaced = replaced_capture_move(options->dir, earlier, error));
}

CaptureFile *capture_file_create(const CaptureOptions *options, GError **error) {
    g_assert(!options->rotate || options->rotate >= CAPTURE_ROTATE_MIN);
    g_assert(options->name || !options->replace);
    g_assert(!options->appears_whole || !options->rotate);
    if (options->name && !capture_name_is_fit(options->name, error))
        return NULL;
    g_autofree char *folder = prepare_folder(options, error);
    if (!folder)
        return NULL;
    g_autoptr(CaptureFile) file = g_new0(CaptureFile, 1);
    file->fd = -1;
    file->is_replay = options->replay;
    file->part_max = options->rotate ? options->rotate : UINT64_MAX;
    file->size = CAPTURE_HEADER_SIZE;
    file->header = (CaptureHeader){.version = CAPTURE_VERSION,
                                   .id = (uint64_t)g_random_int() << 32 | g_random_int(),
                                   .start_us = CLAMP(options->start_us, 0, CAPTURE_NUMBER_MAX - 1),
                                   .part = 1};
    // Two that replace at once would move their captures to one place.
    g_auto(FolderLock) lock = options->replace ? folder_lock(folder) : -1;
    if (options->replace && !move_earlier(file, folder, options, error))
        return NULL;
    if (create_first_part(file, folder, options, error))
        return g_steal_pointer(&file);
    if (file->replaced)
        replaced_capture_restore(file->replaced);
    return NULL;
}

const char *capture_file_replaced(const CaptureFile *file) {
    return file->replaced ? replaced_capture_path(file->replaced) : NULL;
}

const char *capture_file_path(const CaptureFile *file) {
    return file->path;
}

size_t capture_file_block_capacity(const CaptureFile *file) {
    return (size_t)MIN(file->part_max - CAPTURE_HEADER_SIZE,
                       CAPTURE_BLOCK_MAX - CAPTURE_PADDING_MAX);
}

static bool begin_next_part(CaptureFile *file, GError **error) {
    CaptureHeader next = file->header;
    next.part++;
    CaptureHeader finished = file->header;
    finished.flags |= CAPTURE_FLAG_CONTINUED;

    g_autofree char *path = capture_part_path(file->stem, next.part);
    int fd = create_part(path, &next);
    if (fd >= 0 && !write_header(file->fd, &finished)) {
        abandon_part(fd, path);
        fd = -1;
    }
    if (fd < 0)
        return fail_errno(error, "cannot create %s", path);
    close(file->fd);
    file->fd = fd;
    file->header = next;
    file->size = CAPTURE_HEADER_SIZE;
    return true;
}

static bool has_room_for_padded(const CaptureFile *file, const CaptureBlock *block,
                                uint64_t offset) {
    return offset + block->size + CAPTURE_PADDING_MAX <= file->part_max;
}

// A block that is written in part is overwritten by the next try.
size_t capture_file_append_directly(CaptureFile *file, CaptureBlock *const *blocks, size_t count) {
    g_assert(count <= CAPTURE_DIRECT_BLOCKS_MAX);
    if (file->size % CAPTURE_ALIGNMENT || fcntl(file->fd, F_SETFL, O_DIRECT) != 0)
        return 0;
    struct iovec pieces[CAPTURE_DIRECT_BLOCKS_MAX];
    size_t fitting = 0;
    for (uint64_t offset = file->size;
         fitting < count && has_room_for_padded(file, blocks[fitting], offset); fitting++) {
        // The block itself keeps its size, in case it must be written again.
        CaptureBlock padded = *blocks[fitting];
        capture_block_pad(&padded, offset);
        capture_block_seal(padded.bytes, padded.size, padded.first_event, file->header.id);
        pieces[fitting] = (struct iovec){padded.bytes, padded.size};
        offset += padded.size;
    }
    ssize_t written = pwritev(file->fd, pieces, (int)fitting, (off_t)file->size);
    (void)fcntl(file->fd, F_SETFL, 0);
    size_t whole = 0;
    for (; whole < fitting && written >= (ssize_t)pieces[whole].iov_len; whole++) {
        written -= (ssize_t)pieces[whole].iov_len;
        file->size += pieces[whole].iov_len;
    }
    return whole;
}

bool capture_file_append(CaptureFile *file, CaptureBlock *block, AppendMode mode, GError **error) {
    if (file->size + block->size > file->part_max && !begin_next_part(file, error))
        return false;
    if (mode == APPEND_PADDED && has_room_for_padded(file, block, file->size))
        capture_block_pad(block, file->size);
    capture_block_seal(block->bytes, block->size, block->first_event, file->header.id);
    if (write_at(file->fd, (Span){block->bytes, block->size}, file->size)) {
        file->size += block->size;
        return true;
    }
    g_autofree char *path = capture_part_path(file->stem, file->header.part);
    error_set_errno(error, "cannot write %s", path);
    // If this fails too, the next block overwrites the fragment, or a reader passes over it.
    G_GNUC_UNUSED int ignored = ftruncate(file->fd, (off_t)file->size);
    return false;
}

// Some file systems have nothing to sync, and say so.
static bool sync_descriptor(int fd, const char *path, GError **error) {
    return fsync(fd) == 0 || errno == EINVAL ||
           fail_errno(error, "cannot write %s to the disk", path);
}

// An old part may have been deleted, and a folder may be closed to reading.
static bool sync_path(const char *path, GError **error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true;
    bool synced = sync_descriptor(fd, path, error);
    close(fd);
    return synced;
}

bool capture_file_sync(CaptureFile *file, GError **error) {
    if (file->is_replay)
        return true;
    for (uint32_t part = 1; part <= file->header.part; part++) {
        g_autofree char *path = capture_part_path(file->stem, part);
        if (!(part == file->header.part ? sync_descriptor(file->fd, path, error)
                                        : sync_path(path, error)))
            return false;
    }
    if (file->is_unnamed && !claim_name(file, link_at_path, error))
        return false;
    unfinished_forget(file->path);
    g_autofree char *folder = g_path_get_dirname(file->path);
    return sync_path(folder, error);
}

void capture_file_mark_loss(CaptureFile *file) {
    CaptureHeader marked = file->header;
    marked.flags |= CAPTURE_FLAG_LOSS;
    if (marked.flags != file->header.flags && write_header(file->fd, &marked))
        file->header = marked;
}

void capture_file_remove(CaptureFile *file) {
    for (uint32_t part = 1; !file->is_unnamed && part <= file->header.part; part++) {
        g_autofree char *path = capture_part_path(file->stem, part);
        unlink(path);
    }
    if (file->replaced)
        replaced_capture_restore(file->replaced);
}

void capture_file_free(CaptureFile *file) {
    if (file->fd >= 0)
        close(file->fd);
    unfinished_forget(file->path);
    g_free(file->path);
    g_free(file->stem);
    g_free(file->wanted);
    g_clear_pointer(&file->replaced, replaced_capture_free);
    g_free(file);
}
