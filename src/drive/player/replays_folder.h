// DIR/raw/replays, which gains a capture at each playing and so must lose the old ones.
#pragma once

#include <glib.h>

typedef struct ReplaysFolder ReplaysFolder;

// Call before playing. It deletes the old captures. Until it is closed, no ofcap deletes one that
// is made from now on, so a report can name any of them.
ReplaysFolder *replays_folder_open(const char *dir, GError **error);

void replays_folder_close(ReplaysFolder *folder);
