#include "decode/document/archive_library.h"

#include "core/base/unfinished.h"

#include <dlfcn.h>

#define SONAME "libarchive.so.13"
G_STATIC_ASSERT(ARCHIVE_VERSION_NUMBER / 1000000 == 3); // the releases that have that name

static void *required(void *found) {
    if (!found)
        unfinished_exit(g_strdup_printf("cannot load libarchive, to read an archive (%s); install "
                                        "it, or raise the limit on memory ('ulimit -v')",
                                        dlerror()));
    return found;
}

static void *load(void *data) {
    ArchiveLibrary *library = data;
    void *handle = required(dlopen(SONAME, RTLD_NOW));
#define FIND(name) library->name = required(dlsym(handle, "archive_" #name));
    FOR_EACH_ARCHIVE_FUNCTION(FIND)
    return library;
}

const ArchiveLibrary *libarchive(void) {
    static ArchiveLibrary library;
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load, &library);
}
