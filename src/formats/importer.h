// What the readers of each format share. Private to import.
#pragma once

#include "formats/import.h"
#include "wire/capture/writer.h"

typedef struct {
    const ImportOptions *options;
    const char *label;     // the file's name in messages
    int fd;                // a regular file; the reader may move its offset
    CaptureWriter *writer; // from importer_begin on
    bool lost;
} Importer;

// Creates the capture. `start_us` is the earliest time in the file.
bool importer_begin(Importer *importer, int64_t start_us, GError **error);

// Refuses the file as being of another kind. Returns false.
bool importer_refuse(const Importer *importer, GError **error);

// These call importer_begin unless they fail, and leave the capture to be finished.
bool import_pcap(Importer *importer, GError **error);
bool import_har(Importer *importer, GError **error);
