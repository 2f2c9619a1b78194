// Every command of the program.
#pragma once

#include "cli/command.h"

CommandList command_list(void);
