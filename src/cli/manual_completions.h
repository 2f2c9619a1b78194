// The commands as shell completions. Each function appends to `out`.
#pragma once

#include "cli/command.h"

void manual_write_bash(GString *out, CommandList commands);
void manual_write_zsh(GString *out, CommandList commands);
void manual_write_fish(GString *out, CommandList commands);
