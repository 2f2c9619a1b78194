// Moves a capture to DIR/raw/replaced, so that its name can be recorded again. Private to capture/.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct ReplacedCapture ReplacedCapture;

// Moves every part of the capture that `path` belongs to, or none. It becomes NAME there, or else
// NAME.2, NAME.3 and so on.
ReplacedCapture *replaced_capture_move(const char *dir, const char *path, GError **error);

// Where its first part is now. It owns the path.
const char *replaced_capture_path(const ReplacedCapture *replaced);

// Moves it back. The name must be free again.
void replaced_capture_restore(ReplacedCapture *replaced);

void replaced_capture_free(ReplacedCapture *replaced);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplacedCapture, replaced_capture_free)
