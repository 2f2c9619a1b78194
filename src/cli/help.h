// The pages that --help prints on standard output.
#pragma once

#include "cli/command.h"

bool help_overview(CommandList commands, GError **error);
bool help_command(const Command *command, GError **error);
