// The bytes of a file that people edit. It is UTF-8, unless a BOM says UTF-16, as Notepad and
// PowerShell write it.
#pragma once

#include "core/base/arena.h"

// The bytes as they are, with a NUL after them; absent if there is no such file. A link that leads
// nowhere was meant to give something, so it is an error.
bool text_file_read(Arena *arena, const char *path, Span *bytes, GError **error);

// Its text without the BOM, for the caller to free. UTF-16 becomes UTF-8; other bytes stay as they
// are. `path` is for the error.
GString *text_file_decode(const char *path, Span bytes, GError **error);

// Replaces the file with `text`, in the encoding and with the BOM of the bytes that it had
// `before`.
bool text_file_write(const char *path, Span before, Span text, GError **error);
