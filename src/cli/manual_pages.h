// The commands as manual pages and as a Markdown page. Each function appends to `out`.
#pragma once

#include "cli/command.h"

// ofcap(1), and ofcap-COMMAND(1).
void manual_write_overview_man(GString *out, CommandList commands);
void manual_write_command_man(GString *out, const Command *command);

// The whole reference, which is docs/commands.md.
void manual_write_markdown(GString *out, CommandList commands);
