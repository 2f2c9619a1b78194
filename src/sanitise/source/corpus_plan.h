// What an extraction writes and removes, so that no line of the corpus is lost. Private to source/.
#pragma once

#include "sanitise/source/extraction.h"
#include "sanitise/source/origins.h"
#include "sanitise/source/source.h"

// A recording to be written: from its capture, or else from the lines that it has now.
typedef struct {
    const char *path; // of the file that gets it
    const char *capture;
    const CorpusOrigin *moved;
    int64_t start_us;
} PlannedRecording;

// It owns everything. Zeroed, it can be cleared.
typedef struct {
    const Extraction *extraction;
    Arena arena;
    const char *path; // of the file, or of the folder if it is split
    bool is_split;
    GPtrArray *captures;    // their paths
    GArray *recordings;     // of PlannedRecording, in the order of writing
    GPtrArray *removed;     // the files of the other layout, once all is written
    GPtrArray *origins;     // of the files that are replaced or removed
    GHashTable *moved;      // the origin whose lines go to another file, by name
    GHashTable *successors; // by origin: the capture that was recorded in its place
    GHashTable *backups;    // by file that loses lines with its capture: where to copy it first
    GPtrArray *warnings;    // of what is dropped, once it is
    GPtrArray *notes;       // likewise, of what is replaced as the user asked
} CorpusPlan;

// Refuses what would drop lines that cannot be made again, unless the extraction is forced.
bool corpus_plan_make(CorpusPlan *plan, const Extraction *extraction, GError **error);

// The same for what shows only once `source` has read the captures. Adds the backups.
bool corpus_plan_check_captures(CorpusPlan *plan, const Source *source, GError **error);

void corpus_plan_clear(CorpusPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CorpusPlan, corpus_plan_clear)
