// Which captures a corpus was made from, and whether they are here.
#pragma once

#include "core/base/span.h"

typedef struct {
    char *name;
    uint64_t lines;
    int64_t start_us; // when the capture began, as its first line tells
    char *path;       // set by origins_locate; NULL if the capture is absent
} CorpusOrigin;

// Of CorpusOrigin, in the order of their first lines. The array owns them.
GPtrArray *origins_read(const char *corpus_path, GError **error);

// Looks among the paths in `given` (which may be NULL), and then among DIR's captures and replays.
// Another recording that happens to have the same name does not count.
void origins_locate(GPtrArray *origins, const GPtrArray *given, const char *dir);
