#include "drive/check/host_output.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/check/hide.h"

enum {
    // A server that crashes closes its connections before its end is known.
    CRASH_WAIT_MS = 300
};

// For g_free. The lines are escaped, so they hold no NUL.
static char *hidden(Redactor *redactor, const char *lines) {
    g_auto(Arena) arena = {0};
    Span text = hide_in_text(&arena, redactor, span_of_string(lines));
    return g_strndup(text.ptr, text.len);
}

void host_output_hide_in_error(Redactor *redactor, GError **error) {
    if (!error || !g_error_matches(*error, OFCAP_ERROR, OFCAP_ERROR_LINES))
        return;
    g_autofree char *message = (*error)->message;
    (*error)->message = hidden(redactor, message);
}

void host_output_warn(const Host *host, const char *when, const char *ending, Redactor *redactor) {
    terminal_warn("host %s ended %s: it %s", host->config->name, when, ending);
    g_autoptr(GString) lines = g_string_new(NULL);
    host_append_last_lines(lines, host);
    g_autofree char *shown = lines->len ? hidden(redactor, lines->str + 1) : NULL;
    if (shown)
        terminal_say_lines(shown);
}

static bool was_hung_up_on(const Recording *recording, const Run *run) {
    for (size_t i = 0; i < run->count; i++) {
        Ending ending = run->results[i].ending;
        if (recording->steps[i].was_answered &&
            (ending == ENDING_CLOSED || ending == ENDING_RESET || ending == ENDING_UNREACHABLE))
            return true;
    }
    return false;
}

char *host_output_ending(Host *host, const Recording *recording, const Run *run) {
    return host_ending(host, !run || was_hung_up_on(recording, run) ? CRASH_WAIT_MS : 0);
}

void host_output_warn_of_run(const Playing *playing, const Run *run, const char *ending,
                             size_t limit) {
    Redactor *redactor = playing->script->redactor;
    if (run)
        hide_learn_secrets(redactor, playing->recording, run, limit);
    g_autofree char *when =
        g_strdup_printf("while '%s' was played to it", playing->recording->name);
    host_output_warn(playing->host, when, ending, redactor);
}
