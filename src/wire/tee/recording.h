// One run of `ofcap record`, from listening to the totals.
#pragma once

#include "wire/capture/file.h"
#include "wire/tee/route.h"

// A watcher and a shadow get the recorder's process id in this, so that they need not outlive it.
#define RECORDER_VARIABLE "OFCAP_RECORDER"

typedef struct {
    RouteOptions routes;
    CaptureOptions capture; // without its start
    char **command;         // the recording lasts as long as this; or NULL
    char **watcher;         // arguments for this program, which get the capture's path; or NULL
    char **shadow;          // likewise
    const char *next_command;
    bool live_line;
} RecordingOptions;

typedef struct {
    int command_status;
    bool lost_data;
} RecordingOutcome;

// Returns after the command's end or a signal. False if it could not start: no capture is left.
bool recording_run(const RecordingOptions *options, RecordingOutcome *outcome, GError **error);
