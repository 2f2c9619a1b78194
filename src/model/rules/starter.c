#include "model/rules/starter.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/folder_lock.h"
#include "core/base/layout.h"
#include "core/base/write_fully.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char STARTER[] =
    "# How ofcap starts the two servers. Commit this file.\n"
    "#\n"
    "# 'start' is a shell command that runs a server in the foreground, from the folder\n"
    "# where you run ofcap. The server must listen on $PORT. $STATE is a new folder for\n"
    "# each start: keep the server's data there, and every run begins alike.\n"
    "\n"
    "# The server that is being replaced, such as:\n"
    "#   python3 server.py --port $PORT --db \"$STATE/app.db\"\n"
    "[host old]\n"
    "start = " HOST_START_PLACEHOLDER " --port $PORT\n"
    "# A file or folder that is copied into $STATE first:\n"
    "#seed = fixtures/state\n"
    "# A path that answers 2xx once the server is up, if an open port is not enough:\n"
    "#ready = /health\n"
    "# If it speaks TLS, and the certificate to trust it by:\n"
    "#tls = yes\n"
    "#ca = certs/server.pem\n"
    "\n"
    "# The rewrite. It takes the same keys, and can wait until you have recorded.\n"
    "[host new]\n"
    "start = " HOST_START_PLACEHOLDER " --port $PORT\n"
    "\n"
    "# Tokens, ids and clocks need no rules. These are for the rest, and 'ofcap rules'\n"
    "# shows how they were understood.\n"
    "\n"
    "# Secrets under names that ofcap does not know:\n"
    "#[redact]\n"
    "#keys = recoveryPhrase\n"
    "\n"
    "# Differences that do not matter:\n"
    "#[compare]\n"
    "#ignore = X-Powered-By, /debug\n"
    "\n"
    "# A corpus file for each recording, and paths to keep out of it:\n"
    "#[corpus]\n"
    "#split = yes\n"
    "#exclude = /static/*\n"
    "\n"
    "# Requests that must never be sent again:\n"
    "#[replay]\n"
    "#skip = POST /admin/shutdown\n";

bool starter_rules_write(const char *dir, GError **error) {
    if (!folder_make(dir, 0777, error))
        return false;
    g_autofree char *path = layout_rules(dir);
    g_auto(FolderLock) lock = folder_lock(dir);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno == EEXIST)
        return fail_with(
            error, "%s already exists, and is left as it is; edit it, or give another --dir", path);
    if (fd < 0)
        return fail_errno(error, "cannot create %s", path);
    bool written =
        write_fully(fd, span_of_string(STARTER)) || fail_errno(error, "cannot write %s", path);
    close(fd);
    if (!written)
        unlink(path);
    return written;
}
