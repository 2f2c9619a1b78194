// One run of `ofcap record`, from listening to the totals.
#pragma once

#include "wire/capture/file.h"
#include "wire/tee/route.h"

typedef struct {
    RouteOptions routes;
    CaptureOptions capture; // without its start
    char **command;         // the recording lasts as long as this; or NULL
    char **watcher;         // arguments for this program, which get the capture's path; or NULL
    const char *next_command;
    bool live_line;
} RecordingOptions;

typedef struct {
    int command_status;
    bool lost_data;
} RecordingOutcome;

// Returns after the command's end or a signal. False if it could not start: no capture is left.
bool recording_run(const RecordingOptions *options, RecordingOutcome *outcome, GError **error);
