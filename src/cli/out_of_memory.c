// Running out of memory ends every command with a message and exit status 2.
//
// Left to themselves, GLib would abort, Gumbo would crash, and a decompressor would call sound data
// broken. So the program defines the allocator's functions, for every library, and passes each call
// on. A sanitizer has its own, and its own report.
#include "core/base/unfinished.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#ifndef OFCAP_SANITISED

#define FOR_LIBRARIES __attribute__((visibility("default"), used, noinline))

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
} next;

G_GNUC_NORETURN static void run_out(void) {
    unfinished_exit(
        "out of memory; raise the limit ('ulimit -v'), or give it fewer recordings at a time");
}

// The first call comes before main, and so before any thread. An older dlsym calls calloc, and
// copes with NULL.
static bool find_next(void) {
    static bool has_begun;
    if (has_begun)
        return false;
    has_begun = true;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    next.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
    return true;
}

static void *checked(void *memory, size_t size) {
    if (G_UNLIKELY(!memory && size))
        run_out();
    return memory;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
FOR_LIBRARIES void *malloc(size_t size) {
    return next.malloc || find_next() ? checked(next.malloc(size), size) : NULL;
}

FOR_LIBRARIES void *calloc(size_t count, size_t size) {
    return next.calloc || find_next() ? checked(next.calloc(count, size), MIN(count, size)) : NULL;
}

FOR_LIBRARIES void *realloc(void *memory, size_t size) {
    return next.realloc || find_next() ? checked(next.realloc(memory, size), size) : NULL;
}

FOR_LIBRARIES int posix_memalign(void **memory, size_t alignment, size_t size) {
    int fault =
        next.posix_memalign || find_next() ? next.posix_memalign(memory, alignment, size) : ENOMEM;
    if (fault == ENOMEM)
        run_out();
    return fault;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
