// Which captures a corpus was made from, and whether they are here.
#pragma once

#include "sanitise/corpus/reader.h"

// The lines of one name in one file.
typedef struct {
    char *name;
    char *file;
    uint64_t lines;
    CorpusMark first; // before the first of them
    uint64_t end;     // the position after the last
    int64_t start_us; // when the capture began, as its first line tells
    char *path;       // set by origins_locate; NULL if the capture is absent
    bool is_replaced; // likewise: it is absent, but for DIR/raw/replaced
} CorpusOrigin;

// An empty array that owns each CorpusOrigin that is added.
GPtrArray *origins_empty(void);

// Such an array, in the order of their first lines. The corpus may be a folder.
GPtrArray *origins_read(const char *corpus_path, GError **error);

// Moves to its next line, in a reader that was opened at `first`. False after its last, or with
// `error` set.
bool origin_next_line(const CorpusOrigin *origin, CorpusReader *reader, GError **error);

// Looks among the paths in `given` (which may be NULL, and differ in name), and then among DIR's
// captures and replays. Another recording that happens to have the same name does not count.
void origins_locate(GPtrArray *origins, const GPtrArray *given, const char *dir);

// Whether these are the start of one recording, as a capture or a line tells it.
bool is_same_start(int64_t first_us, int64_t second_us);

// Whether the capture was recorded with --replace after that start, and so is meant to take the
// place of a recording that began then.
bool capture_succeeds(const char *capture, int64_t start_us);
