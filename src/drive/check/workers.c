#include "drive/check/workers.h"

#include "core/base/terminal.h"

static bool can_run_twice(const HostConfig *host) {
    if (!host || !(host->address || host->port))
        return true;
    terminal_warn("host %s has a fixed %s, so the recordings take turns in spite of --jobs",
                  host->name, host->address ? "address" : "port");
    return false;
}

void workers_run(const Rules *rules, bool uses_new, size_t count, GThreadFunc work, void *context) {
    bool is_parallel = count > 1 && can_run_twice(rules_host(rules, "old")) &&
                       (!uses_new || can_run_twice(rules_host(rules, "new")));
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (size_t i = 1; is_parallel && i < count; i++) {
        g_autoptr(GError) error = NULL;
        GThread *thread = g_thread_try_new("check", work, context, &error);
        if (!thread) {
            terminal_warn("going on with %zu of %zu jobs: %s", i, count, error->message);
            break;
        }
        g_ptr_array_add(threads, thread);
    }
    work(context);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
}
