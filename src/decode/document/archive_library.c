#include "decode/document/archive_library.h"

#include "core/base/unfinished.h"

#include <dlfcn.h>
#include <pthread.h>

#define SONAME "libarchive.so.13"
G_STATIC_ASSERT(ARCHIVE_VERSION_NUMBER / 1000000 == 3); // the releases that have that name

static void *required(void *found) {
    if (!found)
        unfinished_exit(g_strdup_printf("cannot load libarchive, to read an archive (%s); install "
                                        "it, or raise the limit on memory ('ulimit -v')",
                                        dlerror()));
    return found;
}

static ArchiveLibrary library;

static void load(void) {
    void *handle = required(dlopen(SONAME, RTLD_NOW));
#define FIND(name) library.name = required(dlsym(handle, "archive_" #name));
    FOR_EACH_ARCHIVE_FUNCTION(FIND)
}

const ArchiveLibrary *libarchive(void) {
    // ThreadSanitizer cannot see into g_once.
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &library;
}
