// Makes up the value that a placeholder stands for.
#pragma once

#include "model/flow/recording.h"

// A new one of the secret's format, and of its very shape if its value is known. A token's times
// move by `shift_us`. A known value that is not random, such as a cookie's "admin", stays.
Span fresh_value(Arena *arena, const RecordedSecret *secret, bool is_number, int64_t shift_us);

// Whether it is a JWT whose time is up.
bool token_has_expired(Span token, int64_t now_us);
