// The rules file that `ofcap init` writes.
#pragma once

#include "model/rules/host_config.h"

// Makes DIR if need be. It is an error if DIR has a rules file, which is left as it is.
bool starter_rules_write(const char *dir, GError **error);
