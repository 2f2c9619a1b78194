#include "wire/tee/notices.h"

#include "core/base/terminal.h"

enum {
    WAITING_MAX = 100
};

typedef struct {
    Notices *notices;
    char *text;
    bool live;
} Notice;

static void write_notice(uv_work_t *work) {
    const Notice *notice = work->data;
    (notice->live ? terminal_status : terminal_say)("%s", notice->text);
}

static void write_next(Notices *notices);

static void on_written(uv_work_t *work, int status G_GNUC_UNUSED) {
    Notice *notice = work->data;
    Notices *notices = notice->notices;
    g_free(notice->text);
    g_free(notice);
    write_next(notices);
}

static void write_next(Notices *notices) {
    notices->work.data = g_queue_pop_head(&notices->waiting);
    notices->writing = notices->work.data != NULL;
    if (notices->writing)
        uv_queue_work(notices->loop, &notices->work, write_notice, on_written);
}

static void post(Notice notice) {
    g_queue_push_tail(&notice.notices->waiting, g_memdup2(&notice, sizeof notice));
    if (!notice.notices->writing)
        write_next(notice.notices);
}

void notices_say(Notices *notices, const char *format, ...) {
    if (notices->waiting.length >= WAITING_MAX)
        return;
    va_list arguments;
    va_start(arguments, format);
    post((Notice){.notices = notices, .text = g_strdup_vprintf(format, arguments)});
    va_end(arguments);
}

bool notices_status(Notices *notices, const char *text) {
    if (notices->writing)
        return false;
    post((Notice){.notices = notices, .text = g_strdup(text), .live = true});
    return true;
}
