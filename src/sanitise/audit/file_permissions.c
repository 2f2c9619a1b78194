#include "sanitise/audit/checks.h"

#include "core/base/folder.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"

#include <sys/stat.h>

// Marks, in .gitattributes, a capture that is meant to be committed.
#define PUBLIC_ATTRIBUTE "ofcap-public"

static void check_modes(Audit *audit, const char *folder) {
    g_autoptr(GPtrArray) paths = folder_list(folder, LAYOUT_CAPTURE_SUFFIX);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        struct stat status;
        if (stat(path, &status) != 0 || !(status.st_mode & (S_IRGRP | S_IROTH)))
            continue;
        g_autofree char *quoted = g_shell_quote(path);
        audit_finding(audit, "%s: others can read this capture (mode %04o)", path,
                      status.st_mode & 0777);
        audit_say(audit, "    fix: chmod 600 %s", quoted);
    }
}

static void check_tracking(Audit *audit) {
    g_autofree char *corpus_folder = g_path_get_dirname(audit->corpus_path);
    const char *folder = g_file_test(audit->dir, G_FILE_TEST_IS_DIR) ? audit->dir : corpus_folder;
    const char *captures = ":(top,attr:!" PUBLIC_ATTRIBUTE ")*" LAYOUT_CAPTURE_SUFFIX;
    const char *words[] = {"git",
                           "-C",
                           folder,
                           "ls-files",
                           "--full-name",
                           "--",
                           captures,
                           ":(literal)secrets.env",
                           ":(literal)raw/tls/ca-key.pem",
                           NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    g_autofree char *listing = NULL;
    g_autofree char *complaint = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)words, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &listing,
                      &complaint, &status, &error) ||
        (status != 0 && !strstr(complaint, "not a git repository"))) {
        terminal_warn("did not check whether git tracks a capture: %s",
                      error ? error->message : g_strstrip(complaint));
        return;
    }
    Span rest = span_of_string(listing);
    for (Span path; span_split(&rest, '\n', &path) && path.len;) {
        audit_finding(audit, "%.*s: git tracks this %s, secrets and all", (int)path.len, path.ptr,
                      span_ends_with(path, SPAN(".env"))   ? "file"
                      : span_ends_with(path, SPAN(".pem")) ? "key"
                                                           : "capture");
        audit_say(audit, "    fix: take it out with 'git rm --cached'; if it was ever committed, "
                         "its secrets stay in the history");
    }
}

void check_file_permissions(Audit *audit) {
    g_autofree char *raw = layout_raw(audit->dir);
    g_autofree char *replays = layout_replays(audit->dir);
    g_autofree char *replaced = layout_replaced(audit->dir);
    check_modes(audit, raw);
    check_modes(audit, replaced);
    check_modes(audit, replays);
    check_tracking(audit);
}
