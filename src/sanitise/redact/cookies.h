// Every cookie's value is replaced where it stands. This tells which are looked for elsewhere too.
#pragma once

#include "decode/values/walk.h"
#include "sanitise/redact/names.h"

// `named` is the rule that has the cookie's name, or NULL.
bool cookie_may_echo(Names *names, const Value *cookie, const Rule *named);
