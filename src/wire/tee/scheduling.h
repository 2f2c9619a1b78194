// Where the loop and the writer share a core, traffic should not wait for the disk's work. Each
// call is a hint about the calling thread. Neither changes its share of the processor, so a busy
// machine cannot starve the writer. A policy that the user has chosen, as with chrt, stays.
#pragma once

// It runs in short turns, and so may interrupt a longer one when it wakes. Since Linux 6.12.
void scheduling_use_short_slices(void);

// It interrupts no other thread when it wakes.
void scheduling_use_batch_policy(void);
