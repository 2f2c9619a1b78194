// The last word on a capture whose writer is stuck on a stalled disk.
#pragma once

// Sets the loss flag of the part at `path`, at once if the disk allows, else when it is back, even
// if this process has ended by then. Waits a second at most. Any thread may call it.
void capture_abandon(const char *path);
