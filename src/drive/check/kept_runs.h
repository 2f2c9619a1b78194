// The old server's runs of a recording, kept under DIR/raw so that a pass costs one run of the
// rewrite. They hold secrets, as captures do.
#pragma once

#include "drive/check/session.h"

typedef struct {
    char *folder;
    char *key; // of all that the runs depend on
} KeptRuns;

KeptRuns kept_runs_open(const CheckSession *session, const Recording *recording,
                        const HostConfig *old, size_t count);
void kept_runs_clear(KeptRuns *kept);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeptRuns, kept_runs_clear)

// Adds those that were kept under the same key to `runs`, which frees them.
void kept_runs_load(const KeptRuns *kept, const Recording *recording, GPtrArray *runs);

// Saves `runs` from `first` on, and from 0 removes all that were there.
bool kept_runs_save(const KeptRuns *kept, const GPtrArray *runs, guint first, GError **error);
