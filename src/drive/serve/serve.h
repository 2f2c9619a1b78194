// Answers as the recorded server did. docs/serve.md describes what a user sees.
#pragma once

#include "drive/player/script.h"
#include "drive/serve/options.h"

// Until SIGINT or SIGTERM. The script has one recording, and was read `is_served`.
bool serve_run(Script *script, const ServeOptions *options, bool *had_miss, GError **error);
