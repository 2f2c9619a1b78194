// The recordings of DIR: each from its capture if that is here, and else from the corpus.
#pragma once

#include "drive/check/check.h"

// It owns everything. Zeroed, it can be cleared.
typedef struct {
    GPtrArray *sources;
    GPtrArray *scripts; // of the captures and of the corpus, where something is read from each
    GArray *chosen;     // of ChosenRecording. Their indexes are the corpus's, and go on after it.
    bool was_damaged;
    bool leaves_some_out;
    bool has_unextracted;   // a chosen capture has no lines in the corpus
    bool has_name_conflict; // a capture is not the recording that the corpus has under its name
} Recordings;

// `names` ends with NULL, and is empty for all of them.
bool recordings_open(Recordings *recordings, const char *dir, const Rules *rules,
                     char *const *names, GError **error);
void recordings_clear(Recordings *recordings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recordings, recordings_clear)
