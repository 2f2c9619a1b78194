#include "capture/parts.h"

#include "base/error.h"
#include "base/layout.h"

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

void capture_part_claim(int fd) {
    // Where locks do not work, a growing capture is merely described as cut off.
    (void)fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
}

static bool is_claimed(int fd) {
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// A writer finishes a part before it flags it as continued, and flags it before it lets go. Asking
// in the opposite order means that no answer is ahead of `size`.
static bool inspect_open_file(int fd, CapturePart *part) {
    char bytes[CAPTURE_HEADER_SIZE];
    struct stat status;
    part->being_written = is_claimed(fd);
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

static int by_part_number(gconstpointer a, gconstpointer b) {
    uint32_t first = ((const CapturePart *)a)->header.part;
    uint32_t second = ((const CapturePart *)b)->header.part;
    return (first > second) - (first < second);
}

// A part that is absent or unreadable shows later, as events that are missing.
static void add_siblings(GArray *parts, const CapturePart *known) {
    g_autofree char *folder = g_path_get_dirname(known->path);
    g_autofree char *known_file = g_path_get_basename(known->path);
    g_autofree char *known_stem = capture_path_stem(known_file);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *file; listing && (file = g_dir_read_name(listing));) {
        g_autofree char *stem = capture_path_stem(file);
        if (strcmp(stem, known_stem) != 0)
            continue;
        g_autofree char *path = g_build_filename(folder, file, NULL);
        CapturePart part;
        if (capture_part_inspect(path, &part, NULL) && part.header.id == known->header.id &&
            part.header.part != known->header.part)
            g_array_append_val(parts, part);
        else
            capture_part_clear(&part);
    }
}

GArray *capture_parts_find(const char *path, GError **error) {
    CapturePart part;
    if (!capture_part_inspect(path, &part, error) || !check_readable(&part, error)) {
        capture_part_clear(&part);
        return NULL;
    }
    GArray *parts = capture_parts_new();
    g_array_append_val(parts, part);
    if (part.header.part > 1 || part.header.flags & CAPTURE_FLAG_CONTINUED)
        add_siblings(parts, &part);
    g_array_sort(parts, by_part_number);
    // Parts that were added during the search belong to a later look.
    for (guint i = 0; i < parts->len; i++) {
        const CapturePart *found = &g_array_index(parts, CapturePart, i);
        if (found->being_written && !(found->header.flags & CAPTURE_FLAG_CONTINUED))
            g_array_set_size(parts, i + 1);
    }
    return parts;
}
