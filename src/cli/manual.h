// The command table as manual pages, a Markdown page and shell completions. Each function appends
// to `out`.
#pragma once

#include "cli/command.h"

// ofcap(1) if `command` is NULL, else ofcap-COMMAND(1).
void manual_write_man(GString *out, const Command *command);

// The whole reference, which is docs/commands.md.
void manual_write_markdown(GString *out);

void manual_write_bash(GString *out);
void manual_write_zsh(GString *out);
void manual_write_fish(GString *out);
