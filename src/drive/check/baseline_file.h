// DIR/baseline.json: the baselines of the recordings, without secrets. docs/baseline-format.md
// describes it.
#pragma once

#include "drive/check/session.h"

typedef struct BaselineFile BaselineFile;

// One that is not there is empty.
BaselineFile *baseline_file_read(const char *dir, GError **error);
void baseline_file_free(BaselineFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BaselineFile, baseline_file_free)

const char *baseline_file_path(const BaselineFile *file);

bool baseline_file_has(const BaselineFile *file, const char *name);

// Of its recordings, from 0; NULL past the last.
const char *baseline_file_name_at(const BaselineFile *file, guint position);

// Sets `baseline`, for the caller to free; to NULL if the file has none of that name. It is an
// error if it has one of another recording.
bool baseline_file_get(const BaselineFile *file, const Recording *recording, Baseline **baseline,
                       GError **error);

// Replaces that of the recording. The redactor must know the secrets of every sample.
void baseline_file_put(BaselineFile *file, const Expected *expected);

// Writes those that were put into the file as it is now. With `is_whole`, the others go, unless
// another run has learnt them since the file was read.
bool baseline_file_write(const BaselineFile *learnt, bool is_whole, GError **error);
