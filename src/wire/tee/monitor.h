// What the user is told of a recording: where it listens, the live line, trouble with the disk,
// and the totals.
#pragma once

#include "wire/tee/tee.h"

// The owner sets the first group and zeroes the rest.
typedef struct {
    const Tee *tee;
    const char *path; // the capture's
    bool live;        // show the live line

    uv_timer_t tick;
    char *shown; // the live line
    uint64_t lost_blocks;
    bool told_of_loss;
    bool told_of_stall;
    gint64 last_loss_us;
} Monitor;

void monitor_announce(const GArray *routes, const char *path);

void monitor_start(Monitor *monitor);
void monitor_stop(Monitor *monitor);

// Once the loop has ended. `next_command` is what to type next.
void monitor_sum_up(const Monitor *monitor, const SpoolStatus *disk, const char *next_command);
