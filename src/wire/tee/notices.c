#include "wire/tee/notices.h"

#include "core/base/terminal.h"

enum {
    WAITING_MAX = 100
};

typedef struct {
    char *text;
    bool live;
} Notice;

static void write_notice(void *job) {
    const Notice *notice = job;
    (notice->live ? terminal_status : terminal_say)("%s", notice->text);
}

static void notice_free(void *job) {
    g_free(((Notice *)job)->text);
    g_free(job);
}

static void write_next(void *owner, void *written G_GNUC_UNUSED) {
    Notices *notices = owner;
    if (!notices->writer.is_busy && notices->waiting.length)
        background_run(&notices->writer, g_queue_pop_head(&notices->waiting));
}

bool notices_start(Notices *notices, uv_loop_t *loop, GError **error) {
    notices->writer =
        (Background){write_notice, write_next, notice_free, notices, .is_awaited = true};
    return background_start(&notices->writer, loop, "messages", error);
}

void notices_stop(Notices *notices) {
    background_stop(&notices->writer);
    g_queue_clear_full(&notices->waiting, notice_free);
}

static void post(Notices *notices, Notice notice) {
    g_queue_push_tail(&notices->waiting, g_memdup2(&notice, sizeof notice));
    write_next(notices, NULL);
}

void notices_say(Notices *notices, const char *format, ...) {
    if (notices->waiting.length >= WAITING_MAX)
        return;
    va_list arguments;
    va_start(arguments, format);
    post(notices, (Notice){.text = g_strdup_vprintf(format, arguments)});
    va_end(arguments);
}

bool notices_status(Notices *notices, const char *text) {
    if (notices->writer.is_busy)
        return false;
    post(notices, (Notice){.text = g_strdup(text), .live = true});
    return true;
}
