#include "wire/tee/background.h"

#include "core/base/error.h"

enum {
    STACK_SIZE = 1024 * 1024
};

// Freed by background_stop, or by the thread itself if that left it at work.
struct BackgroundThread {
    pthread_t id;
    void (*work)(void *job);
    GDestroyNotify free_job;
    uv_async_t *done;

    pthread_mutex_t lock; // guards all below
    pthread_cond_t changed;
    void *job;
    bool is_working;
    bool is_stopped;
};

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument, const char *purpose,
                  GError **error) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int cause = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return !cause || fail_with(error,
                               "cannot start a thread for %s: %s; raise the limit on memory or "
                               "processes ('ulimit -v', 'ulimit -u')",
                               purpose, g_strerror(cause));
}

static void thread_free(BackgroundThread *thread) {
    g_clear_pointer(&thread->job, thread->free_job);
    pthread_cond_destroy(&thread->changed);
    pthread_mutex_destroy(&thread->lock);
    g_free(thread);
}

static void *do_jobs(void *argument) {
    BackgroundThread *thread = argument;
    pthread_mutex_lock(&thread->lock);
    while (thread->is_working || !thread->is_stopped) {
        if (!thread->is_working) {
            pthread_cond_wait(&thread->changed, &thread->lock);
            continue;
        }
        pthread_mutex_unlock(&thread->lock);
        thread->work(thread->job);
        pthread_mutex_lock(&thread->lock);
        if (thread->is_stopped) {
            pthread_mutex_unlock(&thread->lock);
            thread_free(thread);
            return NULL;
        }
        thread->is_working = false;
        uv_async_send(thread->done);
    }
    pthread_mutex_unlock(&thread->lock);
    return NULL;
}

static void on_done(uv_async_t *handle) {
    Background *background = handle->data;
    BackgroundThread *thread = background->thread;
    pthread_mutex_lock(&thread->lock);
    void *job = g_steal_pointer(&thread->job);
    pthread_mutex_unlock(&thread->lock);
    background->is_busy = false;
    uv_unref((uv_handle_t *)handle);
    background->on_done(background->owner, job);
    background->free_job(job);
}

bool background_start(Background *background, uv_loop_t *loop, const char *purpose,
                      GError **error) {
    BackgroundThread *thread = g_new(BackgroundThread, 1);
    *thread = (BackgroundThread){.work = background->work,
                                 .free_job = background->free_job,
                                 .done = &background->done,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .changed = PTHREAD_COND_INITIALIZER};
    if (!thread_start(&thread->id, do_jobs, thread, purpose, error)) {
        thread_free(thread);
        return false;
    }
    background->thread = thread;
    uv_async_init(loop, &background->done, on_done);
    background->done.data = background;
    uv_unref((uv_handle_t *)&background->done);
    return true;
}

void background_run(Background *background, void *job) {
    BackgroundThread *thread = background->thread;
    g_assert(!background->is_busy);
    background->is_busy = true;
    if (background->is_awaited)
        uv_ref((uv_handle_t *)&background->done);
    pthread_mutex_lock(&thread->lock);
    thread->job = job;
    thread->is_working = true;
    pthread_mutex_unlock(&thread->lock);
    pthread_cond_signal(&thread->changed);
}

void background_stop(Background *background) {
    BackgroundThread *thread = g_steal_pointer(&background->thread);
    if (!thread)
        return;
    pthread_mutex_lock(&thread->lock);
    pthread_t id = thread->id;
    bool is_working = thread->is_working;
    thread->is_stopped = true;
    pthread_cond_signal(&thread->changed);
    pthread_mutex_unlock(&thread->lock);
    uv_close((uv_handle_t *)&background->done, NULL);
    if (is_working) {
        pthread_detach(id);
        return;
    }
    pthread_join(id, NULL);
    thread_free(thread);
}
