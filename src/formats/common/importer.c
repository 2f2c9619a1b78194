#include "formats/common/importer.h"

#include "core/base/error.h"

bool importer_begin(Importer *importer, int64_t start_us, GError **error) {
    const ImportOptions *options = importer->options;
    g_autofree char *stem = g_path_get_basename(options->path);
    char *dot = strrchr(stem, '.');
    if (dot)
        *dot = '\0';
    // Half an import would be extracted beside the next try, and give its traffic twice.
    CaptureOptions capture = {.dir = options->dir,
                              .name = options->name,
                              .suggestion = import_reads_standard_input(options) ? NULL : stem,
                              .start_us = start_us,
                              .appears_whole = true};
    importer->writer = capture_writer_create(&capture, error);
    return importer->writer != NULL;
}

bool importer_refuse(const Importer *importer, GError **error) {
    return fail_with(error,
                     "%s is not a file that import accepts: give it an uncompressed pcap, pcapng "
                     "or HAR (JSON in UTF-8, with log.entries)",
                     importer->label);
}
