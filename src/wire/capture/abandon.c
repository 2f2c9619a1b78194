#include "wire/capture/abandon.h"

#include "wire/capture/format.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHECKS = 100,
    CHECK_EVERY_US = 10 * 1000
};

// A write would queue for the file's lock behind the one that is stuck. A mapping needs no lock.
// This runs between fork and exit in a program with threads, so it allocates nothing.
static void mark_loss(const char *path) {
    char *bytes =
        mmap(NULL, CAPTURE_HEADER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    CaptureHeader header;
    if (bytes == MAP_FAILED ||
        capture_header_decode((Span){bytes, CAPTURE_HEADER_SIZE}, &header) != HEADER_SOUND)
        return;
    header.flags |= CAPTURE_FLAG_LOSS;
    capture_header_encode(&header, bytes);
}

void capture_abandon(const char *path) {
    pid_t marker = fork();
    if (marker == 0) {
        closefrom(0); // nobody who waits for the recorder's pipes or its lock waits for this
        mark_loss(path);
        _exit(0);
    }
    for (int i = 0; marker > 0 && i < CHECKS && waitpid(marker, NULL, WNOHANG) == 0; i++)
        g_usleep(CHECK_EVERY_US);
}
