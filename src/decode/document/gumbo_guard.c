// Gumbo has no way to fail, so it is left by longjmp. That is safe because all of its state is in
// the arena.
#include "decode/document/gumbo_guard.h"

#include <setjmp.h>
#include <time.h>

enum {
    MAX_MEMORY = 512 << 20,
    BASE_MEMORY = 1 << 20,
    MEMORY_PER_BYTE = 200,
    BASE_TIME_US = 1000000, // and a microsecond for each byte: ten times what a page takes
    ALLOCATIONS_PER_CHECK = 1024
};

typedef struct {
    Arena *arena;
    size_t max_memory;
    int64_t deadline_us;
    unsigned allocations;
    jmp_buf leave;
} GumboGuard;

static _Thread_local GumboGuard *running;

// Distributions build Gumbo with assertions, and some markup fails them. This replaces the C
// library's function, which is all that a failed assertion calls.
void __assert_fail(const char *claim, const char *file, unsigned line, const char *function) {
    if (running)
        longjmp(running->leave, 1);
    g_assertion_message_expr(NULL, file, (int)line, function, claim);
}

// The thread's own time, which a busy machine does not stretch.
static int64_t cpu_time_us(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void *allocate(void *context, size_t size) {
    GumboGuard *guard = context;
    if (guard->arena->size + size > guard->max_memory ||
        (++guard->allocations % ALLOCATIONS_PER_CHECK == 0 && cpu_time_us() > guard->deadline_us))
        longjmp(guard->leave, 1);
    return arena_alloc(guard->arena, size);
}

static void keep_allocated(void *context G_GNUC_UNUSED, void *memory G_GNUC_UNUSED) {}

const GumboOutput *gumbo_parse_guarded(Arena *arena, Span text, bool is_fragment) {
    GumboGuard guard = {.arena = arena,
                        .max_memory = MIN(MAX_MEMORY, BASE_MEMORY + MEMORY_PER_BYTE * text.len),
                        .deadline_us = cpu_time_us() + BASE_TIME_US + (int64_t)text.len};
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = allocate;
    options.deallocator = keep_allocated;
    options.userdata = &guard;
    options.max_errors = 0; // each holds a copy of the stack of open elements
    // A template may hold rows and cells, which a body would drop.
    options.fragment_context = is_fragment ? GUMBO_TAG_TEMPLATE : GUMBO_TAG_LAST;
    running = &guard;
    if (setjmp(guard.leave)) {
        running = NULL;
        return NULL;
    }
    const GumboOutput *output = gumbo_parse_with_options(&options, text.ptr, text.len);
    running = NULL;
    return output;
}
