// write(2), again and again until all is written.
#pragma once

#include "core/base/span.h"

// False with errno set.
bool write_fully(int fd, Span bytes);
