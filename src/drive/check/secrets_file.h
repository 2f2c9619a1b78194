// DIR/secrets.env: what a replay from the corpus needs, taken from the captures.
#pragma once

#include "model/rules/rules.h"

// Writes it, keeps git from seeing it, and tells the user what was done. Sets `is_whole` unless
// some secret that the client chose is in no capture here.
bool secrets_file_write(const char *dir, const Rules *rules, bool *is_whole, GError **error);
