// What a field is, where no descriptor says. The same bytes are always taken for the same thing.
#pragma once

#include "decode/protobuf/scalar.h"

ProtobufKind protobuf_guess_kind(const WireField *field);

// UTF-8 without control characters, but for tabs and line ends.
bool bytes_are_text(Span bytes);
