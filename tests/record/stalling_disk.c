// Preloaded into the recorder: its writes wait for as long as the file $STALL_WHILE exists.
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// The name is the C library's, whose own declaration has other parameter names.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset) {
    const char *flag = getenv("STALL_WHILE");
    while (flag && access(flag, F_OK) == 0)
        usleep(1000);
    return syscall(SYS_pwrite64, fd, bytes, size, offset);
}
