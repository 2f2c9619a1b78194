// Plays a recording as it is to a fresh old server, to make a survey of it.
#pragma once

#include "drive/check/recording_check.h"
#include "drive/explore/survey.h"

// Its steps are numbered from `first_index`. NULL, with no error, if the old server no longer
// follows the recording: `drift` is then a verdict that says where. Call it with the lock held.
Survey *survey_recording(SharedCheck *shared, ChosenRecording chosen, uint64_t first_index,
                         Verdict **drift, GError **error);
