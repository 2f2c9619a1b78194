// What the readers of each format share.
#pragma once

#include "wire/capture/writer.h"

typedef struct {
    const char *path;   // "-" is standard input
    const char *dir;    // --dir
    const char *name;   // for the capture, or NULL to name it after the file
    const char *filter; // a BPF expression, or NULL
} ImportOptions;

typedef struct {
    const ImportOptions *options;
    const char *label;     // the file's name in messages
    int fd;                // a regular file; the reader may move its offset
    CaptureWriter *writer; // from importer_begin on
    bool lost;
} Importer;

static inline bool import_reads_standard_input(const ImportOptions *options) {
    return strcmp(options->path, "-") == 0;
}

// Creates the capture. `start_us` is the earliest time in the file.
bool importer_begin(Importer *importer, int64_t start_us, GError **error);

// Refuses the file as being of another kind. Returns false.
bool importer_refuse(const Importer *importer, GError **error);
