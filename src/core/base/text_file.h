// The bytes of a file that people edit. It is UTF-8, unless a BOM says UTF-16, as Notepad and
// PowerShell write it.
#pragma once

#include "core/base/span.h"

// Its text without the BOM, for the caller to free. UTF-16 becomes UTF-8; other bytes stay as they
// are. `path` is for the error.
GString *text_file_decode(const char *path, Span bytes, GError **error);

// Appends `text`, which is UTF-8, to a file's bytes, in that file's encoding.
bool text_file_append(GString *bytes, Span text, GError **error);
