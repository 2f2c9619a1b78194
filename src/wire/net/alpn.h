// Lists of protocols as ALPN sends them: each name follows a byte with its length.
#pragma once

#include "core/base/span.h"

// Takes the next name off `list`. False at its end, or where it is not sound.
bool alpn_take(Span *list, Span *name);

// `name` has 1 to 255 bytes.
void alpn_append(GString *list, Span name);

// Appends those names of `first` that `second` has too.
void alpn_append_common(GString *list, Span first, Span second);

// From text such as "h2,http/1.1". NULL if a name is empty or too long.
GString *alpn_parse(Span text);
