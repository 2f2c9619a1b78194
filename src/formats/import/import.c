#include "formats/import/import.h"

#include "core/base/error.h"
#include "core/base/write_fully.h"
#include "formats/har/har_import.h"
#include "formats/pcap/packet_file.h"
#include "formats/pcap/pcap_import.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// Each format is read twice, which a pipe does not allow. The copy is private and has no name.
static bool copy_to_file(Importer *importer, GError **error) {
    g_autofree char *path = NULL;
    int copy = g_file_open_tmp("ofcap-XXXXXX", &path, error);
    if (copy < 0)
        return false;
    unlink(path);
    char bytes[64 * 1024];
    ssize_t count;
    do
        count = read(importer->fd, bytes, sizeof bytes);
    while (count > 0 && write_fully(copy, (Span){bytes, (size_t)count}));
    if (count)
        error_set_errno(error, "cannot copy %s to a temporary file", importer->label);
    close(importer->fd);
    importer->fd = copy;
    return count == 0;
}

static bool open_input(Importer *importer, GError **error) {
    importer->fd = import_reads_standard_input(importer->options)
                       ? dup(STDIN_FILENO)
                       : open(importer->options->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (importer->fd < 0 || fstat(importer->fd, &status) != 0)
        return fail_errno(error, "cannot read %s", importer->label);
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return copy_to_file(importer, error);
    return S_ISREG(status.st_mode) || importer_refuse(importer, error);
}

static bool import_by_content(Importer *importer, GError **error) {
    char start[4];
    ssize_t count = pread(importer->fd, start, sizeof start, 0);
    if (count < 0)
        return fail_errno(error, "cannot read %s", importer->label);
    return packet_file_has_magic((Span){start, (size_t)count}) ? import_pcap(importer, error)
                                                               : import_har(importer, error);
}

char *import_file(const ImportOptions *options, bool *lost, GError **error) {
    Importer importer = {.options = options,
                         .label = import_reads_standard_input(options) ? "standard input"
                                                                       : options->path};
    bool read = open_input(&importer, error) && import_by_content(&importer, error);
    if (importer.fd >= 0)
        close(importer.fd);
    g_autoptr(CaptureWriter) writer = importer.writer;
    if (!read || !capture_writer_finish(writer, error))
        return NULL;
    *lost = importer.lost;
    return g_strdup(capture_writer_path(writer));
}
