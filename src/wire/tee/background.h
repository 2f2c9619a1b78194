// A thread for work that may block, one job at a time, which tells the loop when it is done.
// libuv's own pool aborts if it cannot start, at whatever moment it is first needed, and holds up
// the exit.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <uv.h>

typedef struct BackgroundThread BackgroundThread;

// The owner sets the first group and zeroes the rest. It stays in place until the loop is closed.
typedef struct {
    void (*work)(void *job); // on the thread
    void (*on_done)(void *owner, void *job);
    GDestroyNotify free_job; // after on_done, or without it
    void *owner;
    bool is_awaited; // the loop runs until the job is done

    bool is_busy;
    uv_async_t done;
    BackgroundThread *thread;
} Background;

// As pthread_create, with a small stack. `purpose` is for the error.
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument, const char *purpose,
                  GError **error);

bool background_start(Background *background, uv_loop_t *loop, const char *purpose, GError **error);

// Takes over `job`. Not while it is busy.
void background_run(Background *background, void *job);

// Does not wait for a job, whose on_done is then never called. Harmless if it has not started.
void background_stop(Background *background);
