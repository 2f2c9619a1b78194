#include "wire/capture/parts.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/layout.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define PART_MARK ".part"

char *capture_path_stem(const char *path) {
    char *stem = g_strdup(path);
    if (!g_str_has_suffix(stem, LAYOUT_CAPTURE_SUFFIX))
        return stem;
    stem[strlen(stem) - strlen(LAYOUT_CAPTURE_SUFFIX)] = '\0';
    char *mark = g_strrstr(stem, PART_MARK);
    Span number = mark ? span_of_string(mark + strlen(PART_MARK)) : SPAN_ABSENT;
    if (mark && number.len >= 4 && span_is_digits(number))
        *mark = '\0';
    return stem;
}

char *capture_part_path(const char *stem, uint32_t part) {
    if (part == 1)
        return g_strconcat(stem, LAYOUT_CAPTURE_SUFFIX, NULL);
    return g_strdup_printf("%s" PART_MARK "%04u" LAYOUT_CAPTURE_SUFFIX, stem, part);
}

void capture_part_lock(int fd) {
    // Where locks do not work, a growing capture is merely described as cut off.
    (void)fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
}

static bool is_locked(int fd) {
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// A writer finishes a part before it flags it as continued, and flags it before it lets go. Asking
// in the opposite order means that no answer is ahead of `size`.
static bool inspect_open_file(int fd, CapturePart *part) {
    char bytes[CAPTURE_HEADER_SIZE];
    struct stat status;
    part->being_written = is_locked(fd);
    ssize_t count = pread(fd, bytes, sizeof bytes, 0);
    if (count < 0 || fstat(fd, &status) != 0)
        return false;
    part->size = (uint64_t)status.st_size;
    part->state = capture_header_decode((Span){bytes, (size_t)count}, &part->header);
    return true;
}

bool capture_part_inspect(const char *path, CapturePart *part, GError **error) {
    *part = (CapturePart){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool inspected = fd >= 0 && inspect_open_file(fd, part);
    if (inspected)
        part->path = g_strdup(path);
    else
        error_set_errno(error, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    return inspected;
}

void capture_part_clear(CapturePart *part) {
    g_clear_pointer(&part->path, g_free);
}

GArray *capture_parts_new(void) {
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(CapturePart));
    g_array_set_clear_func(parts, (GDestroyNotify)capture_part_clear);
    return parts;
}

static bool check_readable(const CapturePart *part, GError **error) {
    switch (part->state) {
    case HEADER_FOREIGN:
        return fail_with(error, "%s is not an ofcap capture%s", part->path,
                         part->size ? "; 'ofcap import' reads pcap and HAR files"
                                    : ": it is empty");
    case HEADER_NEWER:
        return fail_with(error,
                         "%s has capture format version %u, newer than the version %d that this "
                         "ofcap reads; upgrade ofcap",
                         part->path, part->header.version, CAPTURE_VERSION);
    default:
        return true;
    }
}

static bool inspect_capture(const char *path, CapturePart *part, GError **error) {
    if (capture_part_inspect(path, part, error) && check_readable(part, error))
        return true;
    capture_part_clear(part);
    return false;
}

bool capture_part_has_header(const CapturePart *part) {
    return part->state == HEADER_SOUND || part->state == HEADER_MENDED;
}

static bool are_siblings(const CapturePart *known, const CapturePart *other) {
    return capture_part_has_header(other) && other->header.id == known->header.id &&
           other->header.part != known->header.part;
}

// Whether `path` is another part of the same capture. If so, the caller owns `sibling`.
static bool inspect_sibling(const char *path, const CapturePart *known, CapturePart *sibling) {
    if (capture_part_inspect(path, sibling, NULL) && are_siblings(known, sibling))
        return true;
    capture_part_clear(sibling);
    return false;
}

static int by_part_number(gconstpointer a, gconstpointer b) {
    uint32_t first = ((const CapturePart *)a)->header.part;
    uint32_t second = ((const CapturePart *)b)->header.part;
    return (first > second) - (first < second);
}

GPtrArray *capture_part_siblings(const char *path) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *own_file = g_path_get_basename(path);
    g_autofree char *own_stem = capture_path_stem(own_file);
    g_autoptr(GPtrArray) all = folder_list(folder, LAYOUT_CAPTURE_SUFFIX);
    for (guint i = 0; i < all->len; i++) {
        g_autofree char *file = g_path_get_basename(all->pdata[i]);
        g_autofree char *stem = capture_path_stem(file);
        if (strcmp(stem, own_stem) == 0 && strcmp(file, own_file) != 0)
            g_ptr_array_add(paths, g_strdup(all->pdata[i]));
    }
    return paths;
}

// Adds to the one part in `parts`. One that is absent, or whose header is gone, shows later as
// events that are missing.
static bool add_siblings(GArray *parts, GError **error) {
    g_autoptr(GPtrArray) paths = capture_part_siblings(g_array_index(parts, CapturePart, 0).path);
    for (guint i = 0; i < paths->len; i++) {
        g_auto(CapturePart) part;
        if (!capture_part_inspect(paths->pdata[i], &part, error))
            return false;
        CapturePart *known = &g_array_index(parts, CapturePart, 0);
        if (capture_part_has_header(&part) && !capture_part_has_header(known))
            g_array_set_size(parts, 0);
        else if (!are_siblings(known, &part))
            continue;
        g_array_append_val(parts, part);
        part.path = NULL;
    }
    g_array_sort(parts, by_part_number);
    return true;
}

// A folder that is listed during a rotation can lack a part, or show one too early. The flags say
// what really follows.
static void follow_continuations(GArray *parts, guint from) {
    for (guint i = from; i < parts->len; i++) {
        const CapturePart *part = &g_array_index(parts, CapturePart, i);
        uint32_t wanted = part->header.part + 1;
        if (!(part->header.flags & CAPTURE_FLAG_CONTINUED)) {
            if (part->being_written)
                g_array_set_size(parts, i + 1);
        } else if (i + 1 == parts->len || part[1].header.part > wanted) {
            g_autofree char *stem = capture_path_stem(part->path);
            g_autofree char *path = capture_part_path(stem, wanted);
            CapturePart next;
            if (inspect_sibling(path, part, &next) && next.header.part == wanted)
                g_array_insert_val(parts, i + 1, next);
            else
                capture_part_clear(&next);
        }
    }
}

GArray *capture_parts_find(const char *path, GError **error) {
    CapturePart part;
    if (!inspect_capture(path, &part, error))
        return NULL;
    g_autoptr(GArray) parts = capture_parts_new();
    g_array_append_val(parts, part);
    // Listing the folder for each of many captures would take quadratic time.
    if (capture_part_has_header(&part) && part.header.part == 1) {
        follow_continuations(parts, 0);
        const CapturePart *last = &g_array_index(parts, CapturePart, parts->len - 1);
        if (!(last->header.flags & CAPTURE_FLAG_CONTINUED))
            return g_steal_pointer(&parts);
        g_array_set_size(parts, 1);
    }
    if (!add_siblings(parts, error))
        return NULL;
    follow_continuations(parts, 0);
    return g_steal_pointer(&parts);
}

GArray *capture_parts_again(const GArray *known, GError **error) {
    guint last = known->len - 1;
    CapturePart fresh;
    if (!inspect_capture(g_array_index(known, CapturePart, last).path, &fresh, error))
        return NULL;
    GArray *parts = capture_parts_new();
    for (guint i = 0; i < last; i++) {
        CapturePart copy = g_array_index(known, CapturePart, i);
        copy.path = g_strdup(copy.path);
        g_array_append_val(parts, copy);
    }
    g_array_append_val(parts, fresh);
    follow_continuations(parts, last);
    return parts;
}
