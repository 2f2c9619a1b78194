// What a script that carries values runs on: the files of this folder, which the build embeds.
#pragma once

#include "core/base/span.h"

extern const Span curl_runtime_program;   // awk, with no single quote in it
extern const Span curl_runtime_functions; // sh; it ends by calling the script's `requests`
